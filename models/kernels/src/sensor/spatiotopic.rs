//! Glimpses in the coordinates of the image, and not of the gaze.
//!
//! In a retinotopic glimpse, a shift of the gaze moves every pixel to another input, so a network must learn
//! each scene anew for each gaze. In a spatiotopic one, a pixel stays at its input for as long as it is in view.

use crate::shapes::{Pooling, Retina};

impl Retina {
    /// The top left pixel of each square, once it lies on the grid of its own cells and, if it fits, in the image.
    pub fn aligned_corners(&self, [_, height, width]: [usize; 3], gaze: [f32; 2]) -> Vec<[usize; 2]> {
        let start = |gaze: f32, size: usize, block: usize| {
            let centre = (gaze + 1.0) * size as f32 / 2.0;
            let first_cell = (centre / block as f32 - self.patch as f32 / 2.0 + 0.5) as usize;
            first_cell.min(size.div_ceil(block).saturating_sub(self.patch)) * block
        };
        (0..self.scales)
            .map(|scale| [start(gaze[0], width, 1 << scale), start(gaze[1], height, 1 << scale)])
            .collect()
    }

    /// [`view`](Self::view) from the [aligned corners](Self::aligned_corners). Cell `n` of the image's grid lies
    /// at `n mod patch` along each axis, as in a clipmap (Tanner et al. 1998).
    pub fn spatiotopic_view(&self, image: &[f32], shape: [usize; 3], gaze: [f32; 2]) -> Vec<f32> {
        let [channels, height, width] = shape;
        let patch = self.patch;
        let mut patches = vec![0.0; self.outputs(channels)];
        let mut outputs = patches.chunks_mut(patch * patch);
        for (scale, [left, top]) in self.aligned_corners(shape, gaze).into_iter().enumerate() {
            let block = 1 << scale;
            let cells = |start: usize, size: usize| {
                let starts = (start..size).step_by(block).take(patch);
                Vec::from_iter(starts.map(|from| (from / block % patch, from..size.min(from + block))))
            };
            let (columns, rows) = (cells(left, width), cells(top, height));
            for (plane, output) in image.chunks(height * width).zip(outputs.by_ref()) {
                for (row, ys) in &rows {
                    for (column, xs) in &columns {
                        let pixels = ys.clone().flat_map(|y| &plane[y * width..][xs.clone()]).copied();
                        output[row * patch + column] = match self.pooling {
                            Pooling::Max => pixels.fold(f32::MIN, f32::max),
                            Pooling::Mean => pixels.sum::<f32>() / (ys.len() * xs.len()) as f32,
                        };
                    }
                }
            }
        }
        patches
    }
}
