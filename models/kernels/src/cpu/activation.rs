//! Element-wise functions, written so that the compiler turns their loops into vector code.

use std::f32::consts::LOG2_E;

/// `eˣ`, which counts as 0 where its products would become denormal. libm's is a call for each element.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    const LOWEST: f32 = -60.0;
    let power = exp_in_range(x.clamp(LOWEST, 88.0));
    if x < LOWEST { 0.0 } else { power }
}

/// To two units in the last place, where it is a normal number.
#[inline(always)]
fn exp_in_range(x: f32) -> f32 {
    // Adding 1.5·2²³ rounds to a whole number, and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let shifted = x * LOG2_E + ROUND;
    let n = shifted - ROUND;
    // ln 2 in two parts, of which the first multiplies exactly.
    let r = x - n * (355.0 / 512.0) + n * 2.121_944_4e-4;
    let series = 1.0
        + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
pub(crate) fn sigmoid(x: f32) -> f32 {
    // Past ±30 it is flat in float32, and its products would become denormal.
    1.0 / (1.0 + exp_in_range(-x.clamp(-30.0, 30.0)))
}

#[inline(always)]
pub(crate) fn tanh(x: f32) -> f32 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

#[inline(always)]
pub(crate) fn relu(values: &mut [f32]) {
    for value in values {
        *value = if *value < 0.0 { 0.0 } else { *value };
    }
}

/// Zeroes the gradient wherever the ReLU that gave `outputs` was off.
#[inline(always)]
pub(crate) fn relu_backward(gradients: &mut [f32], outputs: &[f32]) {
    for (gradient, &output) in gradients.iter_mut().zip(outputs) {
        *gradient = if output > 0.0 { *gradient } else { 0.0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sigmoid_and_tanh_match_f64() {
        for x in (-5000..5000).map(|i| i as f32 * 0.0137).chain([f32::MAX, f32::MIN]) {
            assert!((f64::from(sigmoid(x)) - 1.0 / (1.0 + f64::from(-x).exp())).abs() < 2e-7, "{x}");
            assert!((f64::from(tanh(x)) - f64::from(x).tanh()).abs() < 4e-7, "{x}");
        }
        assert!(sigmoid(f32::NAN).is_nan());
    }
}
