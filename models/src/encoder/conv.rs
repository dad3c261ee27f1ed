//! A stack of convolutions.

use burn::module::Param;
use burn::prelude::*;
use rand::Rng;

use crate::nn::init::{RELU_GAIN, weights, zeros};
use crate::ops;

/// One convolution without padding, as `[filters, kernel size, stride]`. A ReLU follows it.
pub type ConvSpec = [usize; 3];

/// The shape `[C, H, W]` after each of `layers`, if they all fit.
pub fn conv_shapes(mut shape: [usize; 3], layers: &[ConvSpec]) -> Option<Vec<[usize; 3]>> {
    let next = |&[filters, kernel, stride]: &ConvSpec| {
        let output_size = |size: usize| Some(size.checked_sub(kernel)?.checked_div(stride)? + 1);
        shape = [filters, output_size(shape[1])?, output_size(shape[2])?];
        Some(shape)
    };
    layers.iter().map(next).collect()
}

/// The multiply-adds of `layers` for one input of this `shape`, if they all fit.
pub fn conv_multiply_adds(shape: [usize; 3], layers: &[ConvSpec]) -> Option<usize> {
    let outputs = conv_shapes(shape, layers)?;
    let inputs = std::iter::once(&shape).chain(&outputs);
    let of_layer = |((input, output), [_, kernel, _]): ((&[usize; 3], &[usize; 3]), &ConvSpec)| {
        input[0] * kernel * kernel * output.iter().product::<usize>()
    };
    Some(inputs.zip(&outputs).zip(layers).map(of_layer).sum())
}

#[derive(Module, Debug)]
struct ConvLayer {
    weight: Param<Tensor<4>>,
    bias: Param<Tensor<1>>,
    stride: usize,
}

/// Any number of convolutions. With none, it passes its input on.
#[derive(Module, Debug)]
pub(crate) struct ConvEncoder {
    layers: Vec<ConvLayer>,
    /// The values of the last map, for an input of the size that it was built for.
    pub(crate) outputs: usize,
    /// For one such input.
    pub(crate) multiply_adds: usize,
}

impl ConvEncoder {
    pub(crate) fn new(
        mut shape: [usize; 3],
        specs: &[ConvSpec],
        rng: &mut impl Rng,
        device: &Device,
    ) -> Self {
        let output_shapes = conv_shapes(shape, specs).expect("the convolutions fit their input");
        let mut layers = Vec::new();
        let multiply_adds = conv_multiply_adds(shape, specs).unwrap_or_default();
        for (&[filters, kernel, stride], output_shape) in specs.iter().zip(output_shapes) {
            let fan_in = shape[0] * kernel * kernel;
            let weight = weights([filters, shape[0], kernel, kernel], fan_in, RELU_GAIN, rng, device);
            layers.push(ConvLayer { weight, bias: zeros(filters, device), stride });
            shape = output_shape;
        }
        Self { layers, outputs: shape.iter().product(), multiply_adds }
    }

    /// `[B, C, H, W]` to `[B, outputs]`, flattened as PyTorch does: channels first.
    pub(crate) fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        if self.layers.is_empty() {
            return images.flatten(1, 3);
        }
        ops::flatten_channels_first(ops::conv_relu_stack(images, self.tensors(), true))
    }

    /// `[B, C, H, W]` of any size to `[B, H', W', filters]`.
    pub(crate) fn feature_maps(&self, images: Tensor<4>) -> Tensor<4> {
        ops::conv_relu_stack(images, self.tensors(), false)
    }

    fn tensors(&self) -> Vec<(Tensor<4>, Tensor<1>, usize)> {
        self.layers.iter().map(|layer| (layer.weight.val(), layer.bias.val(), layer.stride)).collect()
    }
}
