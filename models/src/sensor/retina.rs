//! The multi-scale retina.

use burn::prelude::*;
use serde::{Deserialize, Serialize};

/// How a large square shrinks to the size of the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// The brightest pixel of each block, which keeps a small object visible far out.
    Max,
    /// The mean of each block.
    Mean,
}

/// Crops squares that double in size around a gaze, and pools each to `patch × patch`.
///
/// A gaze `l` in `[-1, 1]` is centred on the pixel `c = ⌊size (l + 1) / 2 + ½⌋`. A square of side
/// `s` starts at `c − ⌊s / 2⌋`. Everything outside the image is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Retina {
    /// The side of the smallest square.
    pub patch: usize,
    /// The number of squares.
    pub scales: usize,
    /// How the larger squares shrink.
    pub pooling: Pooling,
}

impl Retina {
    /// The number of values that the retina gives for images with `channels` channels.
    pub fn outputs(&self, channels: usize) -> usize {
        self.scales * channels * self.patch * self.patch
    }

    /// Looks at `images[picks[i]]` from `gaze[i]`.
    ///
    /// # Shapes
    /// - images: `[count, channels, height, width]`
    /// - picks: `[batch]`
    /// - gaze: `[batch, 2]`, as x and y
    /// - output: `[batch, outputs]`, ordered by scale, channel, row and column
    pub fn forward(&self, images: Tensor<4>, picks: Tensor<1, Int>, gaze: Tensor<2>) -> Tensor<2> {
        let [count, channels, height, width] = images.dims();
        let ([batch], device, patch) = (picks.dims(), images.device(), self.patch);
        let pixels = images.reshape([count * channels * height * width]);
        let channel = Tensor::<1, Int>::arange(0..channels as i64, &device).reshape([1, channels, 1, 1]);
        let plane = (picks.reshape([batch, 1, 1, 1]) * channels as i32 + channel) * (height * width) as i32;

        let square = |scale: usize| {
            let (block, side) = (1 << scale, patch << scale);
            let (x, x_inside) = span(gaze.clone().narrow(1, 0, 1), side, width);
            let (y, y_inside) = span(gaze.clone().narrow(1, 1, 1), side, height);
            let (across, down) = ([batch, 1, 1, side], [batch, 1, side, 1]);
            let at = plane.clone() + y.reshape(down) * width as i32 + x.reshape(across);
            let crop = pixels.clone().select(0, at.flatten::<1>(0, 3)).reshape([batch, channels, side, side]);
            let crop = crop * y_inside.reshape(down) * x_inside.reshape(across);
            let blocks = crop.reshape([batch * channels * patch, block, patch, block]);
            let pooled = match self.pooling {
                Pooling::Max => blocks.max_dim(3).max_dim(1),
                Pooling::Mean => blocks.mean_dim(3).mean_dim(1),
            };
            pooled.reshape([batch, channels * patch * patch])
        };
        Tensor::cat((0..self.scales).map(square).collect(), 1)
    }

    /// [`forward`](Self::forward) for one image of the shape `[channels, height, width]` in host memory.
    pub fn view(&self, image: &[f32], shape: [usize; 3], gaze: [f32; 2]) -> Vec<f32> {
        let mut seen = vec![0.0; self.outputs(shape[0])];
        crate::ops::cpu::RetinaKernel::new(*self, shape).look(image, gaze, &mut seen);
        seen
    }
}

/// The coordinates that a square covers along one axis, and 1 where they are inside the image.
fn span(gaze: Tensor<2>, side: usize, size: usize) -> (Tensor<2, Int>, Tensor<2>) {
    let steps = Tensor::<1, Int>::arange(0..side as i64, &gaze.device()).reshape([1, side]);
    let centre = ((gaze + 1.0) * (size as f32 / 2.0) + 0.5).floor();
    let wanted = centre.int() + steps - (side / 2) as i32;
    let held = wanted.clone().clamp(0, size as i32 - 1);
    (held.clone(), held.equal(wanted).float())
}
