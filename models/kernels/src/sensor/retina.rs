//! The multi-scale retina.

use burn::prelude::*;

use super::cpu::retina::{RetinaKernel, glimpses};
use crate::choice::Target;
use crate::shapes::{Pooling, Retina};
use crate::transfer::indices;

impl Retina {
    /// Looks at `images[image_indices[i]]` from `gaze[i]`, in Burn's operations.
    ///
    /// # Shapes
    /// - images: `[count, C, H, W]`
    /// - image_indices: `[B]`
    /// - gaze: `[B, 2]`, as x and y
    /// - output: `[B, outputs]`, ordered by scale, channel, row and column
    pub fn forward(&self, images: Tensor<4>, image_indices: Tensor<1, Int>, gaze: Tensor<2>) -> Tensor<2> {
        let [count, channels, height, width] = images.dims();
        let [batch] = image_indices.dims();
        let channel = Tensor::<1, Int>::arange(0..channels as i64, &images.device());
        let plane =
            image_indices.reshape([batch, 1, 1, 1]) * channels as i32 + channel.reshape([1, channels, 1, 1]);
        let plane_start = plane * (height * width) as i32; // [B, C, 1, 1]
        let pixels = images.reshape([count * channels * height * width]);

        let patch_at = |scale: usize| {
            let side = self.patch << scale;
            let (x, x_inside) = crop_coordinates(gaze.clone().narrow(1, 0, 1), side, width);
            let (y, y_inside) = crop_coordinates(gaze.clone().narrow(1, 1, 1), side, height);
            let row = [batch, 1, 1, side];
            let column = [batch, 1, side, 1];
            let offsets = plane_start.clone() + y.reshape(column) * width as i32 + x.reshape(row);
            let crop = pixels.clone().select(0, offsets.flatten::<1>(0, 3));
            let crop = crop.reshape([batch, channels, side, side])
                * y_inside.reshape(column)
                * x_inside.reshape(row);
            self.pool(crop).flatten(1, 3)
        };
        Tensor::cat((0..self.scales).map(patch_at).collect(), 1)
    }

    /// [`forward`](Self::forward) for one image of the shape `[C, H, W]` in host memory.
    pub fn view(&self, image: &[f32], shape: [usize; 3], gaze: [f32; 2]) -> Vec<f32> {
        let mut patches = vec![0.0; self.outputs(shape[0])];
        RetinaKernel::new(*self, shape).glimpse(image, gaze, &mut patches);
        patches
    }

    /// [`forward`](Self::forward) with one gaze for each image, on the chosen kernels.
    pub fn glimpse(&self, images: &Tensor<4>, gaze: &Tensor<2>) -> Tensor<2> {
        let device = images.device();
        match Target::of(&device) {
            Target::Plain => {
                self.forward(images.clone(), indices(0..images.dims()[0], &device), gaze.clone())
            }
            Target::Cpu => glimpses(*self, images, gaze),
            #[cfg(feature = "wgpu")]
            Target::Gpu => super::gpu::retina::glimpses(*self, images, gaze),
        }
    }

    /// `[B, C, side, side]` to `[B, C, P, P]`.
    pub(super) fn pool(&self, crops: Tensor<4>) -> Tensor<4> {
        let [batch, channels, side, _] = crops.dims();
        let block = side / self.patch;
        let blocks = crops.reshape([batch * channels * self.patch, block, self.patch, block]);
        let pooled = match self.pooling {
            Pooling::Max => blocks.max_dim(3).max_dim(1),
            Pooling::Mean => blocks.mean_dim(3).mean_dim(1),
        };
        pooled.reshape([batch, channels, self.patch, self.patch])
    }

    /// Its output as the input of a convolution, with the scales as channels: `[scales × C, P, P]`.
    pub fn output_shape(&self, channels: usize) -> [usize; 3] {
        [self.scales * channels, self.patch, self.patch]
    }
}

/// The coordinates that a crop covers along one axis, and 1 where they are inside the image: `[B, side]`.
fn crop_coordinates(gaze: Tensor<2>, side: usize, size: usize) -> (Tensor<2, Int>, Tensor<2>) {
    let steps = Tensor::<1, Int>::arange(0..side as i64, &gaze.device()).reshape([1, side]);
    let centre = ((gaze + 1.0) * (size as f32 / 2.0) + 0.5).floor();
    let coordinates = centre.int() + steps - (side / 2) as i32;
    let clamped = coordinates.clone().clamp(0, size as i32 - 1);
    (clamped.clone(), clamped.equal(coordinates).float())
}
