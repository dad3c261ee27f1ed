//! The building blocks of every network.

pub(crate) mod activation;
mod cell;
pub(crate) mod init;
pub mod loss;
mod mode;
pub mod state_dict;

pub use cell::{CellKind, RnnState};
pub use mode::Mode;
