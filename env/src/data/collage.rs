//! Images that are pasted together from a fixed set of small ones, which a GPU can then keep.

use super::augment::Affine;
use crate::rng::KeyedRng;

/// A data set whose greyscale images are sums of equally many [`Patch`]es, which saturate at white.
pub trait Collage {
    /// The side of the square sources of the training images, and their bytes as `[sources, side, side]`.
    fn sources(&self) -> (usize, &[u8]);

    /// The patches and the label of the training sample that [`get`](super::Dataset::get) would draw with this `rng`.
    fn arrange(&self, index: usize, rng: &mut KeyedRng) -> (Vec<Patch>, Vec<usize>);
}

/// A square that is cut from a warped source, and added to a canvas.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// The index of the source.
    pub source: usize,
    /// The left and the top of the square in the warped source.
    pub crop: [usize; 2],
    /// The side of the square.
    pub side: usize,
    /// The left and the top of the square on the canvas. They are negative where it sticks out.
    pub corner: [i32; 2],
    /// From the warped source's coordinates to the source's, both in pixels from the centre.
    pub warp: [[f32; 3]; 2],
}

impl Patch {
    /// The whole of an unwarped source.
    pub(super) fn whole(source: usize, side: usize, corner: [i32; 2]) -> Self {
        Self { source, crop: [0; 2], side, corner, warp: Affine::IDENTITY.0 }
    }

    /// Adds it to a square `canvas`, given its `source`. What falls outside is dropped.
    pub(super) fn paste(&self, source: &[u8], canvas: &mut [u8]) {
        let side = source.len().isqrt();
        let mut warped = std::borrow::Cow::Borrowed(source);
        if Affine(self.warp) != Affine::IDENTITY {
            let output = warped.to_mut();
            Affine(self.warp).warp(source, side, side, |pixel, value| output[pixel] = (value + 0.5) as u8);
        }
        let [canvas_x, canvas_y] = self.corner.map(|offset| offset.max(0) as usize);
        let [hidden_x, hidden_y] = self.corner.map(|offset| (-offset).max(0) as usize);
        let rows = warped.chunks(side).skip(self.crop[1]).take(self.side).skip(hidden_y);
        for (canvas_row, row) in canvas.chunks_mut(canvas.len().isqrt()).skip(canvas_y).zip(rows) {
            let bytes = row[self.crop[0]..][..self.side].iter().skip(hidden_x);
            for (pixel, &byte) in canvas_row.iter_mut().skip(canvas_x).zip(bytes) {
                *pixel = pixel.saturating_add(byte);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_adds_saturates_and_is_clipped_to_the_canvas() {
        let mut canvas = [0, 0, 252, 0, 2, 0, 0, 0, 0];
        Patch::whole(0, 3, [1, -1]).paste(&[1, 2, 3, 4, 5, 6, 7, 8, 9], &mut canvas);
        assert_eq!(canvas, [0, 4, 255, 0, 9, 8, 0, 0, 0]);
    }
}
