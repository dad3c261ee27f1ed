//! Whole episodes of a RAM as one operation of Burn's graph.

use burn::prelude::*;

use super::backend::{attach, erase, is_cpu};
use super::cpu;
use super::episodes::EpisodeBatch;
#[cfg(feature = "wgpu")]
use super::gpu;
use super::shapes::RamShape;
use super::weights::{LinearParams, RamOutput, RamWeights};

/// Why [`forward`] cannot run a network of this shape, if it cannot.
#[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
pub(crate) fn why_unsupported(shape: RamShape, device: &Device) -> Option<String> {
    match is_cpu(device) {
        #[cfg(feature = "wgpu")]
        false => gpu::ram::why_unsupported(shape, &device.clone().without_autodiff()),
        _ => None,
    }
}

/// The hidden state after each step: `[N, hidden]`. And where it looked: `[N, 2]`.
pub(crate) fn forward(weights: RamWeights, episodes: &EpisodeBatch) -> (Tensor<2>, Tensor<2>) {
    let device = weights.location.weight.device();
    let RamOutput { hidden, gazes, backward } = match is_cpu(&device) {
        #[cfg(feature = "wgpu")]
        false => gpu::ram::forward(&weights, episodes),
        _ => cpu::ram::forward(&weights, episodes),
    };
    if !device.is_autodiff() {
        return (hidden, gazes);
    }
    let flatten = |layers: [LinearParams; 4]| -> [_; 8] {
        let [[a, b], [c, d], [e, f], [g, h]] = layers.map(|layer| [erase(layer.weight), erase(layer.bias)]);
        [a, b, c, d, e, f, g, h]
    };
    (attach(flatten(weights.layers), hidden, move |upstream| flatten(backward(upstream)).map(Some)), gazes)
}
