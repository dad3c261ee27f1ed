//! The sensors, for images in host memory.

pub(crate) mod affine;
pub(crate) mod retina;
