//! Convolutions that learn what a pretrained encoder cannot tell apart, such as handwritten digits.

use burn::prelude::*;
use rand::Rng;

use super::cells::CELL_STRIDE;
use crate::encoder::ConvSpec;
use crate::networks::pyramid::{Pyramid, PyramidConfig, STRIDE};
use crate::nn::conv::{Conv, ConvConfig};
use crate::nn::init::HEAD_GAIN;

#[derive(Module, Debug)]
pub(super) struct Reader {
    pyramid: Pyramid,
    head: Conv,
}

impl Reader {
    /// There is none without `convolutions`.
    pub(super) fn new(
        convolutions: &[ConvSpec],
        classes: usize,
        rng: &mut impl Rng,
        device: &Device,
    ) -> Option<Self> {
        let &[channels, ..] = convolutions.last()?;
        let pyramid = PyramidConfig { pretrained: Vec::new(), convolutions: convolutions.to_vec(), channels };
        let head = ConvConfig { stride: CELL_STRIDE / STRIDE, ..ConvConfig::new([channels, classes], 3) };
        Some(Self { pyramid: Pyramid::new(&pyramid, rng, device), head: head.init(HEAD_GAIN, rng, device) })
    }

    /// From `[B, H, W, 3]` images to `[B × cells, classes]` logits.
    pub(super) fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        self.head.after_relu(self.pyramid.forward(images, Vec::new()), None).flatten(0, 2)
    }

    pub(super) fn multiply_adds(&self, pixels: usize) -> usize {
        self.pyramid.multiply_adds(pixels) + pixels / CELL_STRIDE.pow(2) * self.head.num_params()
    }
}
