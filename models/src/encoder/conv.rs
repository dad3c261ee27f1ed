//! A stack of convolutions.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use rand::Rng;

use crate::nn::init::{RELU_GAIN, weights, zeros};
use crate::ops::cpu::{self, Windows};
use crate::ops::{Kernels, Target};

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

/// Those of `layers` for one input of this `shape`, if they all fit.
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
    #[module(skip)]
    kernels: Kernels,
}

impl ConvEncoder {
    pub(crate) fn new(
        mut shape: [usize; 3],
        specs: &[ConvSpec],
        kernels: Kernels,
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
        Self { layers, outputs: shape.iter().product(), multiply_adds, kernels }
    }

    /// `[B, C, H, W]` to `[B, outputs]`, flattened as PyTorch does: channels first.
    pub(crate) fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        if self.layers.is_empty() {
            return images.flatten(1, 3);
        }
        let maps = self.maps(images, true);
        if self.kernels.target(&maps.device()) == Target::Cpu {
            let [.., channels] = maps.dims();
            return cpu::transpose_each(maps.flatten(1, 3), channels);
        }
        maps.permute([0, 3, 1, 2]).flatten(1, 3)
    }

    /// `[B, C, H, W]` of any size to `[B, H', W', filters]`.
    pub(crate) fn feature_maps(&self, images: Tensor<4>) -> Tensor<4> {
        self.maps(images, false)
    }

    /// A GPU can lay the last map out with its `channels_first`, which spares a copy.
    #[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
    fn maps(&self, images: Tensor<4>, channels_first: bool) -> Tensor<4> {
        match self.kernels.target(&images.device()) {
            Target::Cpu if !self.layers.is_empty() => return self.implicit_gemm(images),
            #[cfg(feature = "wgpu")]
            Target::Gpu => return self.on_gpu(images, channels_first),
            _ => {}
        }
        let convolve = |input, layer: &ConvLayer| {
            let options = ConvOptions::new([layer.stride; 2], [0; 2], [1; 2], 1);
            relu(conv2d(input, layer.weight.val(), Some(layer.bias.val()), options))
        };
        self.layers.iter().fold(images, convolve).permute([0, 2, 3, 1])
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, images: Tensor<4>, channels_first: bool) -> Tensor<4> {
        use crate::ops::gpu::Layer;
        use crate::ops::shapes::WindowShape;

        let convolve = |maps, (layer, number): (&ConvLayer, usize)| {
            let windows = WindowShape::sliding(layer.weight.dims()[2], layer.stride);
            let channels_first = channels_first && number == self.layers.len();
            let kernel = Layer { windows, relu_after: true, channels_first, ..Layer::LINEAR };
            kernel.forward(maps, layer.weight.val(), Some(layer.bias.val()), None)
        };
        self.layers.iter().zip(1..).fold(images.permute([0, 2, 3, 1]), convolve)
    }

    /// Each convolution is one product over its windows, and leaves its channels last.
    fn implicit_gemm(&self, images: Tensor<4>) -> Tensor<4> {
        let [batch, mut channels, mut height, mut width] = images.dims();
        let mut strides = [height * width, width, 1];
        let mut maps: Tensor<2> = images.flatten(1, 3);
        for layer in &self.layers {
            let [filters, _, kernel, _] = layer.weight.dims();
            let windows = Windows::sliding([channels, height, width], strides, kernel, layer.stride);
            let cells = channels * kernel * kernel;
            let weight =
                cpu::transpose_each(layer.weight.val().reshape([1, -1]), cells).reshape([cells, filters]);
            maps = cpu::layer(maps, Some(windows), weight, layer.bias.val(), true);
            channels = filters;
            height = (height - kernel) / layer.stride + 1;
            width = (width - kernel) / layer.stride + 1;
            strides = [1, width * channels, channels];
        }
        maps.reshape([batch, height, width, channels])
    }
}
