//! An LSTM that goes through time inside one kernel.

pub(crate) mod lstm;
pub(crate) mod sequences;
