//! Merges maps of several strides into one, as a feature pyramid does (Lin et al. 2017).

use std::ops::Range;

use burn::prelude::*;
use rand::Rng;

use crate::encoder::{ConvSpec, FeatureInfo};
use crate::nn::conv::{Conv, ConvConfig};
use crate::nn::init::{RELU_GAIN, RESIDUAL_GAIN};
use crate::nn::normalisation::Standardiser;

/// The pixels from one cell of the merged map to the next.
pub(super) const STRIDE: usize = 8;

/// The sizes of a feature pyramid.
#[derive(Clone, Debug)]
pub struct PyramidConfig {
    /// The maps that a pretrained encoder gives it. Their strides divide [`MAX_STRIDE`](Self::MAX_STRIDE).
    pub pretrained: Vec<FeatureInfo>,
    /// An encoder of its own. Each is padded, and residual if it keeps the shape.
    pub convolutions: Vec<ConvSpec>,
    /// The channels of the merged map.
    pub channels: usize,
}

impl PyramidConfig {
    /// The stride of the coarsest map that it reads. An image's sides are multiples of it.
    pub const MAX_STRIDE: usize = 16;
    /// The stride of the finest map that it reads.
    pub const MIN_STRIDE: usize = 4;
    /// The stages of a pretrained encoder whose maps it reads.
    pub const STAGES: Range<usize> = Self::MIN_STRIDE.ilog2() as usize - 1..Self::MAX_STRIDE.ilog2() as usize;
}

#[derive(Module, Debug)]
pub(super) struct Pyramid {
    /// One for each pretrained map.
    standardisers: Vec<Standardiser>,
    encoder: Vec<Conv>,
    /// One for the image, then for each pretrained map, then for each of the encoder's stages.
    laterals: Vec<Conv>,
    smooth: Conv,
    /// The encoder's layers that end a stage.
    #[module(skip)]
    stage_ends: Vec<usize>,
}

impl Pyramid {
    pub(super) fn new(config: &PyramidConfig, rng: &mut impl Rng, device: &Device) -> Self {
        let PyramidConfig { pretrained, convolutions, channels } = config;
        let mut maps = vec![(3, 1)];
        maps.extend(pretrained.iter().map(|map| (map.channels, map.stride)));
        let mut encoder = Vec::new();
        let mut stage_ends = Vec::new();
        let (mut inputs, mut total_stride) = maps[0];
        for (index, &[filters, kernel, stride]) in convolutions.iter().enumerate() {
            let layer = ConvConfig { stride, ..ConvConfig::new([inputs, filters], kernel) };
            encoder.push(layer.init(if keeps_shape(layer) { RESIDUAL_GAIN } else { RELU_GAIN }, rng, device));
            inputs = filters;
            total_stride *= stride;
            let ends_stage = convolutions.get(index + 1).is_none_or(|&[.., stride]| stride > 1);
            if ends_stage && total_stride >= PyramidConfig::MIN_STRIDE {
                stage_ends.push(index);
                maps.push((filters, total_stride));
            }
        }
        // A finer map is read in blocks, and each cell of a coarser one gives a block.
        let lateral = |&(inputs, stride): &(usize, usize)| {
            let block = STRIDE.div_ceil(stride);
            let outputs = channels * stride.div_ceil(STRIDE).pow(2);
            let config = ConvConfig { stride: block, ..ConvConfig::new([inputs, outputs], block) };
            config.init(RESIDUAL_GAIN, rng, device)
        };
        Self {
            standardisers: pretrained.iter().map(|map| Standardiser::new(map.channels, device)).collect(),
            encoder,
            laterals: maps.iter().map(lateral).collect(),
            smooth: ConvConfig::new([*channels; 2], 3).init(RESIDUAL_GAIN, rng, device),
            stage_ends,
        }
    }

    pub(super) fn fit(&mut self, pretrained: Vec<Tensor<4>>) {
        for (standardiser, map) in self.standardisers.iter_mut().zip(pretrained) {
            standardiser.fit(map.flatten(0, 2));
        }
    }

    /// For one image of so many `pixels`.
    pub(super) fn multiply_adds(&self, pixels: usize) -> usize {
        let mut cells = pixels;
        let mut total = 0;
        for Conv { config, .. } in &self.encoder {
            cells /= config.stride.pow(2);
            total += cells * config.fan_in() * config.outputs;
        }
        let per_value: usize =
            self.laterals.iter().chain([&self.smooth]).map(|layer| layer.config.fan_in()).sum();
        total + pixels / STRIDE.pow(2) * self.smooth.config.outputs * per_value
    }

    /// From `[B, H, W, 3]` images and their maps, whose channels are last too, to `[B, H / 8, W / 8, channels]`.
    pub(super) fn forward(&self, images: Tensor<4>, pretrained: Vec<Tensor<4>>) -> Tensor<4> {
        let [batch, height, width, _] = images.dims();
        let mut maps = vec![images];
        for (standardiser, map) in self.standardisers.iter().zip(pretrained) {
            maps.push(standardiser.forward(map.clone().flatten(0, 2)).reshape(map.dims()));
        }
        let mut map = maps[0].clone();
        for (index, layer) in self.encoder.iter().enumerate() {
            map = match (index, keeps_shape(layer.config).then(|| map.clone())) {
                (0, None) => layer.forward(map),
                (0, Some(residual)) => layer.added_to(residual, map),
                (_, residual) => layer.after_relu(map, residual),
            };
            if self.stage_ends.contains(&index) {
                maps.push(map.clone());
            }
        }
        let [rows, columns] = [height, width].map(|side| side / STRIDE);
        let lateral = |(layer, map): (&Conv, Tensor<4>)| {
            let output = layer.forward(map);
            let [_, down, across, _] = output.dims();
            // Pixel shuffle (Shi et al. 2016).
            let blocks = output.reshape([(batch * down) as i32, across as i32, (rows / down) as i32, -1]);
            blocks.swap_dims(1, 2).reshape([batch, rows, columns, self.smooth.config.inputs])
        };
        let sum =
            self.laterals.iter().zip(maps).map(lateral).reduce(|a, b| a + b).expect("there is the image");
        self.smooth.after_relu(sum.clone(), Some(sum))
    }
}

fn keeps_shape(layer: ConvConfig) -> bool {
    layer.stride == 1 && layer.inputs == layer.outputs
}
