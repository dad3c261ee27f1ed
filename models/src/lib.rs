//! Burn modules, losses, optimizers and kernels for foveate. Nothing here knows a game or a file.

pub mod agent;
pub mod backend;
pub mod cell;
pub mod convolution;
pub mod dram;
pub mod episodes;
pub mod feedforward;
pub mod follower;
pub mod glimpse;
mod init;
mod kernels;
pub mod lens;
pub mod loss;
pub mod matcher;
pub mod optim;
pub mod poses;
pub mod reader;
pub mod record;
pub mod retina;

pub use kernels::Kernels;
