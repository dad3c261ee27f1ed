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

    /// `[B, H, W, C]` with `margin` cells of zeros on each side.
    pub(crate) fn pad(self, maps: Tensor<4>, margin: usize) -> Tensor<4> {
        if margin == 0 {
            return maps;
        }
        if self.fuses_on_cpu(&maps.device()) {
            return cpu::cells::pad(maps, margin);
        }
        let [batch, height, width, channels] = maps.dims();
        let zeros = Tensor::zeros([batch, height + 2 * margin, width + 2 * margin, channels], &maps.device());
        zeros.slice_assign([0..batch, margin..margin + height, margin..margin + width, 0..channels], maps)
    }

    /// Gives each row of `[N, C]` about unit length, unless its square is below `floor`.
    pub(crate) fn normalise(self, rows: Tensor<2>, floor: f32) -> Tensor<2> {
        if self.fuses_on_cpu(&rows.device()) {
            return cpu::cells::normalise(rows, floor);
        }
        rows.clone() / (rows.square().sum_dim(1) + floor).sqrt()
    }

    /// Of values within ±30.
    pub(crate) fn exp(self, exponents: Tensor<3>) -> Tensor<3> {
        if !self.fuses_on_cpu(&exponents.device()) {
            return exponents.exp();
        }
        let shape = exponents.dims();
        cpu::cells::exp(exponents.flatten(0, 1)).reshape(shape)
    }

    pub(crate) fn linear_relu(self, layer: &Linear, input: Tensor<2>) -> Tensor<2> {
        if !self.fuses_on_cpu(&input.device()) {
            return relu(layer.forward(input));
        }
        let LinearParams { weight, bias } = LinearParams::of(layer);
        cpu::layer(input, None, weight, bias, true)
    }
}
