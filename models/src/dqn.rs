//! The convolutional Q-network of Mnih et al. 2015.

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use rand::Rng;

use crate::backend::is_cpu;
use crate::init::{RELU_GAIN, linear, weights, zeros};
use crate::kernels::Kernels;
use crate::kernels::cpu::{self, Windows};

/// The filters, kernel side and stride of each convolution.
const CONVOLUTIONS: [(usize, usize, usize); 3] = [(32, 8, 4), (64, 4, 2), (64, 3, 1)];
const HIDDEN_UNITS: usize = 512;

#[derive(Module, Debug)]
struct Convolution {
    weight: Param<Tensor<4>>,
    bias: Param<Tensor<1>>,
    stride: usize,
}

/// Three convolutions and two linear layers, from stacked frames to a value for each action.
#[derive(Module, Debug)]
pub struct QNetwork {
    convolutions: Vec<Convolution>,
    hidden: Linear,
    values: Linear,
    #[module(skip)]
    kernels: Kernels,
}

impl QNetwork {
    /// Draws a network for inputs of the shape `[channels, height, width]`.
    ///
    /// # Panics
    /// If the frames are smaller than 36×36.
    pub fn new(
        shape: [usize; 3],
        actions: usize,
        kernels: Kernels,
        rng: &mut impl Rng,
        device: &Device,
    ) -> Self {
        let [mut channels, mut height, mut width] = shape;
        assert!(height.min(width) >= 36, "the convolutions need frames of at least 36×36");
        let mut convolutions = Vec::new();
        for (filters, side, stride) in CONVOLUTIONS {
            let weight =
                weights([filters, channels, side, side], channels * side * side, RELU_GAIN, rng, device);
            convolutions.push(Convolution { weight, bias: zeros(filters, device), stride });
            [channels, height, width] = [filters, (height - side) / stride + 1, (width - side) / stride + 1];
        }
        let hidden = linear(channels * height * width, HIDDEN_UNITS, RELU_GAIN, rng, device);
        Self { convolutions, hidden, values: linear(HIDDEN_UNITS, actions, 1.0, rng, device), kernels }
    }

    /// # Shapes
    /// - frames: `[batch, channels, height, width]`
    /// - output: `[batch, actions]`
    pub fn forward(&self, frames: Tensor<4>) -> Tensor<2> {
        let fused = self.kernels == Kernels::Fused && is_cpu(&frames.device());
        let features = if fused { self.features_as_products(frames) } else { self.features(frames) };
        self.kernels.linear(&self.values, relu(self.kernels.linear(&self.hidden, features)))
    }

    fn features(&self, frames: Tensor<4>) -> Tensor<2> {
        let convolve = |input, layer: &Convolution| {
            let options = ConvOptions::new([layer.stride; 2], [0; 2], [1; 2], 1);
            relu(conv2d(input, layer.weight.val(), Some(layer.bias.val()), options))
        };
        self.convolutions.iter().fold(frames, convolve).flatten(1, 3)
    }

    /// Each convolution is one product over its windows, and leaves its channels last.
    fn features_as_products(&self, frames: Tensor<4>) -> Tensor<2> {
        let [batch, mut channels, mut height, mut width] = frames.dims();
        let mut strides = [height * width, width, 1];
        let mut maps: Tensor<2> = frames.flatten(1, 3);
        for layer in &self.convolutions {
            let [filters, _, side, _] = layer.weight.dims();
            let windows = Windows::sliding([channels, height, width], strides, side, layer.stride);
            let weight = layer.weight.val().flatten::<2>(1, 3).transpose();
            maps = cpu::layer(maps, Some(windows), weight, layer.bias.val(), true);
            [channels, height, width] =
                [filters, (height - side) / layer.stride + 1, (width - side) / layer.stride + 1];
            strides = [1, width * channels, channels];
        }
        maps.reshape([batch, height * width, channels]).swap_dims(1, 2).flatten(1, 2)
    }
}
