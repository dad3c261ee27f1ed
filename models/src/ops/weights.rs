//! The weights that kernels are given.

use burn::nn::Linear;
use burn::prelude::*;

use super::shapes::RamShape;

/// A layer's weight and bias, or their gradients.
#[derive(Clone)]
pub(crate) struct LinearParams {
    pub(crate) weight: Tensor<2>,
    pub(crate) bias: Tensor<1>,
}

impl LinearParams {
    pub(crate) fn of(layer: &Linear) -> Self {
        Self { weight: layer.weight.val(), bias: layer.bias.as_ref().expect("our layers have a bias").val() }
    }
}

/// The layers of a RAM that an episode runs through.
pub(crate) struct RamWeights {
    pub(crate) shape: RamShape,
    /// Patch, gaze, mix and core, which get their gradients from the episode kernel.
    pub(crate) layers: [LinearParams; 4],
    pub(crate) location: LinearParams,
    pub(crate) gaze_scale: f32,
    /// The weight of the last gaze in the next: 1 if the head gives shifts, else 0.
    pub(crate) gaze_carry: f32,
}

/// What a kernel makes of episodes, with a row for each step.
pub(crate) struct RamOutput {
    /// The hidden state after the step.
    pub(crate) hidden: Tensor<2>,
    /// Where the step looked.
    pub(crate) gazes: Tensor<2>,
    /// From the gradient of the hidden states to those of [`RamWeights::layers`].
    pub(crate) backward: Box<dyn FnOnce(Tensor<2>) -> [LinearParams; 4] + Send>,
}
