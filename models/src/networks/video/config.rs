//! The sizes of a [`VideoNet`](super::VideoNet).

use crate::encoder::{ConvSpec, FeatureInfo};

/// The sizes of a [`VideoNet`](super::VideoNet).
#[derive(Clone, Debug)]
pub struct VideoNetConfig {
    /// The pixels that the object's mean side spans in a search region.
    pub span: f32,
    /// The maps that a pretrained encoder gives it. Their strides divide 16.
    pub pretrained: Vec<FeatureInfo>,
    /// An encoder of its own. Each is padded, and residual if it keeps the shape.
    pub convolutions: Vec<ConvSpec>,
    /// The channels of the head.
    pub channels: usize,
    /// The channels of the filter, and of the attention's keys.
    pub embedding: usize,
}

impl Default for VideoNetConfig {
    fn default() -> Self {
        Self { span: 48.0, pretrained: Vec::new(), convolutions: Vec::new(), channels: 48, embedding: 32 }
    }
}
