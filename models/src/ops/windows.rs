//! Convolutions on maps whose channels are last, on the chosen kernels.

use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;

use super::cpu::{self, Windows};
#[cfg(feature = "wgpu")]
use super::gpu;
use super::kernels::{Kernels, Target};
use super::shapes::WindowShape;
use super::weights::LinearParams;

impl Kernels {
    /// `residual + maps ∗ weight + bias`, where the `maps` first pass a ReLU if `with_relu`.
    ///
    /// # Shapes
    /// - maps: `[B, H, W, inputs]`
    /// - weight: `[kernel × kernel × inputs, outputs]`, or `[kernel × kernel, inputs]` if it is depthwise
    pub(crate) fn convolve(
        self,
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
        let output = match self.target(&maps.device()) {
            Target::Plain => {
                let groups = if is_depthwise { inputs } else { 1 };
                let weight = weight.reshape([kernel, kernel, inputs / groups, outputs]).permute([3, 2, 0, 1]);
                let options = ConvOptions::new([stride; 2], [margin; 2], [dilation; 2], groups);
                conv2d(activated(maps).permute([0, 3, 1, 2]), weight, Some(bias), options)
                    .permute([0, 2, 3, 1])
            }
            Target::Cpu => {
                let padded_shape = [height + 2 * margin, width + 2 * margin, inputs];
                let windows = Windows::channels_last(padded_shape, kernel, stride, dilation);
                let padded = self.pad(activated(maps), margin).flatten(1, 3);
                let output = match is_depthwise {
                    true => cpu::depthwise_layer(padded, windows, weight, bias),
                    false => cpu::layer(padded, Some(windows), weight, bias, false),
                };
                output.reshape([batch, shape.positions(height), shape.positions(width), outputs])
            }
            #[cfg(feature = "wgpu")]
            Target::Gpu => {
                let layer = gpu::Layer { windows: shape, relu_before: with_relu, ..gpu::Layer::LINEAR };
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
    pub(crate) fn pad(self, maps: Tensor<4>, margin: usize) -> Tensor<4> {
        if margin == 0 {
            return maps;
        }
        if self.target(&maps.device()) == Target::Cpu {
            return cpu::pad(maps, margin);
        }
        let [batch, height, width, channels] = maps.dims();
        let zeros = Tensor::zeros([batch, height + 2 * margin, width + 2 * margin, channels], &maps.device());
        zeros.slice_assign([0..batch, margin..margin + height, margin..margin + width, 0..channels], maps)
    }
}
