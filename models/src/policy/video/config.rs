//! The sizes of a [`VideoNet`](super::VideoNet).

use crate::encoder::{ConvSpec, FeatureInfo};
use crate::ops::Kernels;

/// The sizes of a [`VideoNet`](super::VideoNet).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VideoNetConfig {
    /// The pixels that the object's mean side spans in a search region.
    pub span: f32,
    /// The maps that a pretrained encoder gives it. Their strides divide [`MAX_STRIDE`](Self::MAX_STRIDE).
    pub pretrained: Vec<FeatureInfo>,
    /// An encoder of its own. Each is padded, and residual if it keeps the shape.
    pub convolutions: Vec<ConvSpec>,
    /// Those of the head.
    pub channels: usize,
    /// The channels of the filter, and of the attention's keys.
    pub embedding: usize,
    /// Which code computes it.
    pub kernels: Kernels,
}

impl VideoNetConfig {
    /// That of the coarsest map which it reads. A search region's side is a multiple of it.
    pub const MAX_STRIDE: usize = 16;
    /// That of the finest.
    pub const MIN_STRIDE: usize = 4;
}

impl Default for VideoNetConfig {
    fn default() -> Self {
        Self {
            span: 48.0,
            pretrained: Vec::new(),
            convolutions: Vec::new(),
            channels: 48,
            embedding: 32,
            kernels: Kernels::Fused,
        }
    }
}
