//! Activation functions, in Burn's operations.

use burn::prelude::*;
use burn::tensor::activation::relu;

/// What follows a convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    /// Nothing.
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `clamp(x / 6 + ½, 0, 1)`.
    HardSigmoid,
    /// `x` times its hard sigmoid (Howard et al. 2019).
    HardSwish,
}

impl Activation {
    /// Applies it to each number.
    pub fn forward(self, x: Tensor<4>) -> Tensor<4> {
        let hard_sigmoid = |x: Tensor<4>| (x / 6.0 + 0.5).clamp(0.0, 1.0);
        match self {
            Self::Identity => x,
            Self::Relu => relu(x),
            Self::HardSigmoid => hard_sigmoid(x),
            Self::HardSwish => hard_sigmoid(x.clone()) * x,
        }
    }
}

/// Burn's `tanh`, which some GPU drivers overflow to NaN unless its input is clamped.
pub fn tanh<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    // In float32, `tanh` is flat long before this.
    const LIMIT: f32 = 15.0;
    x.clamp(-LIMIT, LIMIT).tanh()
}
