//! Layers with packed weights, an image at a time.

pub(crate) mod convolution;
pub(crate) mod feature_map;
