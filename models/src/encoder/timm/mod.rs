//! Frozen image encoders with the pretrained weights of timm (Wightman 2019).

mod architecture;
mod layers;
mod load;
mod maps;

use burn::prelude::*;
use rayon::prelude::*;

pub use architecture::TimmArchitecture;
use layers::{Layer, Map, run};
use load::Loader;
use maps::Cost;

use crate::nn::state_dict::{LoadError, StateDict};
use crate::ops::backend::HostTensor;
use crate::ops::cpu::FeatureMap;
use crate::ops::{Kernels, upload};

/// A MobileNet or a ResNet without its classifier. Batch norm is folded into its convolutions.
pub struct TimmEncoder {
    /// Each halves the size of the map.
    stages: Vec<Vec<Layer>>,
    /// From the last map to one pixel.
    head: Vec<Layer>,
    kernels: Kernels,
}

/// What a [`TimmEncoder`] makes of images.
#[non_exhaustive]
pub struct Features {
    /// `[B, C, H, W]` at the strides 2, 4, 8, 16 and 32, as timm's `features_only` gives them.
    pub maps: Vec<Tensor<4>>,
    /// `[B, features]`: what timm's classifier reads.
    pub pooled: Tensor<2>,
}

/// One of the [`Features::maps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FeatureInfo {
    /// Its number of channels.
    pub channels: usize,
    /// The pixels of the image from one of its cells to the next.
    pub stride: usize,
}

impl TimmEncoder {
    /// Builds it from float32 `weights` under timm's names, for use on `device`.
    pub fn load(
        architecture: TimmArchitecture,
        weights: StateDict,
        kernels: Kernels,
        device: &Device,
    ) -> Result<Self, LoadError> {
        let device = device.clone().without_autodiff();
        let kernels = if kernels.fuses_on_cpu(&device) { kernels } else { Kernels::Plain };
        let mut loader = Loader::new(weights, kernels, device);
        let (stages, head) = architecture.build(&mut loader)?;
        loader.finish()?;
        Ok(Self { stages, head, kernels })
    }

    /// Its maps, from the finest to the coarsest.
    pub fn feature_info(&self) -> Vec<FeatureInfo> {
        let (maps, _) = self.encode(Cost::of_image(1, 1));
        maps.iter()
            .zip(1..)
            .map(|(map, stage)| FeatureInfo { channels: map.channels, stride: 1 << stage })
            .collect()
    }

    /// The multiply-adds of its convolutions, for one image.
    pub fn multiply_adds(&self, height: usize, width: usize) -> usize {
        let (_, pooled) = self.encode(Cost::of_image(height, width));
        pooled.multiply_adds.get()
    }

    /// Encodes `[B, 3, H, W]` images, which are normalised as the weights expect. No gradient passes.
    pub fn forward(&self, images: Tensor<4>) -> Features {
        let images = images.without_autodiff();
        let (maps, pooled) = match self.kernels {
            Kernels::Fused => self.encode_on_cpu(images),
            Kernels::Plain => self.encode(images),
        };
        Features { maps, pooled: pooled.flatten(1, 3) }
    }

    fn encode<M: Map>(&self, image: M) -> (Vec<M>, M) {
        let mut maps: Vec<M> = Vec::new();
        for stage in &self.stages {
            maps.push(run(stage, maps.last().unwrap_or(&image)));
        }
        let pooled = run(&self.head, maps.last().unwrap_or(&image));
        (maps, pooled)
    }

    /// An image at a time, so that its maps stay in the cache from one layer to the next.
    fn encode_on_cpu(&self, images: Tensor<4>) -> (Vec<Tensor<4>>, Tensor<4>) {
        let device = images.device();
        let [batch, channels, height, width] = images.dims();
        assert_eq!(channels, 3, "an encoder takes RGB images");
        let encode = |planes: &[f32]| {
            let pixels = (0..height * width)
                .flat_map(|pixel| [0, 1, 2].map(|plane| planes[plane * height * width + pixel]));
            self.encode(FeatureMap { values: pixels.collect(), height, width, channels })
        };
        let encoded: Vec<_> =
            HostTensor::new(images).par_chunks(channels * height * width).map(encode).collect();

        let stack = |maps: Vec<&FeatureMap>| {
            let FeatureMap { height, width, channels, .. } = *maps[0];
            let values = Vec::from_iter(maps.iter().map(|map| map.values.as_slice())).concat();
            upload(values, [batch, height, width, channels], &device).permute([0, 3, 1, 2])
        };
        let stage_maps = |stage: usize| stack(encoded.iter().map(|(maps, _)| &maps[stage]).collect());
        let pooled = stack(encoded.iter().map(|(_, pooled)| pooled).collect());
        ((0..self.stages.len()).map(stage_maps).collect(), pooled)
    }
}
