//! Image encoders with the pretrained weights of timm (Wightman 2019).

mod architecture;
mod layers;
mod load;
mod maps;
mod tuning;

use std::collections::BTreeMap;
use std::ops::Range;

use burn::module::Param;
use burn::prelude::*;
use rayon::prelude::*;

pub use architecture::TimmArchitecture;
use layers::{Layer, Map, run};
use load::Loader;
use maps::{Cost, TunedMaps};

use super::contract::{Encoder, Features, STAGES};
use crate::nn::state_dict::{LoadError, StateDict};
use crate::ops::backend::HostTensor;
use crate::ops::cpu::FeatureMap;
use crate::ops::{Kernels, Replay, Target, upload};

/// A MobileNet or a ResNet without its classifier. Batch norm is folded into its convolutions.
pub struct TimmEncoder {
    /// Each of five stages halves the size of the map, and the head makes one pixel of it. These are the first.
    frozen: Vec<Vec<Layer>>,
    /// The rest, whose weights stay tensors.
    tuned: Vec<Vec<Layer>>,
    kernels: Kernels,
    /// The passes through the frozen stages, by the start and the end of their range.
    replays: BTreeMap<[usize; 2], Replay<Vec<Tensor<4>>>>,
}

impl TimmEncoder {
    /// Builds it from float32 `weights` under timm's names, for use on `device`.
    ///
    /// The last `tuned_stages`, and with them the head, can be [fine-tuned](Self::forward_tuned).
    pub fn load(
        architecture: TimmArchitecture,
        weights: StateDict,
        tuned_stages: usize,
        kernels: Kernels,
        device: &Device,
    ) -> Result<Self, LoadError> {
        let device = device.clone().without_autodiff();
        let build = |weights, kernels| {
            let mut loader = Loader::new(weights, kernels, device.clone());
            let (mut stages, head) = architecture.build(&mut loader)?;
            stages.push(head);
            loader.finish().map(|()| stages)
        };
        let tuned = match tuned_stages {
            0 => Vec::new(),
            _ => build(weights.clone(), Kernels::Plain)?.split_off(STAGES.saturating_sub(tuned_stages)),
        };
        let mut frozen = build(weights, kernels)?;
        frozen.truncate(frozen.len() - tuned.len());
        let ranges = (0..=frozen.len()).flat_map(|end| (0..=end).map(move |start| [start, end]));
        Ok(Self {
            frozen,
            tuned,
            kernels,
            replays: ranges.map(|range| (range, Replay::new(&device))).collect(),
        })
    }

    fn costs(&self, height: usize, width: usize) -> Vec<Cost> {
        encode(self.frozen.iter().chain(&self.tuned), &Cost::of_image(height, width))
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
        encode(&self.frozen[..stages], &Cost::of_image(height, width))[0].multiply_adds.get()
    }

    fn pooled_features(&self) -> usize {
        self.costs(1, 1)[STAGES].channels
    }

    fn initial_deltas(&self, device: &Device) -> Vec<Param<Tensor<4>>> {
        tuning::zero_deltas(&self.tuned, device)
    }

    fn forward_tuned(&self, images: Tensor<4>, deltas: &[Param<Tensor<4>>]) -> Features {
        let images = images.without_autodiff().permute([0, 2, 3, 1]);
        let mut maps = self.frozen_maps(images.clone(), 0..self.frozen.len());
        let input = TunedMaps { values: maps.last().cloned().unwrap_or(images), kernels: self.kernels };
        let tuned = encode(&tuning::with_deltas(&self.tuned, deltas), &input);
        maps.extend(tuned.into_iter().map(|map| map.values));
        let pooled = maps.pop().expect("it has a head").flatten(1, 3);
        Features { maps: maps.into_iter().map(channels_first).collect(), pooled }
    }

    /// It spares the work of the later stages.
    fn frozen_maps(&self, images: Tensor<4>, stages: Range<usize>) -> Vec<Tensor<4>> {
        let replay = &self.replays[&[stages.start, stages.end]];
        let (first, stages) = (stages.start, &self.frozen[..stages.end]);
        replay.call(images.without_autodiff(), |images| match self.kernels.target(&images.device()) {
            Target::Cpu => encode_on_cpu(stages, first, images),
            #[cfg(feature = "wgpu")]
            Target::Gpu => encode_on_gpu(stages, images).skip(first).collect(),
            Target::Plain => encode(stages, &channels_first(images))
                .into_iter()
                .skip(first)
                .map(|map| map.permute([0, 2, 3, 1]))
                .collect(),
        })
    }
}

/// It gives the maps from the stage `first` on. They and the `images` have their channels last.
///
/// An image takes the early stages alone, so that its maps stay in the cache from one layer to the next.
/// The last stage and the head have small maps and most of the weights, so a group of images takes them together.
fn encode_on_cpu(stages: &[Vec<Layer>], first: usize, images: Tensor<4>) -> Vec<Tensor<4>> {
    const GROUP: usize = 4;
    let device = images.device();
    let [batch, height, width, channels] = images.dims();
    assert_eq!(channels, 3, "an encoder takes RGB images");
    let size = height * width * channels;
    let (early, late) = stages.split_at(stages.len().min(STAGES - 1));
    let encode_image =
        |image: &[f32]| encode(early, &FeatureMap { values: image.to_vec(), height, width, channels });
    let encode_group = |images: &[f32]| {
        let mut maps: Vec<Vec<FeatureMap>> = images.par_chunks(size).map(encode_image).collect();
        if !late.is_empty() {
            let inputs = Vec::from_iter(maps.iter().map(|maps| maps[early.len() - 1].clone()));
            for outputs in encode(late, &inputs) {
                maps.iter_mut().zip(outputs).for_each(|(maps, output)| maps.push(output));
            }
        }
        maps
    };
    let group = batch.div_ceil(rayon::current_num_threads()).min(GROUP);
    let images = HostTensor::new(images);
    let mut by_stage = vec![Vec::new(); stages.len()];
    for maps in images.par_chunks(group * size).flat_map_iter(encode_group).collect::<Vec<_>>() {
        by_stage.iter_mut().zip(maps).for_each(|(all, map)| all.push(map));
    }
    let join = |maps| {
        let FeatureMap { values, height, width, channels } = FeatureMap::stack(maps);
        upload(values, [batch, height / batch, width, channels], &device)
    };
    by_stage.into_par_iter().skip(first).map(join).collect()
}

/// The `images` and the maps have their channels last.
#[cfg(feature = "wgpu")]
fn encode_on_gpu(stages: &[Vec<Layer>], images: Tensor<4>) -> impl Iterator<Item = Tensor<4>> {
    use crate::ops::gpu::FeatureMaps;

    encode(stages, &FeatureMaps::new(images)).into_iter().map(FeatureMaps::into_tensor)
}

fn channels_first(maps: Tensor<4>) -> Tensor<4> {
    maps.permute([0, 3, 1, 2])
}

/// The output of each stage.
fn encode<'a, M: Map>(stages: impl IntoIterator<Item = &'a Vec<Layer>>, input: &M) -> Vec<M> {
    let mut maps: Vec<M> = Vec::new();
    for stage in stages {
        maps.push(run(stage, maps.last().unwrap_or(input)));
    }
    maps
}
