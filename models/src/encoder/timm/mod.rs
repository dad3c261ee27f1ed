//! Image encoders with the pretrained weights of timm (Wightman 2019).

mod architecture;
mod layers;
mod load;
mod maps;
mod tuning;

use std::ops::Range;

use burn::module::Param;
use burn::prelude::*;
use rayon::prelude::*;

pub use architecture::TimmArchitecture;
use layers::{Layer, Map, run};
use load::Loader;
use maps::Cost;

use super::contract::{Encoder, Features, STAGES};
use crate::nn::state_dict::{LoadError, StateDict};
use crate::ops::backend::HostTensor;
use crate::ops::cpu::FeatureMap;
use crate::ops::{Kernels, Target, upload};

/// A MobileNet or a ResNet without its classifier. Batch norm is folded into its convolutions.
pub struct TimmEncoder {
    /// Each of five stages halves the size of the map, and the head makes one pixel of it. These are the first.
    frozen: Vec<Vec<Layer>>,
    /// The rest, in Burn's operations.
    tuned: Vec<Vec<Layer>>,
    target: Target,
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
        Ok(Self { frozen, tuned, target: kernels.target(&device) })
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
        let images = images.without_autodiff();
        let mut maps = match self.target {
            Target::Cpu => {
                let [_, _, height, width] = images.dims();
                let maps =
                    encode_on_cpu(&self.frozen, 0, images.clone(), [height, width], [1, height * width]);
                maps.into_iter().map(channels_first).collect()
            }
            #[cfg(feature = "wgpu")]
            Target::Gpu => encode_on_gpu(&self.frozen, images.clone().permute([0, 2, 3, 1]))
                .map(channels_first)
                .collect(),
            Target::Plain => encode(&self.frozen, &images),
        };
        let tuned = encode(&tuning::with_deltas(&self.tuned, deltas), maps.last().unwrap_or(&images));
        maps.extend(tuned);
        let pooled = maps.pop().expect("it has a head").flatten(1, 3);
        Features { maps, pooled }
    }

    /// It spares the work of the later stages.
    fn frozen_maps(&self, images: Tensor<4>, stages: Range<usize>) -> Vec<Tensor<4>> {
        let images = images.without_autodiff();
        let [_, height, width, channels] = images.dims();
        let (first, stages) = (stages.start, &self.frozen[..stages.end]);
        match self.target {
            Target::Cpu => encode_on_cpu(stages, first, images, [height, width], [channels, 1]),
            #[cfg(feature = "wgpu")]
            Target::Gpu => encode_on_gpu(stages, images).skip(first).collect(),
            Target::Plain => encode(stages, &channels_first(images))
                .into_iter()
                .skip(first)
                .map(|map| map.permute([0, 2, 3, 1]))
                .collect(),
        }
    }
}

/// An image at a time, so that its maps stay in the cache from one layer to the next. They have their channels last.
///
/// It gives those from the stage `first` on. `strides` are those of an image's pixels and of its colours.
fn encode_on_cpu(
    stages: &[Vec<Layer>],
    first: usize,
    images: Tensor<4>,
    [height, width]: [usize; 2],
    strides: [usize; 2],
) -> Vec<Tensor<4>> {
    let device = images.device();
    let batch = images.dims()[0];
    let images = HostTensor::new(images);
    assert_eq!(images.len(), batch * height * width * 3, "an encoder takes RGB images");
    let encode_image = |image: &[f32]| {
        let pixel = |pixel: usize| {
            std::array::from_fn::<_, 3, _>(|colour| image[pixel * strides[0] + colour * strides[1]])
        };
        let values = Vec::from_iter((0..height * width).map(pixel)).into_flattened();
        encode(stages, &FeatureMap { values, height, width, channels: 3 })
    };
    let encoded: Vec<_> = images.par_chunks(3 * height * width).map(encode_image).collect();

    let stack = |stage: usize| {
        let FeatureMap { height, width, channels, .. } = encoded[0][stage];
        let values = Vec::from_iter(encoded.iter().map(|maps| maps[stage].values.as_slice())).concat();
        upload(values, [batch, height, width, channels], &device)
    };
    (first..stages.len()).into_par_iter().map(stack).collect()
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
