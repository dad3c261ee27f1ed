//! The stages of a pretrained encoder, through which no gradient passes.

mod cpu;
#[cfg(feature = "wgpu")]
mod gpu;
mod layers;
mod maps;

use std::collections::BTreeMap;
use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

use crate::backend::HostTensor;
use crate::choice::Target;
use crate::replay::Replay;
use crate::transfer::upload;
use cpu::feature_map::FeatureMap;
#[cfg(feature = "wgpu")]
use gpu::feature_map::FeatureMaps;
pub use layers::{Conv, Layer, Map, encode};

/// On the CPU, an image takes so many stages alone.
const EARLY_STAGES: usize = 4;

/// Stages of frozen layers. They keep the kernels that were chosen when they were made.
pub struct Stages {
    /// The layers of each stage.
    pub layers: Vec<Vec<Layer>>,
    target: Target,
    /// The passes, by the start and the end of their range.
    replays: BTreeMap<[usize; 2], Replay<Vec<Tensor<4>>>>,
}

impl Stages {
    /// The convolutions of `layers` must be frozen, and on `device`.
    pub fn new(layers: Vec<Vec<Layer>>, device: &Device) -> Self {
        let ranges = (0..=layers.len()).flat_map(|end| (0..=end).map(move |start| [start, end]));
        let replays = ranges.map(|range| (range, Replay::new(device))).collect();
        Self { layers, target: Target::of(device), replays }
    }

    /// The maps of the stages in `range`. They and the `images` have their channels last.
    pub fn forward(&self, images: Tensor<4>, range: Range<usize>) -> Vec<Tensor<4>> {
        let (first, stages) = (range.start, &self.layers[..range.end]);
        self.replays[&[range.start, range.end]].call(images.without_autodiff(), |images| match self.target {
            Target::Plain => {
                let maps = encode(stages, &images.permute([0, 3, 1, 2]));
                maps.into_iter().skip(first).map(|map| map.permute([0, 2, 3, 1])).collect()
            }
            Target::Cpu => encode_on_cpu(stages, first, images),
            #[cfg(feature = "wgpu")]
            Target::Gpu => {
                let maps = encode(stages, &FeatureMaps::new(images));
                maps.into_iter().skip(first).map(FeatureMaps::into_tensor).collect()
            }
        })
    }
}

/// An image takes the early stages alone, so that its maps stay in the cache from one layer to the next.
/// The last stage and the head have small maps and most of the weights, so a group of images takes them together.
fn encode_on_cpu(stages: &[Vec<Layer>], first: usize, images: Tensor<4>) -> Vec<Tensor<4>> {
    const GROUP: usize = 4;
    let device = images.device();
    let [batch, height, width, channels] = images.dims();
    assert_eq!(channels, 3, "an encoder takes RGB images");
    let size = height * width * channels;
    let (early, late) = stages.split_at(stages.len().min(EARLY_STAGES));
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
