//! Digits on a canvas: in place, moved or amid clutter (Mnih et al. 2014).

use rand::RngExt;

use crate::mnist::Images;
use crate::stream::Stream;

/// The side of a piece of clutter.
const PIECE: usize = 8;

/// How a digit becomes a scene.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// The side of the canvas. The digit lies anywhere on it.
    pub canvas: usize,
    /// Pixels by which the digit may also stick out over each edge.
    pub shift: usize,
    /// The number of 8×8 crops of random digits that are added at random places.
    pub clutter: usize,
}

impl Layout {
    /// A canvas with nothing on it but the whole digit.
    pub fn new(canvas: usize) -> Self {
        Self { canvas, shift: 0, clutter: 0 }
    }

    /// Paints a scene of image `index` on black `pixels`. White is 1.
    ///
    /// # Panics
    /// If the canvas is smaller than the images.
    pub fn paint(&self, images: &Images, index: usize, rng: &mut Stream, pixels: &mut [f32]) {
        let side = images.side;
        let mut add = |from: &[u8], size: usize, overhang: usize, rng: &mut Stream| {
            let places = -(overhang as i32)..=(self.canvas - size + overhang) as i32;
            let corner = [(); 2].map(|()| rng.random_range(places.clone()));
            stamp(
                from.chunks(side).take(size).map(|row| &row[..size]),
                corner,
                pixels.chunks_mut(self.canvas),
            );
        };
        add(images.image(index), side, self.shift, rng);
        for _ in 0..self.clutter {
            let [x, y] = [(); 2].map(|()| rng.random_range(0..=side - PIECE));
            add(&images.image(rng.random_range(0..images.labels.len()))[y * side + x..], PIECE, 0, rng);
        }
    }
}

/// Adds `rows` with their top left corner at `[x, y]`, and clips at white.
fn stamp<'a>(
    rows: impl Iterator<Item = &'a [u8]>,
    [x, y]: [i32; 2],
    canvas: impl Iterator<Item = &'a mut [f32]>,
) {
    let cut = |offset: i32| offset.max(0) as usize;
    for (to, from) in canvas.skip(cut(y)).zip(rows.skip(cut(-y))) {
        for (value, &byte) in to.iter_mut().skip(cut(x)).zip(from.iter().skip(cut(-x))) {
            *value = (*value + f32::from(byte) * (1.0 / 255.0)).min(1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::{Purpose, stream};

    #[test]
    fn a_stamp_adds_clips_and_loses_what_leaves_the_canvas() {
        let mut canvas = [0.0, 0.0, 0.99, 0.0, 2.0 / 255.0, 0.0, 0.0, 0.0, 0.0];
        stamp([1, 2, 3, 4, 5, 6, 7, 8, 9].chunks(3), [1, -1], canvas.chunks_mut(3));
        assert_eq!(canvas.map(|value| (value * 255.0).round() as u8), [0, 4, 255, 0, 9, 8, 0, 0, 0]);
    }

    #[test]
    fn a_scene_holds_the_whole_digit_and_all_its_clutter() {
        let images = Images { side: 10, pixels: vec![1; 100], labels: vec![0] };
        let mut reached = [false; 13 * 13];
        for scene in 0..200 {
            let mut pixels = [0.0; 13 * 13];
            Layout { clutter: 3, ..Layout::new(13) }.paint(
                &images,
                0,
                &mut stream(0, Purpose::Test, scene),
                &mut pixels,
            );
            assert_eq!((pixels.iter().sum::<f32>() * 255.0).round(), 100.0 + 3.0 * 64.0);
            reached.iter_mut().zip(pixels).for_each(|(reached, pixel)| *reached |= pixel > 0.0);
        }
        assert!(reached.into_iter().all(|reached| reached));
    }
}
