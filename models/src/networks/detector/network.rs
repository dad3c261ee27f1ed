//! The detector's learnt parts.

use burn::prelude::*;
use rand::Rng;

use super::head::DenseMaps;
use crate::networks::pyramid::{Pyramid, PyramidConfig, STRIDE};
use crate::nn::conv::{Conv, ConvConfig};
use crate::nn::init::{HEAD_GAIN, RESIDUAL_GAIN};
use crate::ops::{Change, Tensors};

/// The sizes of a [`DetectorNet`].
#[derive(Clone, Debug)]
pub struct DetectorNetConfig {
    /// What it sees through.
    pub pyramid: PyramidConfig,
    /// The dilation of each residual 3×3 layer after the pyramid.
    pub dilations: Vec<usize>,
    /// The kinds of object.
    pub classes: usize,
}

/// A dense detector, as FCOS is (Tian et al. 2019), with one head for all scales.
#[derive(Module, Debug)]
pub struct DetectorNet {
    pyramid: Pyramid,
    /// Tells the head how closely it looks, from which an object's size in the picture follows.
    zoom: Conv,
    layers: Vec<Conv>,
    boxes: Conv,
    logits: Conv,
}

/// A batch of views of one size, whose sides are multiples of 16.
#[derive(Clone)]
pub struct EncodedViews {
    /// `[B, H, W, 3]`, and normalised.
    pub images: Tensor<4>,
    /// The pretrained encoder's maps of them, whose channels are last too.
    pub maps: Vec<Tensor<4>>,
    /// `[B, H / 8, W / 8, 1]`: the logarithm of each view's magnification, in each of its cells.
    pub zooms: Tensor<4>,
}

impl Tensors for EncodedViews {
    fn replace_each(&mut self, change: &mut Change) {
        ([&mut self.images, &mut self.zooms], &mut self.maps).replace_each(change);
    }
}

impl DetectorNetConfig {
    /// A network with random weights.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> DetectorNet {
        let channels = self.pyramid.channels;
        let pyramid = Pyramid::new(&self.pyramid, rng, device);
        let mut conv = |sizes, kernel, dilation, gain| {
            ConvConfig { dilation, ..ConvConfig::new(sizes, kernel) }.init(gain, rng, device)
        };
        DetectorNet {
            pyramid,
            zoom: conv([1, channels], 1, 1, RESIDUAL_GAIN / 2.0),
            layers: self
                .dilations
                .iter()
                .map(|&dilation| conv([channels; 2], 3, dilation, RESIDUAL_GAIN))
                .collect(),
            boxes: conv([channels, 4], 1, 1, HEAD_GAIN),
            logits: conv([channels, 1 + self.classes], 1, 1, HEAD_GAIN),
        }
    }
}

impl DetectorNet {
    /// The pixels from one cell to the next.
    pub const STRIDE: usize = STRIDE;

    /// Fits its normalisation to a sample of the pretrained encoder's maps.
    pub fn fit_to_maps(&mut self, pretrained: Vec<Tensor<4>>) {
        self.pyramid.fit(pretrained);
    }

    /// The multiply-adds for a view of so many `pixels`.
    pub fn multiply_adds(&self, pixels: usize) -> usize {
        let layers = [&self.zoom, &self.boxes, &self.logits].into_iter().chain(&self.layers);
        let weights: usize = layers.map(|layer| layer.config.fan_in() * layer.config.outputs).sum();
        self.pyramid.multiply_adds(pixels) + pixels / STRIDE.pow(2) * weights
    }

    /// What each cell of each view says.
    pub fn forward(&self, EncodedViews { images, maps, zooms }: EncodedViews) -> DenseMaps {
        let features = self.zoom.added_to(self.pyramid.forward(images, maps), zooms);
        let hidden =
            self.layers.iter().fold(features, |maps, layer| layer.after_relu(maps.clone(), Some(maps)));
        DenseMaps::new([&self.boxes, &self.logits].map(|layer| layer.after_relu(hidden.clone(), None)))
    }
}
