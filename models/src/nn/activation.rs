//! Activation functions.

use burn::prelude::*;

/// `tanh` is flat in float32 long before this.
const TANH_LIMIT: f32 = 15.0;

/// Burn's `tanh`, which some GPU drivers overflow to NaN unless its input is clamped.
pub(crate) fn tanh<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    x.clamp(-TANH_LIMIT, TANH_LIMIT).tanh()
}
