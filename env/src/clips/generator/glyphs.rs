//! White drawings in MNIST's layout: the middle 20 of 28 pixels are the object's box.

use std::ops::Range;

use rand::RngExt;

use crate::data::Split;
use crate::data::mnist::{Images, Mnist};
use crate::geometry::Point;
use crate::rng::KeyedRng;

const SIDE: usize = 28;
/// The side of a piece of clutter, as a share of the box.
pub(super) const PIECE: f32 = 0.4;

/// Whether a point of the box `[-1, 1]²` is inside.
type Outline = fn(f32, f32) -> bool;

pub(super) const SHAPES: [(&str, Outline); 6] = [
    ("square", |_, _| true),
    ("frame", |x, y| x.abs().max(y.abs()) > 0.5),
    ("cross", |x, y| x.abs().min(y.abs()) < 0.3),
    ("triangle", |x, y| 2.0 * x.abs() < y + 1.0),
    ("ell", |x, y| x < -0.4 || y > 0.4),
    ("tee", |x, y| x.abs() < 0.3 || y < -0.4),
];

pub(super) struct Glyphs {
    images: Images,
    splits: [Range<usize>; 3],
}

impl Glyphs {
    /// The last twelfth of the training digits is for validation.
    pub(super) fn digits(Mnist { train: mut images, test }: Mnist) -> Self {
        let end = images.labels.len();
        let cut = end - end.div_ceil(12);
        images.pixels.extend(test.pixels);
        images.labels.extend(test.labels);
        Self { splits: [0..cut.max(1), cut..end, end..images.labels.len()], images }
    }

    pub(super) fn shapes() -> Self {
        Self::drawn(&SHAPES.map(|(_, outline)| outline))
    }

    pub(super) fn disc() -> Self {
        Self::drawn(&[|x, y| x.hypot(y) < 1.0])
    }

    fn drawn(outlines: &[Outline]) -> Self {
        let pixel = |outline: Outline, at: usize| {
            let [x, y] = [at % SIDE, at / SIDE].map(|index| (index as f32 - 13.5) / 10.0);
            255 * u8::from(x.abs().max(y.abs()) < 1.0 && outline(x, y))
        };
        let pixels = outlines.iter().flat_map(|&outline| (0..SIDE * SIDE).map(move |at| pixel(outline, at)));
        let images =
            Images { side: SIDE, pixels: pixels.collect(), labels: (0..outlines.len() as u8).collect() };
        Self { images, splits: std::array::from_fn(|_| 0..outlines.len()) }
    }

    /// A drawing and its class.
    pub(super) fn pick(&self, split: Split, rng: &mut KeyedRng) -> (Glyph<'_>, usize) {
        let (index, side) = (rng.random_range(self.splits[split as usize].clone()), self.images.side);
        let (pixels, middle) = (self.images.image(index), (side - 1) as f32 / 2.0);
        let glyph = Glyph { pixels, side, centre: [middle; 2], radius: side as f32 / 2.8, reach: 1.4 };
        (glyph, self.images.labels[index].into())
    }
}

pub(super) struct Glyph<'a> {
    pixels: &'a [u8],
    side: usize,
    /// The box within the drawing.
    centre: Point,
    radius: f32,
    /// How far ink may lie from the middle, where the box ends at 1.
    pub(super) reach: f32,
}

impl Glyph<'_> {
    /// A random crop from within the box.
    pub(super) fn piece(self, rng: &mut KeyedRng) -> Self {
        let centre =
            self.centre.map(|middle| middle + (1.0 - PIECE) * self.radius * rng.random_range(-1.0..1.0));
        Self { centre, radius: PIECE * self.radius, reach: 1.0, ..self }
    }

    /// From 0 to 1, bilinearly.
    pub(super) fn ink(&self, point: Point) -> Option<f32> {
        let (x, y) = (self.centre[0] + self.radius * point[0], self.centre[1] + self.radius * point[1]);
        let inside = 0.0..(self.side - 1) as f32;
        (point[0].abs().max(point[1].abs()) <= self.reach && inside.contains(&x) && inside.contains(&y)).then(
            || {
                let (left, top) = (x as u32, y as u32);
                let along = |row: u32| {
                    let pair = &self.pixels[row as usize * self.side + left as usize..];
                    f32::from(pair[0]) + (x - left as f32) * (f32::from(pair[1]) - f32::from(pair[0]))
                };
                (along(top) + (y - top as f32) * (along(top + 1) - along(top))) / 255.0
            },
        )
    }
}
