//! Image encoders with the pretrained weights of timm (Wightman 2019).

mod architecture;
mod load;
mod maps;
mod tuning;

use std::ops::Range;

use burn::module::Param;
use burn::prelude::*;

pub use architecture::TimmArchitecture;
use load::Loader;
use maps::{Cost, TunedMaps};

use super::contract::{Encoder, Features, STAGES};
use crate::nn::state_dict::{LoadError, StateDict};
use crate::ops::frozen::{Layer, Stages, encode};

/// A MobileNet or a ResNet without its classifier. Batch norm is folded into its convolutions.
pub struct TimmEncoder {
    /// Each of five stages halves the size of the map, and the head makes one pixel of it. These are the first.
    frozen: Stages,
    /// The stages that are fine-tuned, whose weights stay tensors.
    tuned: Vec<Vec<Layer>>,
}

impl TimmEncoder {
    /// Builds it from float32 `weights` under timm's names, for use on `device`.
    ///
    /// The last `tuned_stages`, and with them the head, can be [fine-tuned](Self::forward_tuned).
    pub fn load(
        architecture: TimmArchitecture,
        weights: StateDict,
        tuned_stages: usize,
        device: &Device,
    ) -> Result<Self, LoadError> {
        let device = device.clone().without_autodiff();
        let build = |weights, is_frozen| {
            let mut loader = Loader::new(weights, is_frozen, device.clone());
            let (mut stages, head) = architecture.build(&mut loader)?;
            stages.push(head);
            loader.finish().map(|()| stages)
        };
        let tuned = match tuned_stages {
            0 => Vec::new(),
            _ => build(weights.clone(), false)?.split_off(STAGES.saturating_sub(tuned_stages)),
        };
        let mut frozen = build(weights, true)?;
        frozen.truncate(frozen.len() - tuned.len());
        Ok(Self { frozen: Stages::new(frozen, &device), tuned })
    }

    fn costs(&self, height: usize, width: usize) -> Vec<Cost> {
        encode(self.frozen.layers.iter().chain(&self.tuned), &Cost::of_image(height, width))
    }
}

impl Encoder for TimmEncoder {
    fn channels(&self) -> [usize; STAGES] {
        let costs = self.costs(1, 1);
        std::array::from_fn(|stage| costs[stage].channels)
    }

    fn forward(&self, images: Tensor<4>) -> Features {
        self.forward_tuned(images, &[])
    }

    fn multiply_adds(&self, height: usize, width: usize) -> usize {
        self.costs(height, width)[STAGES].multiply_adds.get()
    }

    fn multiply_adds_up_to(&self, stages: usize, height: usize, width: usize) -> usize {
        encode(&self.frozen.layers[..stages], &Cost::of_image(height, width))[0].multiply_adds.get()
    }

    fn pooled_features(&self) -> usize {
        self.costs(1, 1)[STAGES].channels
    }

    fn initial_deltas(&self, device: &Device) -> Vec<Param<Tensor<4>>> {
        tuning::zero_deltas(&self.tuned, device)
    }

    fn forward_tuned(&self, images: Tensor<4>, deltas: &[Param<Tensor<4>>]) -> Features {
        let images = images.without_autodiff().permute([0, 2, 3, 1]);
        let mut maps = self.frozen_maps(images.clone(), 0..self.frozen.layers.len());
        let input = TunedMaps(maps.last().cloned().unwrap_or(images));
        let tuned = encode(&tuning::with_deltas(&self.tuned, deltas), &input);
        maps.extend(tuned.into_iter().map(|map| map.0));
        let pooled = maps.pop().expect("it has a head").flatten(1, 3);
        Features { maps: maps.into_iter().map(|map| map.permute([0, 3, 1, 2])).collect(), pooled }
    }

    /// It spares the work of the later stages.
    fn frozen_maps(&self, images: Tensor<4>, stages: Range<usize>) -> Vec<Tensor<4>> {
        self.frozen.forward(images, stages)
    }
}
