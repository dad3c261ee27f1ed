//! A stack of convolutions.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use rand::Rng;

use crate::nn::init::{RELU_GAIN, weights, zeros};
use crate::ops::Kernels;
use crate::ops::cpu::{self, Windows};

/// One convolution without padding, as `[filters, side, stride]`. A ReLU follows it.
pub type ConvSpec = [usize; 3];

/// The shape `[channels, height, width]` after each of `layers`, if they all fit.
pub fn shapes(mut shape: [usize; 3], layers: &[ConvSpec]) -> Option<Vec<[usize; 3]>> {
    let next = |&[filters, side, stride]: &ConvSpec| {
        let fits = |size: usize| Some(size.checked_sub(side)?.checked_div(stride)? + 1);
        shape = [filters, fits(shape[1])?, fits(shape[2])?];
        Some(shape)
    };
    layers.iter().map(next).collect()
}

#[derive(Module, Debug)]
struct Convolution {
    weight: Param<Tensor<4>>,
    bias: Param<Tensor<1>>,
    stride: usize,
}

/// Any number of convolutions, from images to flat features.
#[derive(Module, Debug)]
pub(crate) struct ConvEncoder {
    layers: Vec<Convolution>,
    pub(crate) outputs: usize,
    /// For one image.
    pub(crate) multiply_adds: usize,
    #[module(skip)]
    kernels: Kernels,
}

impl ConvEncoder {
    pub(crate) fn new(
        mut shape: [usize; 3],
        filters: &[ConvSpec],
        kernels: Kernels,
        rng: &mut impl Rng,
        device: &Device,
    ) -> Self {
        let outputs = shapes(shape, filters).expect("the convolutions fit their input");
        let (mut layers, mut multiply_adds) = (Vec::new(), 0);
        for (&[count, side, stride], output) in filters.iter().zip(outputs) {
            let window = shape[0] * side * side;
            let weight = weights([count, shape[0], side, side], window, RELU_GAIN, rng, device);
            layers.push(Convolution { weight, bias: zeros(count, device), stride });
            multiply_adds += window * output.iter().product::<usize>();
            shape = output;
        }
        Self { layers, outputs: shape.iter().product(), multiply_adds, kernels }
    }

    /// `[batch, channels, height, width]` to `[batch, outputs]`.
    pub(crate) fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        self.maps(images).permute([0, 3, 1, 2]).flatten(1, 3)
    }

    /// Images of any size to `[batch, height, width, filters]`.
    pub(crate) fn maps(&self, images: Tensor<4>) -> Tensor<4> {
        if self.kernels.fuses_on_cpu(&images.device()) && !self.layers.is_empty() {
            return self.as_products(images);
        }
        let convolve = |input, layer: &Convolution| {
            let options = ConvOptions::new([layer.stride; 2], [0; 2], [1; 2], 1);
            relu(conv2d(input, layer.weight.val(), Some(layer.bias.val()), options))
        };
        self.layers.iter().fold(images, convolve).permute([0, 2, 3, 1])
    }

    /// Each convolution is one product over its windows, and leaves its channels last.
    fn as_products(&self, images: Tensor<4>) -> Tensor<4> {
        let [batch, mut channels, mut height, mut width] = images.dims();
        let mut strides = [height * width, width, 1];
        let mut maps: Tensor<2> = images.flatten(1, 3);
        for layer in &self.layers {
            let [filters, _, side, _] = layer.weight.dims();
            let windows = Windows::sliding([channels, height, width], strides, side, layer.stride);
            let weight = layer.weight.val().flatten::<2>(1, 3).transpose();
            maps = cpu::layer(maps, Some(windows), weight, layer.bias.val(), true);
            [channels, height, width] =
                [filters, (height - side) / layer.stride + 1, (width - side) / layer.stride + 1];
            strides = [1, width * channels, channels];
        }
        maps.reshape([batch, height, width, channels])
    }
}
