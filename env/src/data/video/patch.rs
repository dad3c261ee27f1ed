//! The grey levels of a box, which are found again nearby by normalised cross-correlation.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::frame::Frame;
use crate::geometry::{Point, RotatedBox};

/// The cells along each side of a box.
const CELLS: usize = 16;
/// The furthest that it is sought along each axis, in cells.
const REACH: usize = 4;
const SOUGHT_CELLS: usize = CELLS + 2 * REACH;
const SHIFTS: usize = 2 * REACH + 1;
/// The variance of a camera's noise, in grey levels. A plain box therefore matches nothing.
const NOISE: f32 = 2.0;

type Cells<const SIDE: usize> = [[f32; SIDE]; SIDE];

/// A box of a frame, as a template.
#[derive(Clone, Serialize, Deserialize)]
pub struct Patch {
    /// They favour the middle, since the corners of a box are mostly ground.
    weights: Cells<CELLS>,
    /// The weights times the standardised grey levels.
    template: Cells<CELLS>,
}

/// Where a [`Patch`] fits best.
#[derive(Clone, Copy, Debug)]
pub struct PatchMatch {
    /// From the centre of the box in which it was sought, as a share of that box's sides.
    pub shift: Point,
    /// From −1 to 1.
    pub correlation: f32,
}

impl Patch {
    /// The sides of what [`seek`](Self::seek) reads, as a multiple of those of its box.
    pub const SOUGHT: f32 = SOUGHT_CELLS as f32 / CELLS as f32;

    /// That of an upright box, which should span no more than about 50 pixels.
    pub fn of(frame: &Frame, bbox: RotatedBox) -> Self {
        let bell: [f32; CELLS] = from_fn(|cell| ((cell + 1) * (CELLS - cell)) as f32);
        let total = bell.iter().sum::<f32>().powi(2);
        let weights = bell.map(|row| bell.map(|column| row * column / total));
        let greys = greys::<CELLS>(frame, bbox);
        let [mean, std] = mean_and_std(&weights, |y, x| greys[y][x]);
        Self { weights, template: from_fn(|y| from_fn(|x| weights[y][x] * (greys[y][x] - mean) / std)) }
    }

    /// Its best place within a quarter of a box from `bbox`.
    pub fn seek(&self, frame: &Frame, bbox: RotatedBox) -> PatchMatch {
        let greys = greys::<SOUGHT_CELLS>(frame, bbox);
        let correlations: Cells<SHIFTS> = from_fn(|down| {
            from_fn(|across| {
                let shifted = |y: usize, x: usize| greys[y + down][x + across];
                weighted_sum(&self.template, shifted) / mean_and_std(&self.weights, shifted)[1]
            })
        });
        let at = |[x, y]: [usize; 2]| correlations[y][x];
        let shifts = (0..SHIFTS * SHIFTS).map(|index| [index % SHIFTS, index / SHIFTS]);
        let best =
            shifts.fold([REACH; 2], |best, shift| if at(shift) > at(best) + 1e-4 { shift } else { best });
        // The top of a parabola through the best cell and its two neighbours.
        let refined = |axis: usize| {
            let [before, after] = [-1, 1].map(|step| {
                at(from_fn(|own| {
                    best[own].saturating_add_signed(step * isize::from(own == axis)).min(SHIFTS - 1)
                }))
            });
            let top = (after - before) / (2.0 * (2.0 * at(best) - before - after)).max(1e-4);
            (best[axis] as f32 + top.clamp(-0.5, 0.5) - REACH as f32) / CELLS as f32
        };
        PatchMatch { shift: [0, 1].map(refined), correlation: at(best) }
    }
}

/// `SIDE²` cells around the centre of `bbox`, from −128 to 127.
fn greys<const SIDE: usize>(frame: &Frame, bbox: RotatedBox) -> Cells<SIDE> {
    let at = |axis: usize, cell: usize| {
        bbox.centre[axis] + (cell as f32 + 0.5 - SIDE as f32 / 2.0) * bbox.size[axis] / CELLS as f32
    };
    from_fn(|y| from_fn(|x| frame.colour_at([at(0, x), at(1, y)]).iter().sum::<f32>() / 3.0 - 128.0))
}

fn mean_and_std(weights: &Cells<CELLS>, grey: impl Fn(usize, usize) -> f32) -> [f32; 2] {
    let mean = weighted_sum(weights, &grey);
    [mean, (weighted_sum(weights, |y, x| (grey(y, x) - mean).powi(2)) + NOISE).sqrt()]
}

/// With a sum for each column, which keeps the loop in vector code.
fn weighted_sum(weights: &Cells<CELLS>, value: impl Fn(usize, usize) -> f32) -> f32 {
    let mut sums = [0.0; CELLS];
    for (y, row) in weights.iter().enumerate() {
        sums = from_fn(|x| sums[x] + row[x] * value(y, x));
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;

    const BOX: RotatedBox = RotatedBox { centre: [50.0, 45.0], size: [32.0, 48.0], angle: 0.0 };

    fn waves(shift: Point, gain: f32) -> Frame {
        Frame(RgbImage::from_fn(100, 100, |x, y| {
            let [u, v] = [x as f32 - shift[0], y as f32 - shift[1]];
            Rgb([(128.0 + gain * ((u * u / 400.0).sin() + (v * v / 500.0).cos())) as u8; 3])
        }))
    }

    #[test]
    fn a_shift_is_found_to_a_third_of_a_pixel_in_another_light() {
        let patch = Patch::of(&waves([0.0; 2], 60.0), BOX);
        for moved in [[0.0, 0.0], [1.3, -0.7], [-6.4, 7.9]] {
            let PatchMatch { shift, correlation } = patch.seek(&waves(moved, 25.0), BOX);
            let errors = [0, 1].map(|axis| (shift[axis] * BOX.size[axis] - moved[axis]).abs());
            assert!(errors[0].max(errors[1]) < 0.33 && correlation > 0.95, "{errors:?}, {correlation}");
        }
    }

    #[test]
    fn a_plain_box_matches_nothing_and_stays() {
        let PatchMatch { shift, correlation } =
            Patch::of(&waves([0.0; 2], 60.0), BOX).seek(&waves([0.0; 2], 0.0), BOX);
        assert_eq!((shift, correlation), ([0.0; 2], 0.0));
    }
}
