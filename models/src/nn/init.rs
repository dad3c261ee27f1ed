//! Initial weights. They come from the caller's generator, so every backend starts alike.

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use rand::{Rng, RngExt};

use crate::ops::upload;

/// The gain that keeps a signal's size through a ReLU (He et al. 2015).
pub(crate) const RELU_GAIN: f32 = std::f32::consts::SQRT_2;
/// A branch that is added to others starts smaller.
pub(crate) const RESIDUAL_GAIN: f32 = 0.6;
/// Heads start small, so that the first gazes stay inside the image.
pub(crate) const HEAD_GAIN: f32 = 0.1;

/// Uniform weights with the standard deviation `gain / √fan_in`.
pub(crate) fn weights<const D: usize>(
    shape: [usize; D],
    fan_in: usize,
    gain: f32,
    rng: &mut impl Rng,
    device: &Device,
) -> Param<Tensor<D>> {
    let bound = gain * (3.0 / fan_in as f32).sqrt();
    let values: Vec<f32> = (0..shape.iter().product()).map(|_| bound * rng.random_range(-1.0..1.0)).collect();
    Param::from_tensor(upload(values, shape, device))
}

pub(crate) fn zeros(size: usize, device: &Device) -> Param<Tensor<1>> {
    Param::from_tensor(Tensor::zeros([size], device))
}

pub(crate) fn linear(
    inputs: usize,
    outputs: usize,
    gain: f32,
    rng: &mut impl Rng,
    device: &Device,
) -> Linear {
    Linear {
        weight: weights([inputs, outputs], inputs, gain, rng, device),
        bias: Some(zeros(outputs, device)),
    }
}

/// The weights of `layers`, which are also their multiply-adds for one row.
pub(crate) fn weight_count<'a>(layers: impl IntoIterator<Item = &'a Linear>) -> usize {
    layers.into_iter().map(|layer| layer.weight.dims().iter().product::<usize>()).sum()
}
