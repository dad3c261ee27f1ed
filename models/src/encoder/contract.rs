//! What the classifier of photographs and the video tracker ask of a pretrained network.

use std::ops::Range;

use burn::module::Param;
use burn::prelude::*;

/// The maps of an [`Encoder`]. Each has half the side of the one before, rounded up.
pub const STAGES: usize = 5;

/// What an [`Encoder`] makes of images.
pub struct Features {
    /// `[B, C, H, W]` at the strides 2, 4, 8, 16 and 32, as timm's `features_only` gives them.
    pub maps: Vec<Tensor<4>>,
    /// `[B, features]`: what a classifier reads.
    pub pooled: Tensor<2>,
}

impl Features {
    /// The pooled features are the means of the last map.
    pub fn from_maps(maps: [Tensor<4>; STAGES]) -> Self {
        let pooled = maps[STAGES - 1].clone().mean_dims(&[2, 3]).flatten(1, 3);
        Self { maps: maps.into(), pooled }
    }

    /// The pooled features, after the maxima of the last map, since a mean drowns a small detail.
    pub fn descriptors(&self) -> Tensor<2> {
        let cells: Tensor<3> = self.maps[STAGES - 1].clone().permute([0, 2, 3, 1]).flatten(1, 2);
        Tensor::cat(vec![cells.max_dim(1).squeeze_dim(1), self.pooled.clone()], 1)
    }

    /// Some of the maps, as `[B, H, W, C]`.
    pub fn channels_last(&self, stages: Range<usize>) -> Vec<Tensor<4>> {
        self.maps[stages].iter().map(|map| map.clone().permute([0, 2, 3, 1])).collect()
    }
}

/// One of the [`Features::maps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeatureInfo {
    /// Its number of channels.
    pub channels: usize,
    /// The pixels of the image from one of its cells to the next.
    pub stride: usize,
}

/// An image encoder whose weights are no part of a run.
pub trait Encoder: Send + Sync {
    /// The channels of each map, from the finest to the coarsest.
    fn channels(&self) -> [usize; STAGES];

    /// Encodes `[B, 3, H, W]` RGB images, which are normalised. No gradient passes.
    fn forward(&self, images: Tensor<4>) -> Features;

    /// For one image. Reports give it, and nothing depends on it.
    fn multiply_adds(&self, height: usize, width: usize) -> usize;

    /// The multiply-adds of [`frozen_maps`](Self::frozen_maps) for so many first `stages`, on one image.
    fn multiply_adds_up_to(&self, _stages: usize, height: usize, width: usize) -> usize {
        self.multiply_adds(height, width)
    }

    /// The width of [`Features::pooled`].
    fn pooled_features(&self) -> usize {
        self.channels()[STAGES - 1]
    }

    /// The width of [`Features::descriptors`].
    fn descriptor_features(&self) -> usize {
        self.channels()[STAGES - 1] + self.pooled_features()
    }

    /// Its maps, from the finest to the coarsest.
    fn feature_info(&self) -> Vec<FeatureInfo> {
        (self.channels().into_iter().zip(1..))
            .map(|(channels, stage)| FeatureInfo { channels, stride: 1 << stage })
            .collect()
    }

    /// A tensor of zeros for each weight that can be fine-tuned.
    fn initial_deltas(&self, _device: &Device) -> Vec<Param<Tensor<4>>> {
        Vec::new()
    }

    /// Encodes images with weights that are moved by `deltas`, to which gradients pass.
    fn forward_tuned(&self, images: Tensor<4>, _deltas: &[Param<Tensor<4>>]) -> Features {
        self.forward(images)
    }

    /// Some of the [`Features::maps`], none of which is tuned. They and the `images` have their channels last.
    fn frozen_maps(&self, images: Tensor<4>, stages: Range<usize>) -> Vec<Tensor<4>> {
        self.forward(images.without_autodiff().permute([0, 3, 1, 2])).channels_last(stages)
    }
}
