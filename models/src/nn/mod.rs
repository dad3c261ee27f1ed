//! The building blocks of every network.

pub(crate) mod activation;
mod cell;
pub(crate) mod conv;
mod dropout;
pub(crate) mod init;
pub mod loss;
mod mode;
pub(crate) mod normalisation;
pub(crate) mod solver;
pub mod state_dict;

pub use cell::{CellKind, RnnState};
pub use dropout::Dropout;
pub use mode::Mode;
