//! A padded convolution on maps whose channels are last.

use burn::module::Param;
use burn::prelude::*;
use rand::Rng;

use super::init::{weights, zeros};
use crate::ops;
use crate::ops::LinearParams;
use crate::ops::WindowShape;

/// The sizes of a [`Conv`]. It is padded so that it divides a map's side by its stride.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConvConfig {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) kernel: usize,
    pub(crate) stride: usize,
    pub(crate) dilation: usize,
}

impl ConvConfig {
    pub(crate) fn new([inputs, outputs]: [usize; 2], kernel: usize) -> Self {
        Self { inputs, outputs, kernel, stride: 1, dilation: 1 }
    }

    /// The values of a window.
    pub(crate) fn fan_in(self) -> usize {
        self.kernel * self.kernel * self.inputs
    }

    pub(crate) fn init(self, gain: f32, rng: &mut impl Rng, device: &Device) -> Conv {
        let fan_in = self.fan_in();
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
        self.convolve(maps, false, None)
    }

    /// The convolution of `relu(maps)`, plus any `residual`.
    pub(crate) fn after_relu(&self, maps: Tensor<4>, residual: Option<Tensor<4>>) -> Tensor<4> {
        self.convolve(maps, true, residual)
    }

    /// The convolution of `maps`, plus `residual`.
    pub(crate) fn added_to(&self, residual: Tensor<4>, maps: Tensor<4>) -> Tensor<4> {
        self.convolve(maps, false, Some(residual))
    }

    fn convolve(&self, maps: Tensor<4>, with_relu: bool, residual: Option<Tensor<4>>) -> Tensor<4> {
        let ConvConfig { kernel, stride, dilation, .. } = self.config;
        let margin = (dilation * (kernel - 1) + 1).saturating_sub(stride).div_ceil(2);
        let params = LinearParams { weight: self.weight.val(), bias: self.bias.val() };
        ops::conv2d(WindowShape { kernel, stride, dilation, margin }, params, maps, with_relu, residual)
    }
}
