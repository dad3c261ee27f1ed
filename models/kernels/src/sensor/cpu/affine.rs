//! The affine sensor, for images in host memory.

use burn::prelude::*;
use rayon::prelude::*;

use crate::backend::HostTensor;
use crate::cpu::simd::vectorised;
use crate::shapes::{AffineSensor, Pooling, Retina};
use crate::transfer::upload;

/// A box's centre, width, height and angle.
type RotatedBox = [f32; 5];

impl AffineSensor {
    /// `[count, C, H, W]` to `[B, scales × C, P, P]`.
    pub(crate) fn crop_batch(
        &self,
        images: &Tensor<4>,
        image_indices: &[usize],
        boxes: &[RotatedBox],
    ) -> Tensor<4> {
        let [_, shape @ ..] = images.dims();
        let Retina { patch, scales, .. } = self.retina;
        let pixels = HostTensor::new(images.clone());
        let image_size = shape.iter().product();
        let outputs = self.retina.outputs(shape[0]);
        let mut crops = vec![0.0; image_indices.len() * outputs];
        (crops.par_chunks_mut(outputs), image_indices, boxes).into_par_iter().for_each(
            |(crop, index, &bbox)| {
                self.crop(&pixels[index * image_size..][..image_size], shape, bbox, crop);
            },
        );
        upload(crops, [image_indices.len(), scales * shape[0], patch, patch], &images.device())
    }

    /// Fills `output`, which must be 0, from one `[C, H, W]` image.
    pub(crate) fn crop(&self, image: &[f32], shape: [usize; 3], bbox: RotatedBox, output: &mut [f32]) {
        let [channels, height, width] = shape;
        let [x, y, w, h, angle] = bbox;
        let (sin, cos) = angle.sin_cos();
        let patch = self.retina.patch;
        let step_u = w / self.span;
        let step_v = h / self.span;
        for (scale, patches) in output.chunks_mut(channels * patch * patch).enumerate() {
            let block = 1 << scale;
            let side = patch << scale;
            let middle = (side - 1) as f32 / 2.0;
            let mut columns = Taps::new(side);
            let mut rows = Taps::new(side);
            let mut samples = vec![0.0; side];
            vectorised!(for line in 0..side {
                let u = -middle * step_u;
                let v = (line as f32 - middle) * step_v;
                // From the centres of pixels to their indices is half a pixel back.
                columns.fill(x - 0.5 + cos * u - sin * v, cos * step_u, width, self.border_padding);
                rows.fill(y - 0.5 + sin * u + cos * v, sin * step_u, height, self.border_padding);
                for (plane, cells) in image.chunks(height * width).zip(patches.chunks_mut(patch * patch)) {
                    bilinear(plane, width, &columns, &rows, &mut samples);
                    let cells = &mut cells[line / block * patch..][..patch];
                    pool_line(self.retina.pooling, &samples, block, line % block == 0, cells);
                }
            });
        }
    }
}

/// Pools one line of samples into the cells that cover it, `block` samples to a cell.
#[inline(always)]
fn pool_line(pooling: Pooling, samples: &[f32], block: usize, first_line: bool, cells: &mut [f32]) {
    if block == 1 {
        return cells.copy_from_slice(samples);
    }
    for (cell, samples) in cells.iter_mut().zip(samples.chunks(block)) {
        *cell = match pooling {
            Pooling::Max => samples.iter().fold(if first_line { f32::MIN } else { *cell }, |a, &b| a.max(b)),
            Pooling::Mean => *cell + samples.iter().sum::<f32>() / (block * block) as f32,
        };
    }
}

/// For each sample of a line, its two pixels along one axis and their weights.
struct Taps(Vec<([u32; 2], [f32; 2])>);

impl Taps {
    fn new(count: usize) -> Self {
        Self(vec![Default::default(); count])
    }

    #[inline(always)]
    fn fill(&mut self, start: f32, step: f32, size: usize, border_padding: bool) {
        let last = size as i32 - 1;
        for (tap, index) in self.0.iter_mut().zip(0_i32..) {
            let position = (start + step * index as f32).clamp(-1.0, size as f32);
            let low = position.floor() as i32;
            let fraction = position - position.floor();
            let weight = |pixel: i32, weight: f32| {
                if border_padding || (0..=last).contains(&pixel) { weight } else { 0.0 }
            };
            let clamp = |pixel: i32| pixel.max(0).min(last) as u32;
            *tap = ([clamp(low), clamp(low + 1)], [weight(low, 1.0 - fraction), weight(low + 1, fraction)]);
        }
    }
}

#[inline(always)]
fn bilinear(plane: &[f32], width: usize, columns: &Taps, rows: &Taps, samples: &mut [f32]) {
    for ((sample, (xs, x_weights)), (ys, y_weights)) in samples.iter_mut().zip(&columns.0).zip(&rows.0) {
        let pixel = |y: usize, x: usize| x_weights[x] * plane[ys[y] as usize * width + xs[x] as usize];
        *sample = y_weights[0] * (pixel(0, 0) + pixel(0, 1)) + y_weights[1] * (pixel(1, 0) + pixel(1, 1));
    }
}
