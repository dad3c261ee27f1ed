//! What passes through an encoder beside frozen maps: maps that have gradients, and a count of the work.

use std::cell::Cell;
use std::rc::Rc;

use burn::prelude::*;

use crate::ops::frozen::{Conv, Map};
use crate::ops::{Activation, ConvShape, LinearParams, conv2d};

/// `[B, H, W, C]` in the stages that are fine-tuned, whose convolutions have gradients.
#[derive(Clone)]
pub(super) struct TunedMaps(pub(super) Tensor<4>);

impl Map for TunedMaps {
    fn conv(&self, conv @ Conv { shape, activation, .. }: &Conv) -> Self {
        let (weight, bias) = conv.tensors();
        let weight = weight.permute([2, 3, 1, 0]).reshape([shape.fan_in(), shape.outputs]);
        let params = LinearParams { weight, bias };
        let output = conv2d(shape.windows(), params, self.0.clone(), false, None);
        Self(activation.forward(output))
    }

    fn max_pool(&self) -> Self {
        Self(self.0.clone().permute([0, 3, 1, 2]).max_pool().permute([0, 2, 3, 1]))
    }

    fn mean(&self) -> Self {
        Self(self.0.clone().mean_dim(1).mean_dim(2))
    }

    fn gated(self, gate: &Self) -> Self {
        Self(self.0.gated(&gate.0))
    }

    fn add(self, other: &Self, activation: Activation) -> Self {
        Self(Map::add(self.0, &other.0, activation))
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
