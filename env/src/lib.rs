//! Games, data sets and metrics for foveate. Nothing here depends on Burn.

pub mod clips;
mod compat;
pub mod data;
mod error;
pub mod games;
pub mod geometry;
pub mod mdp;
pub mod metrics;
pub mod rng;

pub use compat::*;
pub use error::DataError;
