//! What passes through an encoder: a tensor, maps for our kernels, or a count of the work.

use std::cell::Cell;
use std::rc::Rc;

use burn::prelude::*;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};

use super::layers::{Conv, Map};
use crate::ops::convolution::{Activation, ConvShape};
use crate::ops::cpu::FeatureMap;
#[cfg(feature = "wgpu")]
use crate::ops::gpu::FeatureMaps;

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
