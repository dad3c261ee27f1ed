//! The three things that pass through an encoder: a tensor, a map for our CPU kernels, and a count of the work.

use std::cell::Cell;
use std::rc::Rc;

use burn::prelude::*;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};

use super::layers::{Conv, ConvWeights, Map};
use crate::ops::convolution::{Activation, ConvShape};
use crate::ops::cpu::FeatureMap;

/// `[B, C, H, W]`, in Burn's operations. This is the reference, and what a GPU runs.
impl Map for Tensor<4> {
    fn conv(&self, Conv { shape, activation, weights }: &Conv) -> Self {
        let ConvWeights::Tensors { weight, bias } = weights else {
            unreachable!("plain kernels load tensors")
        };
        let groups = if shape.is_depthwise { shape.inputs } else { 1 };
        let options = ConvOptions::new([shape.stride; 2], [shape.kernel / 2; 2], [1; 2], groups);
        activation.forward(conv2d(self.clone(), *weight.clone(), Some(*bias.clone()), options))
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
    fn conv(&self, Conv { activation, weights, .. }: &Conv) -> Self {
        let ConvWeights::Packed(conv) = weights else { unreachable!("fused kernels load packed weights") };
        conv.forward(self, *activation)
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
