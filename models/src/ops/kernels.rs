//! The choice between our kernels and Burn's.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;
use serde::{Deserialize, Serialize};

use super::backend::is_cpu;
use super::cpu;
use super::weights::LinearParams;

/// Which code computes a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernels {
    /// Our own kernels, wherever they cover the sizes and the device.
    Fused,
    /// Burn's tensor operations.
    Plain,
}

impl Kernels {
    /// On a GPU, the networks that go a step at a time use Burn's operations.
    pub(crate) fn fuses_on_cpu(self, device: &Device) -> bool {
        self == Self::Fused && is_cpu(device)
    }

    pub(crate) fn linear(self, layer: &Linear, input: Tensor<2>) -> Tensor<2> {
        if !self.fuses_on_cpu(&input.device()) {
            return layer.forward(input);
        }
        let LinearParams { weight, bias } = LinearParams::of(layer);
        cpu::layer(input, None, weight, bias, false)
    }

    pub(crate) fn linear_relu(self, layer: &Linear, input: Tensor<2>) -> Tensor<2> {
        if !self.fuses_on_cpu(&input.device()) {
            return relu(layer.forward(input));
        }
        let LinearParams { weight, bias } = LinearParams::of(layer);
        cpu::layer(input, None, weight, bias, true)
    }
}
