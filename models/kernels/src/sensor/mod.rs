//! What an agent sees an image through.

mod affine;
pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;
mod retina;
mod spatiotopic;
