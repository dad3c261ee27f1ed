//! What passes through an encoder: a tensor, maps for our kernels, or a count of the work.

use std::cell::Cell;
use std::rc::Rc;

use burn::prelude::*;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use rayon::prelude::*;

use super::layers::{Conv, Map};
use crate::ops::Kernels;
use crate::ops::convolution::{Activation, ConvShape};
use crate::ops::cpu::FeatureMap;
#[cfg(feature = "wgpu")]
use crate::ops::gpu::FeatureMaps;
use crate::ops::weights::LinearParams;

/// `[B, C, H, W]`, in Burn's operations. This is the reference.
impl Map for Tensor<4> {
    fn conv(&self, conv @ Conv { shape, activation, .. }: &Conv) -> Self {
        let (weight, bias) = conv.tensors();
        let groups = if shape.is_depthwise { shape.inputs } else { 1 };
        let options = ConvOptions::new([shape.stride; 2], [shape.kernel / 2; 2], [1; 2], groups);
        activation.forward(conv2d(self.clone(), weight, Some(bias), options))
    }

    fn max_pool(&self) -> Self {
        max_pool2d(self.clone(), MaxPoolOptions::new([3; 2]).with_stride([2; 2]).with_padding([1; 2]))
    }

    fn mean(&self) -> Self {
        self.clone().mean_dim(3).mean_dim(2)
    }

    fn gated(self, gate: &Self) -> Self {
        self * gate.clone()
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        activation.forward(self + other.clone())
    }
}

/// `[B, H, W, C]` in the stages that are fine-tuned, whose convolutions have gradients.
#[derive(Clone)]
pub(super) struct TunedMaps {
    pub(super) values: Tensor<4>,
    pub(super) kernels: Kernels,
}

impl TunedMaps {
    fn with(&self, values: Tensor<4>) -> Self {
        Self { values, kernels: self.kernels }
    }
}

impl Map for TunedMaps {
    fn conv(&self, conv @ Conv { shape, activation, .. }: &Conv) -> Self {
        let (weight, bias) = conv.tensors();
        let weight = weight.permute([2, 3, 1, 0]).reshape([shape.fan_in(), shape.outputs]);
        let params = LinearParams { weight, bias };
        let output = self.kernels.convolve(shape.windows(), params, self.values.clone(), false, None);
        self.with(activation.forward(output))
    }

    fn max_pool(&self) -> Self {
        self.with(self.values.clone().permute([0, 3, 1, 2]).max_pool().permute([0, 2, 3, 1]))
    }

    fn mean(&self) -> Self {
        self.with(self.values.clone().mean_dim(1).mean_dim(2))
    }

    fn gated(self, gate: &Self) -> Self {
        gate.with(self.values.gated(&gate.values))
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        other.with(Map::add(self.values, &other.values, activation))
    }
}

impl Map for FeatureMap {
    fn conv(&self, conv: &Conv) -> Self {
        conv.packed().forward(self, conv.activation)
    }

    fn conv_pair(&self, first: &Conv, second: &Conv) -> Self {
        second.packed().forward_after((first.packed(), first.activation), self, second.activation)
    }

    fn max_pool(&self) -> Self {
        FeatureMap::max_pool(self)
    }

    fn mean(&self) -> Self {
        FeatureMap::mean(self)
    }

    fn gated(self, gate: &Self) -> Self {
        FeatureMap::gated(self, gate)
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        FeatureMap::add(self, other, activation)
    }
}

/// The maps of several images, which take each layer together, while its weights are in the cache.
impl Map for Vec<FeatureMap> {
    fn conv(&self, conv: &Conv) -> Self {
        if conv.shape.is_pointwise() && self[0].height * self[0].width == 1 {
            return FeatureMap::stack(self.clone()).conv(conv).unstack(self.len());
        }
        self.par_iter().map(|map| map.conv(conv)).collect()
    }

    fn conv_pair(&self, first: &Conv, second: &Conv) -> Self {
        self.par_iter().map(|map| map.conv_pair(first, second)).collect()
    }

    fn max_pool(&self) -> Self {
        self.par_iter().map(FeatureMap::max_pool).collect()
    }

    fn mean(&self) -> Self {
        self.par_iter().map(FeatureMap::mean).collect()
    }

    fn gated(self, gates: &Self) -> Self {
        self.into_par_iter().zip(gates).map(|(map, gate)| map.gated(gate)).collect()
    }

    fn add(self, others: &Self, activation: Activation) -> Self {
        self.into_par_iter().zip(others).map(|(map, other)| map.add(other, activation)).collect()
    }
}

#[cfg(feature = "wgpu")]
impl Map for FeatureMaps {
    fn conv(&self, conv: &Conv) -> Self {
        FeatureMaps::conv(self, conv.shape, conv.tensors(), None, conv.activation)
    }

    fn max_pool(&self) -> Self {
        FeatureMaps::max_pool(self)
    }

    fn mean(&self) -> Self {
        FeatureMaps::mean(self)
    }

    fn gated(self, gate: &Self) -> Self {
        FeatureMaps::gated(self, gate)
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        FeatureMaps::add(self, other, activation)
    }

    fn conv_add(&self, conv: &Conv, other: &Self, activation: Activation) -> Self {
        FeatureMaps::conv(self, conv.shape, conv.tensors(), Some(other), activation)
    }
}

/// The size of a map, and the work of the whole pass so far.
#[derive(Clone)]
pub(super) struct Cost {
    size: [usize; 2],
    pub(super) channels: usize,
    pub(super) multiply_adds: Rc<Cell<usize>>,
}

impl Cost {
    pub(super) fn of_image(height: usize, width: usize) -> Self {
        Self { size: [height, width], channels: 3, multiply_adds: Rc::default() }
    }

    fn strided(&self, stride: usize) -> Self {
        Self { size: self.size.map(|side| side.div_ceil(stride)), ..self.clone() }
    }
}

impl Map for Cost {
    fn conv(&self, conv: &Conv) -> Self {
        let ConvShape { outputs, stride, .. } = conv.shape;
        let output = Self { channels: outputs, ..self.strided(stride) };
        let [height, width] = output.size;
        self.multiply_adds.update(|count| count + height * width * outputs * conv.shape.fan_in());
        output
    }

    fn max_pool(&self) -> Self {
        self.strided(2)
    }

    fn mean(&self) -> Self {
        Self { size: [1; 2], ..self.clone() }
    }

    fn gated(self, _: &Self) -> Self {
        self
    }

    fn add(self, _: &Self, _: Activation) -> Self {
        self
    }
}
