//! Burn modules, losses and optimizers for foveate. Nothing here knows a game, a file or a device.
//!
//! Each module imports only those before it: [`ops`], [`nn`], [`sensor`], [`encoder`], [`networks`].
//! [`rl`] and [`optimizers`] know no network.
//!
//! Shapes are written with `B` for the batch, `T` for time steps, `N` for the steps of all episodes
//! together, `C`, `H` and `W` for an image, and `P` for the side of a retina's patch.

pub mod encoder;
pub mod networks;
pub mod nn;
pub mod optimizers;
pub mod rl;
pub mod sensor;

pub use foveate_kernels as ops;
