//! A retina that zooms and rotates.

use burn::prelude::*;
use burn::tensor::ops::{GridSampleOptions, GridSamplePaddingMode};

use super::boxes::{BOX_DIM, BoxTensor};
use super::retina::Retina;
use crate::ops::cpu::AffineKernel;
use crate::ops::{Kernels, Target, indices};

/// A [`Retina`] laid over a rotated box, so that the box always spans the same cells of its smallest square.
/// It samples an affine grid, as a spatial transformer does (Jaderberg et al. 2015).
///
/// A cell pools bilinear samples, one in the smallest square and four times as many in each next one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AffineSensor {
    /// The squares.
    pub retina: Retina,
    /// The cells that a side of the box spans.
    pub span: f32,
    /// Whether the image is padded with its border. Otherwise it is padded with 0.
    pub extend: bool,
}

impl AffineSensor {
    /// A sensor that sees 0 outside the image.
    pub fn new(retina: Retina, span: f32) -> Self {
        Self { retina, span, extend: false }
    }

    /// Crops `images[image_indices[i]]` around `boxes[i]`, in Burn's operations.
    ///
    /// # Shapes
    /// - images: `[count, C, H, W]`
    /// - output: `[B, scales × C, P, P]`
    pub fn forward(&self, images: &Tensor<4>, image_indices: &[usize], boxes: &BoxTensor) -> Tensor<4> {
        let [_, _, height, width] = images.dims();
        let device = images.device();
        let images = images.clone().select(0, indices(image_indices.iter().copied(), &device));
        let [x, y, w, h, angle] = [0, 1, 2, 3, 4]
            .map(|column| boxes.0.clone().narrow(1, column, 1).reshape([image_indices.len(), 1, 1, 1]));
        let mut options = GridSampleOptions::default();
        if self.extend {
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
    pub fn view(&self, image: &[f32], shape: [usize; 3], bbox: [f32; BOX_DIM]) -> Vec<f32> {
        let mut patches = vec![0.0; self.retina.outputs(shape[0])];
        self.cpu_kernel().crop(image, shape, bbox, &mut patches);
        patches
    }

    /// [`forward`](Self::forward) on the chosen kernels.
    pub(crate) fn crop(
        &self,
        kernels: Kernels,
        images: &Tensor<4>,
        image_indices: &[usize],
        boxes: &BoxTensor,
    ) -> Tensor<4> {
        match kernels.target(&images.device()) {
            Target::Plain => self.forward(images, image_indices, boxes),
            Target::Cpu => self.cpu_kernel().crop_batch(images, image_indices, boxes.values()),
            #[cfg(feature = "wgpu")]
            Target::Gpu => crate::ops::gpu::crops(
                self.retina.shape(),
                self.span,
                self.extend,
                images,
                image_indices,
                boxes.0.clone(),
            ),
        }
    }

    fn cpu_kernel(&self) -> AffineKernel {
        AffineKernel { retina: self.retina.shape(), span: self.span, border_padding: self.extend }
    }
}
