//! The glimpse network: what was seen, and where.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;

/// Joins the retina's output with the gaze that it was taken from.
#[derive(Module, Debug)]
pub struct GlimpseNet {
    pub(crate) patch: Linear,
    pub(crate) gaze: Linear,
    pub(crate) mix: Linear,
}

impl GlimpseNet {
    /// # Shapes
    /// - seen: `[batch, retina outputs]`
    /// - gaze: `[batch, 2]`
    /// - output: `[batch, glimpse units]`
    pub fn forward(&self, seen: Tensor<2>, gaze: Tensor<2>) -> Tensor<2> {
        let joined = Tensor::cat(vec![self.patch.forward(seen), self.gaze.forward(gaze)], 1);
        relu(self.mix.forward(relu(joined)))
    }
}
