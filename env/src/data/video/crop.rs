//! A downsampled region of a frame, as a network's input.

use image::RgbImage;

use crate::geometry::{FrameShape, Point, RotatedBox};

/// The weights of red, green and blue in greyscale (ITU-R BT.601, rounded).
const LUMA_WEIGHTS: [f32; 3] = [0.3, 0.59, 0.11];

/// A rescaled region of a frame, which maps boxes between its own pixels and the frame's.
#[derive(Clone, Debug)]
pub struct Crop {
    /// `[C, H, W]`, from 0 to 1.
    pub pixels: Vec<f32>,
    /// The shape of `pixels`.
    pub shape: FrameShape,
    /// The top left corner, in the frame's pixels.
    origin: Point,
    /// The crop's pixels per pixel of the frame.
    pub(super) scale: f32,
}

impl Crop {
    /// Averages blocks of `factor × factor` pixels, from the corner `[left, top]` on, until `shape` is full.
    pub(super) fn average_pool(
        image: &RgbImage,
        [left, top]: [usize; 2],
        shape: FrameShape,
        factor: usize,
    ) -> Self {
        let FrameShape { channels, height, width } = shape;
        let colour_weights = if channels == 1 { LUMA_WEIGHTS } else { [1.0; 3] };
        let max_block_sum = 255.0 * (factor as f32).powi(2);
        let weights = colour_weights.map(|weight| weight / max_block_sum);

        let mut pixels = vec![0.0; shape.values()];
        let mut image_rows = image.chunks(3 * image.width() as usize).skip(top);
        // The sums over one row of blocks, as `[width, factor, 3]`.
        let mut column_sums = vec![0_i32; width * factor * 3];
        for y in 0..height {
            column_sums.fill(0);
            for image_row in image_rows.by_ref().take(factor) {
                for (sum, &byte) in column_sums.iter_mut().zip(&image_row[3 * left..]) {
                    *sum += i32::from(byte);
                }
            }
            for (colour, weight) in weights.into_iter().enumerate() {
                // In greyscale, all colours add to channel 0.
                let channel = colour % channels;
                let row = &mut pixels[(channel * height + y) * width..][..width];
                for column in 0..factor {
                    for (pixel, block) in row.iter_mut().zip(column_sums.chunks_exact(3 * factor)) {
                        *pixel += weight * block[3 * column + colour] as f32;
                    }
                }
            }
        }
        Self { pixels, shape, origin: [left as f32, top as f32], scale: 1.0 / factor as f32 }
    }

    /// Converts a box from the frame's pixels to the crop's.
    pub fn box_in_crop(&self, in_frame: RotatedBox) -> RotatedBox {
        in_frame.transformed(self.origin, self.scale)
    }

    /// Converts a box from the crop's pixels to the frame's.
    pub fn box_in_frame(&self, in_crop: RotatedBox) -> RotatedBox {
        let frame_origin = self.origin.map(|coordinate| -coordinate * self.scale);
        in_crop.transformed(frame_origin, 1.0 / self.scale)
    }
}
