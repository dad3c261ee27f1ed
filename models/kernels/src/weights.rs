//! The weights that kernels are given.

use burn::nn::Linear;
use burn::prelude::*;

use crate::shapes::RamShape;

/// A layer's weight and bias, or their gradients.
#[derive(Clone)]
pub struct LinearParams {
    /// `[inputs, outputs]`.
    pub weight: Tensor<2>,
    /// `[outputs]`.
    pub bias: Tensor<1>,
}

impl LinearParams {
    /// The tensors of a layer that has a bias.
    pub fn of(layer: &Linear) -> Self {
        Self { weight: layer.weight.val(), bias: layer.bias.as_ref().expect("our layers have a bias").val() }
    }
}

/// The layers of a RAM that an episode runs through.
pub struct RamWeights {
    /// The layers' widths.
    pub shape: RamShape,
    /// Patch, gaze, mix and core, which get their gradients from the episode kernel.
    pub layers: [LinearParams; 4],
    /// The head that gives the next gaze.
    pub location: LinearParams,
    /// The factor on that head's output.
    pub gaze_scale: f32,
    /// The weight of the last gaze in the next: 1 if the head gives shifts, else 0.
    pub gaze_carry: f32,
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
