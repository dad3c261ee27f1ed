//! Greyscale bitmaps of digits and shapes. As in MNIST, the object's box is the middle 20 of 28 pixels.
//!
//! In *box coordinates*, that box is `[-1, 1]²`.

use std::ops::Range;

use rand::RngExt;

use crate::data::Split;
use crate::data::mnist::{Images, Mnist};
use crate::geometry::Point;
use crate::rng::KeyedRng;

const BITMAP_SIDE: usize = 28;
const BOX_SIDE: f32 = 20.0;
/// The edge of a bitmap in box coordinates, 28 / 20.
const BITMAP_EXTENT: f32 = 1.4;
/// The side of a fragment, as a fraction of the box.
pub(super) const FRAGMENT_SCALE: f32 = 0.4;

/// Whether a point in box coordinates is inside a shape.
type Mask = fn(f32, f32) -> bool;

pub(super) const SHAPES: [(&str, Mask); 6] = [
    ("square", |_, _| true),
    ("frame", |x, y| x.abs().max(y.abs()) > 0.5),
    ("cross", |x, y| x.abs().min(y.abs()) < 0.3),
    ("triangle", |x, y| 2.0 * x.abs() < y + 1.0),
    ("ell", |x, y| x < -0.4 || y > 0.4),
    ("tee", |x, y| x.abs() < 0.3 || y < -0.4),
];

pub(super) struct GlyphSet {
    images: Images,
    /// The image indices of each [`Split`].
    splits: [Range<usize>; 3],
}

impl GlyphSet {
    /// The last twelfth of the training digits is for validation: 5,000 of MNIST's 60,000.
    pub(super) fn digits(mnist: Mnist) -> Self {
        let mut images = mnist.train;
        let test_start = images.labels.len();
        let validation_start = test_start - test_start.div_ceil(12);
        images.pixels.extend(mnist.test.pixels);
        images.labels.extend(mnist.test.labels);

        let train = 0..validation_start.max(1);
        let validation = validation_start..test_start;
        let test = test_start..images.labels.len();
        Self { images, splits: [train, validation, test] }
    }

    pub(super) fn shapes() -> Self {
        Self::from_masks(&SHAPES.map(|(_, mask)| mask))
    }

    pub(super) fn disc() -> Self {
        Self::from_masks(&[|x, y| x.hypot(y) < 1.0])
    }

    /// One class for each mask. Every split has them all.
    fn from_masks(masks: &[Mask]) -> Self {
        let centre = (BITMAP_SIDE - 1) as f32 / 2.0;
        let coordinates = || (0..BITMAP_SIDE).map(|index| (index as f32 - centre) / (BOX_SIDE / 2.0));
        let mut pixels = Vec::new();
        for mask in masks {
            for y in coordinates() {
                for x in coordinates() {
                    let is_in_box = x.abs().max(y.abs()) < 1.0;
                    pixels.push(if is_in_box && mask(x, y) { 255 } else { 0 });
                }
            }
        }
        let images = Images { side: BITMAP_SIDE, pixels, labels: (0..masks.len() as u8).collect() };
        Self { images, splits: std::array::from_fn(|_| 0..masks.len()) }
    }

    /// A random glyph of `split`, and its class.
    pub(super) fn sample(&self, split: Split, rng: &mut KeyedRng) -> (Glyph<'_>, usize) {
        let index = rng.random_range(self.splits[split as usize].clone());
        let side = self.images.side;
        let glyph = Glyph {
            pixels: self.images.image(index),
            side,
            centre: [(side - 1) as f32 / 2.0; 2],
            half_size: side as f32 / (2.0 * BITMAP_EXTENT),
            extent: BITMAP_EXTENT,
        };
        (glyph, self.images.labels[index].into())
    }
}

/// A square bitmap, and a box within it.
pub(super) struct Glyph<'a> {
    /// `[side, side]`.
    pixels: &'a [u8],
    side: usize,
    /// The centre of the box, in the bitmap's pixels.
    centre: Point,
    /// Half the side of the box, likewise.
    half_size: f32,
    /// How far from the centre the glyph is drawn, in box coordinates.
    pub(super) extent: f32,
}

impl Glyph<'_> {
    /// A random crop from within the box.
    pub(super) fn random_fragment(self, rng: &mut KeyedRng) -> Self {
        let max_offset = (1.0 - FRAGMENT_SCALE) * self.half_size;
        let centre = self.centre.map(|centre| centre + max_offset * rng.random_range(-1.0..1.0));
        Self { centre, half_size: FRAGMENT_SCALE * self.half_size, extent: 1.0, ..self }
    }

    /// The bilinear sample at a point in box coordinates, from 0 to 1. `None` outside the glyph.
    pub(super) fn alpha(&self, point: Point) -> Option<f32> {
        let x = self.centre[0] + self.half_size * point[0];
        let y = self.centre[1] + self.half_size * point[1];
        let bitmap = 0.0..(self.side - 1) as f32;
        let is_within_extent = point[0].abs().max(point[1].abs()) <= self.extent;
        if !(is_within_extent && bitmap.contains(&x) && bitmap.contains(&y)) {
            return None;
        }
        let column = x as u32;
        let row = y as u32;
        let sample_row = |row: u32| {
            let index = row as usize * self.side + column as usize;
            let left = f32::from(self.pixels[index]);
            let right = f32::from(self.pixels[index + 1]);
            left + (x - column as f32) * (right - left)
        };
        let upper = sample_row(row);
        let lower = sample_row(row + 1);
        Some((upper + (y - row as f32) * (lower - upper)) / 255.0)
    }
}
