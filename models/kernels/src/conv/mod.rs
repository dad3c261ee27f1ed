//! Convolutions whose weights learn, on maps whose channels are last.

pub(crate) mod cpu;

use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module;
use burn::tensor::ops::ConvOptions;

use crate::choice::Target;
use crate::linear::cpu::{Windows, layer};
#[cfg(feature = "wgpu")]
use crate::linear::gpu::Layer;
use crate::product::cpu::transpose::transpose_each;
use crate::shapes::WindowShape;
use crate::weights::LinearParams;
use cpu::depthwise_layer::depthwise_layer;

/// `residual + maps ∗ weight + bias`, where the `maps` first pass a ReLU if `with_relu`.
///
/// # Shapes
/// - maps: `[B, H, W, inputs]`
/// - weight: `[kernel × kernel × inputs, outputs]`, or `[kernel × kernel, inputs]` if it is depthwise
pub fn conv2d(
    shape: WindowShape,
    LinearParams { weight, bias }: LinearParams,
    maps: Tensor<4>,
    with_relu: bool,
    residual: Option<Tensor<4>>,
) -> Tensor<4> {
    let WindowShape { kernel, stride, dilation, margin } = shape;
    let [batch, height, width, inputs] = maps.dims();
    let [_, outputs] = weight.dims();
    let is_depthwise = shape.is_depthwise(weight.dims(), inputs);
    let activated = |maps| if with_relu { relu(maps) } else { maps };
    let output = match Target::of(&maps.device()) {
        Target::Plain => {
            let groups = if is_depthwise { inputs } else { 1 };
            let weight = weight.reshape([kernel, kernel, inputs / groups, outputs]).permute([3, 2, 0, 1]);
            let options = ConvOptions::new([stride; 2], [margin; 2], [dilation; 2], groups);
            module::conv2d(activated(maps).permute([0, 3, 1, 2]), weight, Some(bias), options)
                .permute([0, 2, 3, 1])
        }
        Target::Cpu => {
            let padded_shape = [height + 2 * margin, width + 2 * margin, inputs];
            let windows = Windows::channels_last(padded_shape, kernel, stride, dilation);
            let padded = pad(activated(maps), margin).flatten(1, 3);
            let output = match is_depthwise {
                true => depthwise_layer(padded, windows, weight, bias),
                false => layer(padded, Some(windows), weight, bias, false),
            };
            output.reshape([batch, shape.positions(height), shape.positions(width), outputs])
        }
        #[cfg(feature = "wgpu")]
        Target::Gpu => {
            let layer = Layer { windows: shape, relu_before: with_relu, ..Layer::LINEAR };
            // A product adds one bias to all its batches.
            return match is_depthwise {
                true => layer.forward(maps, weight, None, residual) + bias.unsqueeze(),
                false => layer.forward(maps, weight, Some(bias), residual),
            };
        }
    };
    residual.into_iter().fold(output, |output, residual| residual + output)
}

/// `[B, H, W, C]` with `margin` cells of zeros on each side.
pub fn pad(maps: Tensor<4>, margin: usize) -> Tensor<4> {
    if margin == 0 {
        return maps;
    }
    if Target::of(&maps.device()) == Target::Cpu {
        return cpu::padding::pad(maps, margin);
    }
    let [batch, height, width, channels] = maps.dims();
    let zeros = Tensor::zeros([batch, height + 2 * margin, width + 2 * margin, channels], &maps.device());
    zeros.slice_assign([0..batch, margin..margin + height, margin..margin + width, 0..channels], maps)
}

/// Convolutions without padding, each with a ReLU. A layer is its weight, its bias and its stride.
///
/// With `for_flattening`, a GPU lays the last map out so that [`flatten_channels_first`] copies nothing.
///
/// # Shapes
/// - images: `[B, C, H, W]`
/// - weight: `[filters, inputs, kernel, kernel]`
/// - output: `[B, H', W', filters]`
#[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
pub fn conv_relu_stack(
    images: Tensor<4>,
    layers: Vec<(Tensor<4>, Tensor<1>, usize)>,
    for_flattening: bool,
) -> Tensor<4> {
    match Target::of(&images.device()) {
        Target::Cpu if !layers.is_empty() => {
            let [batch, mut channels, mut height, mut width] = images.dims();
            let mut strides = [height * width, width, 1];
            let mut maps: Tensor<2> = images.flatten(1, 3);
            for (weight, bias, stride) in layers {
                let [filters, _, kernel, _] = weight.dims();
                let windows = Windows::sliding([channels, height, width], strides, kernel, stride);
                let cells = channels * kernel * kernel;
                let weight = transpose_each(weight.reshape([1, -1]), cells).reshape([cells, filters]);
                maps = layer(maps, Some(windows), weight, bias, true);
                channels = filters;
                [height, width] = [height, width].map(|side| (side - kernel) / stride + 1);
                strides = [1, width * channels, channels];
            }
            maps.reshape([batch, height, width, channels])
        }
        #[cfg(feature = "wgpu")]
        Target::Gpu => {
            let count = layers.len();
            let mut maps = images.permute([0, 2, 3, 1]);
            for ((weight, bias, stride), number) in layers.into_iter().zip(1..) {
                let windows = WindowShape::sliding(weight.dims()[2], stride);
                let channels_first = for_flattening && number == count;
                let layer = Layer { windows, relu_after: true, channels_first, ..Layer::LINEAR };
                maps = layer.forward(maps, weight, Some(bias), None);
            }
            maps
        }
        _ => {
            let convolve = |maps, (weight, bias, stride)| {
                relu(module::conv2d(
                    maps,
                    weight,
                    Some(bias),
                    ConvOptions::new([stride; 2], [0; 2], [1; 2], 1),
                ))
            };
            layers.into_iter().fold(images, convolve).permute([0, 2, 3, 1])
        }
    }
}

/// `[B, H, W, C]` to `[B, C × H × W]`, in PyTorch's order.
pub fn flatten_channels_first(maps: Tensor<4>) -> Tensor<2> {
    let [.., channels] = maps.dims();
    match Target::of(&maps.device()) {
        Target::Cpu => transpose_each(maps.flatten(1, 3), channels),
        _ => maps.permute([0, 3, 1, 2]).flatten(1, 3),
    }
}
