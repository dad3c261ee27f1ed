//! A retina that zooms and turns.

use burn::prelude::*;
use burn::tensor::ops::{GridSampleOptions, GridSamplePaddingMode};

use super::boxes::{BOX_DIM, BoxTensor};
use super::retina::{Pooling, Retina};
use crate::ops::indices;

/// A [`Retina`] laid over a box, so that the box always spans the same cells of its smallest square.
///
/// A cell pools bilinear samples, one in the smallest square and four times as many in each next one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AffineSensor {
    /// The squares.
    pub retina: Retina,
    /// The cells that a side of the box spans.
    pub span: f32,
    /// Whether the image's edge repeats outwards. Otherwise all is 0 there.
    pub extend: bool,
}

impl AffineSensor {
    /// A lens that sees 0 outside the image.
    pub fn new(retina: Retina, span: f32) -> Self {
        Self { retina, span, extend: false }
    }

    /// Looks at `images[picks[i]]` through `poses[i]`.
    ///
    /// # Shapes
    /// - images: `[count, channels, height, width]`
    /// - output: `[picks, scales × channels, patch, patch]`
    pub fn forward(&self, images: &Tensor<4>, picks: &[usize], poses: &BoxTensor) -> Tensor<4> {
        let ([_, channels, height, width], device) = (images.dims(), images.device());
        let (rows, patch) = (picks.len(), self.retina.patch);
        let images = images.clone().select(0, indices(picks.iter().copied(), &device));
        let [x, y, w, h, angle] =
            [0, 1, 2, 3, 4].map(|k| poses.0.clone().narrow(1, k, 1).reshape([rows, 1, 1, 1]));
        let mut options = GridSampleOptions::default();
        if self.extend {
            options.padding_mode = GridSamplePaddingMode::Border;
        }
        let square = |scale: usize| {
            let (block, side) = (1 << scale, patch << scale);
            let steps = (Tensor::<1, Int>::arange(0..side as i64, &device).float()
                + (0.5 - side as f32 / 2.0))
                / self.span;
            let across = steps.clone().reshape([1, 1, side, 1]) * w.clone();
            let down = steps.reshape([1, side, 1, 1]) * h.clone();
            let (sin, cos) = (angle.clone().sin(), angle.clone().cos());
            let grid = vec![
                (x.clone() + across.clone() * cos.clone() - down.clone() * sin.clone())
                    * (2.0 / width as f32),
                (y.clone() + across * sin + down * cos) * (2.0 / height as f32),
            ];
            let samples = images.clone().grid_sample_2d(Tensor::cat(grid, 3) - 1.0, options.clone());
            let blocks = samples.reshape([rows * channels * patch, block, patch, block]);
            let pooled = match self.retina.pooling {
                Pooling::Max => blocks.max_dim(3).max_dim(1),
                Pooling::Mean => blocks.mean_dim(3).mean_dim(1),
            };
            pooled.reshape([rows, channels, patch, patch])
        };
        Tensor::cat((0..self.retina.scales).map(square).collect(), 1)
    }

    /// [`forward`](Self::forward) for one image of the shape `[channels, height, width]` in host memory.
    pub fn view(&self, image: &[f32], shape: [usize; 3], pose: [f32; BOX_DIM]) -> Vec<f32> {
        let mut seen = vec![0.0; self.retina.outputs(shape[0])];
        crate::ops::cpu::affine_sensor::view(self, image, shape, pose, &mut seen);
        seen
    }
}
