//! Element-wise functions.

use cubecl::prelude::*;

use crate::activation::Activation;

#[cube]
pub(crate) fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + f32::exp(-f32::clamp(x, -30.0, 30.0)))
}

/// Some drivers overflow to NaN inside `tanh`, which is flat in float32 long before ±15.
#[cube]
pub(crate) fn safe_tanh(x: f32) -> f32 {
    f32::tanh(f32::clamp(x, -15.0, 15.0))
}

#[cube]
pub(crate) fn activate(x: f32, #[comptime] activation: Activation) -> f32 {
    match comptime!(activation) {
        Activation::Identity => x,
        Activation::Relu => select(x < 0.0, 0.0, x),
        Activation::HardSigmoid => f32::clamp(x / 6.0 + 0.5, 0.0, 1.0),
        Activation::HardSwish => f32::clamp(x / 6.0 + 0.5, 0.0, 1.0) * x,
    }
}
