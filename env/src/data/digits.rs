//! Digits on a canvas: in place, moved, amid clutter or in twos (Mnih et al. 2014; Ba et al. 2014).

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::augment::{Augment, Warp};
use super::dataset::{Dataset, Split};
use super::labels::LabelSpace;
use super::mnist::{Images, Mnist};
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

/// The side of a piece of clutter.
const PIECE: usize = 8;

/// The digits of a scene, and what is asked about them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DigitTask {
    /// One digit.
    #[default]
    Single,
    /// Two digits, to be named in any order.
    Pair,
    /// Two digits, to be added.
    Sum,
}

impl DigitTask {
    /// What a model must answer.
    pub fn question(self) -> LabelSpace {
        match self {
            Self::Single => LabelSpace::digit(),
            Self::Pair => LabelSpace::Pair,
            Self::Sum => LabelSpace::Sum,
        }
    }
}

/// How digits become a scene.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DigitConfig {
    /// The side of the canvas. A digit lies anywhere on it.
    pub canvas: usize,
    /// The number of 8×8 crops of random digits that are added at random places.
    pub clutter: usize,
    /// One digit, or two that do not overlap.
    pub puzzle: DigitTask,
    /// How training digits vary. A shift lets them stick out over the canvas's edges.
    pub augment: Augment,
}

impl DigitConfig {
    /// A canvas with nothing on it but one whole digit.
    pub fn new(canvas: usize) -> Self {
        Self { canvas, clutter: 0, puzzle: DigitTask::Single, augment: Augment::default() }
    }
}

/// Scenes that are painted anew each time. White is 1. All parts of a scene come from its own split.
pub struct DigitScenes {
    data: Mnist,
    layout: DigitConfig,
    validation: usize,
}

impl DigitScenes {
    /// Holds the last `validation` training digits out.
    ///
    /// # Panics
    /// If that leaves none, or the canvas is narrower than a digit, or for two digits than three.
    pub fn new(data: Mnist, layout: DigitConfig, validation: usize) -> Self {
        let widths = if layout.puzzle == DigitTask::Single { 1 } else { 3 };
        assert!(layout.canvas >= widths * data.train.side && validation < data.train.labels.len());
        Self { data, layout, validation }
    }

    fn part(&self, split: Split) -> (&Images, Range<usize>) {
        let Mnist { train, test } = &self.data;
        let cut = train.labels.len() - self.validation;
        match split {
            Split::Train => (train, 0..cut),
            Split::Validation => (train, cut..train.labels.len()),
            Split::Test => (test, 0..test.labels.len()),
        }
    }

    /// A top left corner for a square of `size`, which may stick out by `overhang`.
    fn corner(&self, size: usize, overhang: usize, rng: &mut KeyedRng) -> [i32; 2] {
        [(); 2].map(|()| rng.random_range(-(overhang as i32)..=(self.layout.canvas - size + overhang) as i32))
    }
}

impl Dataset for DigitScenes {
    fn shape(&self) -> FrameShape {
        FrameShape { channels: 1, height: self.layout.canvas, width: self.layout.canvas }
    }

    fn question(&self) -> LabelSpace {
        self.layout.puzzle.question()
    }

    fn count(&self, split: Split) -> usize {
        self.part(split).1.len()
    }

    fn paint(&self, split: Split, index: usize, rng: &mut KeyedRng, pixels: &mut [f32]) -> Vec<usize> {
        let (DigitConfig { canvas, clutter, puzzle, .. }, (images, range)) = (self.layout, self.part(split));
        let Augment { shift, distort } =
            if split == Split::Train { self.layout.augment } else { Augment::default() };
        let side = images.side;
        let mut digits = vec![(range.start + index, self.corner(side, shift, rng))];
        while puzzle != DigitTask::Single && digits.len() < 2 {
            let corner = self.corner(side, shift, rng);
            if (0..2).any(|axis| corner[axis].abs_diff(digits[0].1[axis]) as usize >= side) {
                digits.push((rng.random_range(range.clone()), corner));
            }
        }
        for &(index, corner) in &digits {
            let mut digit = images.image(index).to_vec();
            if distort > 0.0 {
                let warp = Warp::random(Augment::new(0, distort), rng);
                warp.apply(images.image(index), side, side, |at, value| digit[at] = (value + 0.5) as u8);
            }
            stamp(digit.chunks(side), corner, pixels.chunks_mut(canvas));
        }
        for _ in 0..clutter {
            let [x, y] = [(); 2].map(|()| rng.random_range(0..=side - PIECE));
            let rows = images.image(rng.random_range(range.clone())).chunks(side).skip(y).take(PIECE);
            stamp(rows.map(|row| &row[x..x + PIECE]), self.corner(PIECE, 0, rng), pixels.chunks_mut(canvas));
        }
        digits.iter().map(|&(index, _)| images.labels[index].into()).collect()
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
    use crate::rng::{Purpose, keyed_rng};

    /// Flat 10×10 digits whose brightness is their label: 1 for training, 2 for validation, 3 for the test.
    fn scenes(layout: DigitConfig, split: Split) -> impl Iterator<Item = (Vec<usize>, Vec<usize>)> {
        let flat = |labels: &[u8]| Images {
            side: 10,
            pixels: labels.iter().flat_map(|&label| [label; 100]).collect(),
            labels: labels.to_vec(),
        };
        let scenes = DigitScenes::new(Mnist { train: flat(&[1, 2]), test: flat(&[3]) }, layout, 1);
        (0..200).map(move |scene| {
            let mut pixels = vec![0.0; scenes.shape().values()];
            let symbols = scenes.paint(split, 0, &mut keyed_rng(0, Purpose::Test, scene), &mut pixels);
            (pixels.iter().map(|value| (value * 255.0).round() as usize).collect(), symbols)
        })
    }

    #[test]
    fn a_stamp_adds_clips_and_loses_what_leaves_the_canvas() {
        let mut canvas = [0.0, 0.0, 0.99, 0.0, 2.0 / 255.0, 0.0, 0.0, 0.0, 0.0];
        stamp([1, 2, 3, 4, 5, 6, 7, 8, 9].chunks(3), [1, -1], canvas.chunks_mut(3));
        assert_eq!(canvas.map(|value| (value * 255.0).round() as u8), [0, 4, 255, 0, 9, 8, 0, 0, 0]);
    }

    #[test]
    fn a_scene_holds_the_whole_digit_and_all_its_clutter_from_its_own_split() {
        for (split, label) in [(Split::Train, 1), (Split::Validation, 2), (Split::Test, 3)] {
            let mut reached = [false; 13 * 13];
            for (pixels, symbols) in scenes(DigitConfig { clutter: 3, ..DigitConfig::new(13) }, split) {
                assert_eq!((pixels.iter().sum::<usize>(), symbols), (label * (100 + 3 * 64), vec![label]));
                reached.iter_mut().zip(pixels).for_each(|(reached, pixel)| *reached |= pixel > 0);
            }
            assert!(reached.into_iter().all(|reached| reached));
        }
    }

    #[test]
    fn two_digits_never_overlap_and_test_scenes_are_not_augmented() {
        let layout =
            DigitConfig { puzzle: DigitTask::Sum, augment: Augment::new(5, 1.0), ..DigitConfig::new(30) };
        for (pixels, symbols) in scenes(layout, Split::Test) {
            assert_eq!((pixels.iter().filter(|&&pixel| pixel == 3).count(), symbols), (200, vec![3, 3]));
        }
    }
}
