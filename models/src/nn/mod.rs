//! The building blocks of every network.

pub(crate) mod conv;
mod dropout;
pub(crate) mod init;
pub mod loss;
mod mode;
pub(crate) mod normalisation;
pub(crate) mod prototypes;
pub(crate) mod solver;
pub mod state_dict;

pub use dropout::Dropout;
pub use mode::Mode;

pub use crate::ops::{CellKind, RnnState};
