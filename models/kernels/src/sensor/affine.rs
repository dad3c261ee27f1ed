//! A retina that zooms and rotates.

use burn::prelude::*;
use burn::tensor::ops::{GridSampleOptions, GridSamplePaddingMode};

use crate::choice::Target;
use crate::shapes::AffineSensor;
use crate::transfer::{indices, values};

impl AffineSensor {
    /// Crops `images[image_indices[i]]` around `boxes[i]`.
    ///
    /// # Shapes
    /// - images: `[count, C, H, W]`
    /// - boxes: `[B, 5]`, as the centre's x and y, the width, the height and the angle
    /// - output: `[B, scales × C, P, P]`
    pub fn forward(&self, images: &Tensor<4>, image_indices: &[usize], boxes: Tensor<2>) -> Tensor<4> {
        match Target::of(&images.device()) {
            Target::Plain => self.reference(images, image_indices, boxes),
            Target::Cpu => self.crop_batch(images, image_indices, values(boxes).as_chunks().0),
            #[cfg(feature = "wgpu")]
            Target::Gpu => super::gpu::affine::crops(*self, images, image_indices, boxes),
        }
    }

    fn reference(&self, images: &Tensor<4>, image_indices: &[usize], boxes: Tensor<2>) -> Tensor<4> {
        let [_, _, height, width] = images.dims();
        let device = images.device();
        let images = images.clone().select(0, indices(image_indices.iter().copied(), &device));
        let [x, y, w, h, angle] = [0, 1, 2, 3, 4]
            .map(|column| boxes.clone().narrow(1, column, 1).reshape([image_indices.len(), 1, 1, 1]));
        let mut options = GridSampleOptions::default();
        if self.border_padding {
            options.padding_mode = GridSamplePaddingMode::Border;
        }
        let patch_at = |scale: usize| {
            let side = self.retina.patch << scale;
            let cells = Tensor::<1, Int>::arange(0..side as i64, &device).float() + (0.5 - side as f32 / 2.0);
            let offsets = cells / self.span; // in sides of the box, from its centre
            let u = offsets.clone().reshape([1, 1, side, 1]) * w.clone();
            let v = offsets.reshape([1, side, 1, 1]) * h.clone();
            let sin = angle.clone().sin();
            let cos = angle.clone().cos();
            let grid_x = x.clone() + u.clone() * cos.clone() - v.clone() * sin.clone();
            let grid_y = y.clone() + u * sin + v * cos;
            let grid = vec![grid_x * (2.0 / width as f32), grid_y * (2.0 / height as f32)];
            let grid = Tensor::cat(grid, 3) - 1.0; // [B, side, side, 2]
            self.retina.pool(images.clone().grid_sample_2d(grid, options.clone()))
        };
        Tensor::cat((0..self.retina.scales).map(patch_at).collect(), 1)
    }

    /// [`forward`](Self::forward) for one image of the shape `[C, H, W]` in host memory.
    pub fn view(&self, image: &[f32], shape: [usize; 3], bbox: [f32; 5]) -> Vec<f32> {
        let mut patches = vec![0.0; self.retina.outputs(shape[0])];
        self.crop(image, shape, bbox, &mut patches);
        patches
    }
}
