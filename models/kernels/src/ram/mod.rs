//! Whole episodes of a RAM as one operation of Burn's graph.

mod cpu;
#[cfg(feature = "wgpu")]
mod gpu;

use burn::prelude::*;

use crate::backend::{attach, erase};
use crate::choice::Target;
use crate::episodes::EpisodeBatch;
pub use crate::shapes::RamShape;
pub use crate::weights::RamWeights;
use crate::weights::{LinearParams, RamOutput};

/// Why [`forward`] cannot run a network of this shape, if it cannot. The caller must then go step by step.
#[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
pub fn why_unsupported(shape: RamShape, device: &Device) -> Option<String> {
    match Target::of(device) {
        Target::Plain => Some("the config asks for them".to_owned()),
        Target::Cpu => None,
        #[cfg(feature = "wgpu")]
        Target::Gpu => gpu::why_unsupported(shape, &device.clone().without_autodiff()),
    }
}

/// The hidden state after each step, `[N, hidden]`, and where the step looked, `[N, 2]`.
pub fn forward(weights: RamWeights, episodes: &EpisodeBatch) -> (Tensor<2>, Tensor<2>) {
    let device = weights.location.weight.device();
    let RamOutput { hidden, gazes, backward } = match Target::of(&device) {
        #[cfg(feature = "wgpu")]
        Target::Gpu => gpu::forward(&weights, episodes),
        _ => cpu::forward(&weights, episodes),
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
