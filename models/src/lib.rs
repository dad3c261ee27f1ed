//! Burn modules, losses, optimizers and kernels for foveate. Nothing here knows a game or a file.

mod compat;
pub mod encoder;
pub mod nn;
pub mod ops;
pub mod optimizers;
pub mod policy;
pub mod rl;
pub mod sensor;

pub use compat::*;
pub use ops::Kernels;
