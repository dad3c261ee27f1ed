//! Cells that a workgroup takes through time, in its shared memory.

pub(crate) mod bptt;
pub(crate) mod cell;
pub(crate) mod layout;
pub(crate) mod sequences;
