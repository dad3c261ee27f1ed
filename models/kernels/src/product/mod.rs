//! The matrix product, of which layers, convolutions, correlations and all their gradients are made.

pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;
