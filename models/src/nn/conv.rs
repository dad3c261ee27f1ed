//! A padded convolution on maps whose channels are last.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use rand::Rng;

use super::init::{weights, zeros};
use crate::ops::Kernels;
use crate::ops::cpu::{self, Windows};

/// The sizes of a [`Conv`]. It is padded so that it divides a map's side by its stride.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConvConfig {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) kernel: usize,
    pub(crate) stride: usize,
    pub(crate) dilation: usize,
    pub(crate) kernels: Kernels,
}

impl ConvConfig {
    pub(crate) fn new([inputs, outputs]: [usize; 2], kernel: usize, kernels: Kernels) -> Self {
        Self { inputs, outputs, kernel, stride: 1, dilation: 1, kernels }
    }

    pub(crate) fn init(self, gain: f32, rng: &mut impl Rng, device: &Device) -> Conv {
        let fan_in = self.kernel * self.kernel * self.inputs;
        Conv {
            weight: weights([fan_in, self.outputs], fan_in, gain, rng, device),
            bias: zeros(self.outputs, device),
            config: self,
        }
    }
}

#[derive(Module, Debug)]
pub(crate) struct Conv {
    /// `[kernel × kernel × inputs, outputs]`.
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
    #[module(skip)]
    pub(crate) config: ConvConfig,
}

impl Conv {
    /// `[B, H, W, inputs]` to `[B, H / stride, W / stride, outputs]`.
    pub(crate) fn forward(&self, maps: Tensor<4>) -> Tensor<4> {
        let ConvConfig { inputs, outputs, kernel, stride, dilation, kernels } = self.config;
        let margin = (dilation * (kernel - 1) + 1).saturating_sub(stride).div_ceil(2);
        if !kernels.fuses_on_cpu(&maps.device()) {
            let weight = self.weight.val().reshape([kernel, kernel, inputs, outputs]).permute([3, 2, 0, 1]);
            let options = ConvOptions::new([stride; 2], [margin; 2], [dilation; 2], 1);
            return conv2d(maps.permute([0, 3, 1, 2]), weight, Some(self.bias.val()), options)
                .permute([0, 2, 3, 1]);
        }
        let [batch, height, width, _] = maps.dims();
        let windows = Windows::channels_last(
            [height + 2 * margin, width + 2 * margin, inputs],
            kernel,
            stride,
            dilation,
        );
        let padded = kernels.pad(maps, margin).flatten(1, 3);
        let output = cpu::layer(padded, Some(windows), self.weight.val(), self.bias.val(), false);
        output.reshape([batch, height / stride, width / stride, outputs])
    }
}
