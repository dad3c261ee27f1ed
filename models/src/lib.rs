//! Burn modules, losses, optimizers and kernels for foveate. Nothing here knows a game or a file.
//!
//! Each module imports only those before it: [`ops`], [`nn`], [`sensor`], [`encoder`], [`policy`].
//! [`rl`] and [`optimizers`] know no network.
//!
//! Shapes are written with `B` for the batch, `T` for time steps, `N` for the steps of all episodes
//! together, `C`, `H` and `W` for an image, and `P` for the side of a retina's patch.

pub mod encoder;
pub mod nn;
pub mod ops;
pub mod optimizers;
pub mod policy;
pub mod rl;
pub mod sensor;

pub use ops::Kernels;
