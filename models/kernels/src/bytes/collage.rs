//! Draws scenes from square images that stay on the device.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::gpu::{ByteRows, byte};
use super::stamp::Stamp;
use crate::backend::from_gpu;
use crate::gpu::launch::{arg, empty, threads, units, upload};

/// The numbers of a [`Stamp`] on the device.
const FIELDS: usize = 12;

impl ByteRows {
    /// `[images, 1, canvas, canvas]`, where each image is the sum of equally many `stamps`, up to 255, times `scale`.
    ///
    /// # Panics
    /// If the rows are no square images, or a stamp names none of them.
    pub fn collage(&self, stamps: &[Stamp], images: usize, canvas: usize, scale: f32) -> BurnTensor<4> {
        let side = self.row_bytes.isqrt();
        assert_eq!(side * side, self.row_bytes, "the rows are square images");
        assert!(stamps.iter().all(|stamp| stamp.row < self.rows()), "the rows exist");
        let numbers = |&Stamp { row, crop, side, corner, warp: [x, y] }: &Stamp| -> [f32; FIELDS] {
            let [row, left, top, side] = [row, crop[0], crop[1], side].map(|number| number as f32);
            [row, side, left, top, corner[0] as f32, corner[1] as f32, x[0], x[1], x[2], y[0], y[1], y[2]]
        };
        let numbers = upload(&self.words, &Vec::from_iter(stamps.iter().flat_map(numbers)));
        let pixels = empty(&self.words, [images, 1, canvas, canvas]);
        paint::launch(
            &pixels.client,
            threads(images * canvas * canvas),
            units(),
            arg(&self.words),
            arg(&numbers),
            arg(&pixels),
            stamps.len() / images,
            self.stride(),
            side,
            canvas,
            scale,
        );
        from_gpu(pixels)
    }
}

#[cube(launch)]
fn paint(
    words: &[u32],
    stamps: &[f32],
    pixels: &mut [f32],
    per_image: usize,
    stride: usize,
    side: usize,
    canvas: usize,
    scale: f32,
) {
    let at = ABSOLUTE_POS;
    if at < pixels.len() {
        let last = f32::cast_from(side - 1);
        let centre = last / 2.0;
        let mut sum = 0.0f32;
        for index in 0..per_image {
            let stamp = (at / (canvas * canvas) * per_image + index) * FIELDS;
            let column = f32::cast_from(at % canvas) - stamps[stamp + 4];
            let row = f32::cast_from(at / canvas % canvas) - stamps[stamp + 5];
            if f32::min(column, row) >= 0.0 && f32::max(column, row) < stamps[stamp + 1] {
                let x = column + stamps[stamp + 2] - centre;
                let y = row + stamps[stamp + 3] - centre;
                let source_x = stamps[stamp + 6] * x + stamps[stamp + 7] * y + stamps[stamp + 8] + centre;
                let source_y = stamps[stamp + 9] * x + stamps[stamp + 10] * y + stamps[stamp + 11] + centre;
                let image = usize::cast_from(stamps[stamp]) * stride;
                let value = bilinear(
                    words,
                    image,
                    side,
                    f32::clamp(source_x, 0.0, last),
                    f32::clamp(source_y, 0.0, last),
                );
                sum += f32::floor(value + 0.5);
            }
        }
        pixels[at] = f32::min(sum, 255.0) * scale;
    }
}

/// The value at a point inside the image whose bytes start at `image`. Pixel centres are at whole numbers.
#[cube]
fn bilinear(words: &[u32], image: usize, side: usize, x: f32, y: f32) -> f32 {
    let left = usize::cast_from(x);
    let top = usize::cast_from(y);
    let right = usize::min(left + 1, side - 1);
    let above = image + top * side;
    let below = image + usize::min(top + 1, side - 1) * side;
    let across = x - f32::cast_from(left);
    let upper = lerp(byte(words, above + left), byte(words, above + right), across);
    let lower = lerp(byte(words, below + left), byte(words, below + right), across);
    lerp(upper, lower, y - f32::cast_from(top))
}

#[cube]
fn lerp(a: f32, b: f32, weight: f32) -> f32 {
    a + weight * (b - a)
}
