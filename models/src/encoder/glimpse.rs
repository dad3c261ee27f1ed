//! The glimpse network: what was seen, and where.

use burn::nn::Linear;
use burn::prelude::*;

use crate::ops;

/// Joins the retina's output with the gaze that it was taken from (Mnih et al. 2014, figure 1B).
#[derive(Module, Debug)]
pub struct GlimpseNet {
    pub(crate) patch: Linear,
    pub(crate) gaze: Linear,
    pub(crate) mix: Linear,
}

impl GlimpseNet {
    /// # Shapes
    /// - patches: `[B, retina outputs]`
    /// - gaze: `[B, 2]`
    /// - output: `[B, glimpse units]`
    pub fn forward(&self, patches: Tensor<2>, gaze: Tensor<2>) -> Tensor<2> {
        let what = ops::linear_relu(&self.patch, patches);
        let r#where = ops::linear_relu(&self.gaze, gaze);
        ops::linear_joined(&self.mix, vec![what, r#where], true)
    }
}
