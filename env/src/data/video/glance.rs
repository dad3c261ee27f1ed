//! A small grey copy of a whole frame, which tells how the camera has moved and what has changed.

use serde::{Deserialize, Serialize};

use super::frame::Frame;
use crate::geometry::{Point, RotatedBox};

/// The most cells along a frame's longer side.
const SIDE: usize = 192;
/// The camera's motion is first sought on a copy that is this many times smaller again.
const COARSE: usize = 4;
/// The furthest that it is sought there, in cells.
const COARSE_REACH: isize = 6;
/// One row in so many is compared.
const ROW_STEP: usize = 3;
/// A shorter shift is noise, which would add up. In cells.
const MIN_SHIFT: f32 = 0.08;
/// A pan must lower the mean difference by so many grey levels.
const MIN_GAIN: f32 = 0.6;
/// The most that one cell adds to that, so that objects on a plain ground do not pass for a pan.
const MAX_CELL_GAIN: u8 = 10;
/// Two frames count as having this contrast together, so that a small change of a plain one is no cut.
const MIN_CONTRAST: f32 = 30.0;
/// The samples along each side of a box that is compared.
const SAMPLES: usize = 8;
/// The variance of a camera's noise, in grey levels.
const NOISE: f32 = 4.0;

/// A frame at a glance. Its cost does not grow with the frame.
#[derive(Serialize, Deserialize)]
pub struct Glance {
    fine: Plane,
    coarse: Plane,
    /// The frame's pixels along a side of a cell.
    cell: usize,
    /// The frame's width and height.
    pub size: [f32; 2],
}

/// How the picture has changed since an earlier frame.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CameraMotion {
    /// How far the scene has moved through the frame, in pixels.
    pub shift: Point,
    /// The mean difference that this shift leaves, as a share of the picture's contrast. A cut gives about 1.
    pub residual: f32,
}

#[derive(Serialize, Deserialize)]
struct Plane {
    #[serde(with = "serde_bytes")]
    greys: Vec<u8>,
    size: [usize; 2],
}

impl Glance {
    /// Each cell is the mean of two pixels.
    pub fn of(frame: &Frame) -> Self {
        let [width, height] = frame.size();
        let cell = width.max(height).div_ceil(SIDE);
        let pixels = frame.as_rgb8().as_chunks::<3>().0;
        let fine = Plane::sampled(frame.size(), cell, |x, y| {
            let [red, green, blue] = pixels[y * width + x].map(u32::from);
            red + 2 * green + blue
        });
        let coarse =
            Plane::sampled(fine.size, COARSE, |x, y| 4 * u32::from(fine.greys[y * fine.size[0] + x]));
        Self { fine, coarse, cell, size: [width as f32, height as f32] }
    }

    /// By block matching of the whole picture, around the `expected` shift. `earlier` is of a frame of the same size.
    pub fn motion_since(&self, earlier: &Self, expected: Point) -> CameraMotion {
        let in_cells = |side: usize| expected.map(|pixels| (pixels / side as f32).round() as isize);
        let guess = in_cells(self.cell);
        let rough = self.coarse.best_shift(&earlier.coarse, in_cells(self.cell * COARSE), COARSE_REACH);
        let [x, y] = self.fine.best_shift(&earlier.fine, rough.map(|cells| cells * COARSE as isize), 2);
        let error = |shift| self.fine.difference(&earlier.fine, shift, u8::MAX);
        let least = error([x, y]);
        let contrast = (self.coarse.contrast() + earlier.coarse.contrast()).max(MIN_CONTRAST);
        let residual = 1.5 * least.min(error(guess)) / contrast;
        let capped = |shift| self.fine.difference(&earlier.fine, shift, MAX_CELL_GAIN);
        if [x, y] != guess && capped(guess) - capped([x, y]) < MIN_GAIN {
            return CameraMotion { shift: expected, residual };
        }
        // An absolute difference has the shape of a V around its minimum.
        let refined = |cells: isize, [before, after]: [f32; 2]| {
            let shift = cells as f32
                + ((before - after) / (2.0 * (before.max(after) - least)).max(1e-3)).clamp(-0.5, 0.5);
            if shift.abs() < MIN_SHIFT { 0.0 } else { shift * self.cell as f32 }
        };
        let shift = [
            refined(x, [[x - 1, y], [x + 1, y]].map(error)),
            refined(y, [[x, y - 1], [x, y + 1]].map(error)),
        ];
        CameraMotion { shift, residual }
    }

    /// How much a box differs from the same place of an `earlier` frame, since which the scene has moved by `shift`.
    ///
    /// It is 0 for the same picture, and about 1 for unrelated ones. A place that either frame lacks has none.
    pub fn change_in(&self, bbox: RotatedBox, earlier: &Self, shift: Point) -> Option<f32> {
        let offset = |index: usize| (index as f32 + 0.5) / SAMPLES as f32 - 0.5;
        let pair = |index: usize| {
            let x = bbox.centre[0] + offset(index % SAMPLES) * bbox.size[0];
            let y = bbox.centre[1] + offset(index / SAMPLES) * bbox.size[1];
            Some([self.grey_at([x, y])?, earlier.grey_at([x - shift[0], y - shift[1]])?])
        };
        let pairs = Vec::from_iter((0..SAMPLES * SAMPLES).filter_map(pair));
        let mean =
            |value: &dyn Fn(&[f32; 2]) -> f32| pairs.iter().map(value).sum::<f32>() / pairs.len() as f32;
        let variance =
            |value: &dyn Fn(&[f32; 2]) -> f32| mean(&|pair| value(pair).powi(2)) - mean(value).powi(2);
        // A change of the light counts for little.
        let difference = variance(&|[now, then]| now - then) + 0.1 * mean(&|[now, then]| now - then).powi(2);
        let contrast = variance(&|pair| pair[0]) + variance(&|pair| pair[1]);
        (pairs.len() >= SAMPLES * SAMPLES / 4).then(|| (difference + NOISE) / (contrast + NOISE))
    }

    fn grey_at(&self, point: Point) -> Option<f32> {
        let [x, y] = point.map(|at| at / self.cell as f32 - 0.5);
        let [width, height] = self.fine.size;
        let (column, row) = (x as usize, y as usize);
        (x >= 0.0 && y >= 0.0 && column < width - 1 && row < height - 1).then(|| {
            let mix = |from: f32, to: f32, share: f32| from + share * (to - from);
            let along = |row: &[u8]| mix(row[column].into(), row[column + 1].into(), x - column as f32);
            let rows = &self.fine.greys[row * width..];
            mix(along(rows), along(&rows[width..]), y - row as f32)
        })
    }
}

impl Plane {
    /// A picture of `size` in cells of `cell²` pixels. `grey` gives four times a pixel's level.
    fn sampled(size: [usize; 2], cell: usize, grey: impl Fn(usize, usize) -> u32) -> Self {
        let cells = size.map(|length| (length / cell).max(1));
        let taps = |axis: usize, index: usize| {
            [1, 3].map(|quarter| (index * cell + quarter * cell / 4).min(size[axis] - 1))
        };
        let columns = Vec::from_iter((0..cells[0]).map(|column| taps(0, column)));
        let mut greys = Vec::with_capacity(cells[0] * cells[1]);
        for [top, bottom] in (0..cells[1]).map(|row| taps(1, row)) {
            greys.extend(
                columns.iter().map(|&[left, right]| ((grey(left, top) + grey(right, bottom) + 4) / 8) as u8),
            );
        }
        Self { greys, size: cells }
    }

    /// The mean absolute deviation.
    fn contrast(&self) -> f32 {
        let count = self.greys.len() as u32;
        let mean = self.greys.iter().map(|&grey| u32::from(grey)).sum::<u32>() / count;
        self.greys.iter().map(|&grey| mean.abs_diff(grey.into())).sum::<u32>() as f32 / count as f32
    }

    /// The shift within `reach` of `guess` that leaves the least difference. In a tie, it is the shortest.
    fn best_shift(&self, earlier: &Self, guess: [isize; 2], reach: isize) -> [isize; 2] {
        let shifts =
            (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| [guess[0] + x, guess[1] + y]));
        let cost = |[x, y]: [isize; 2]| {
            self.difference(earlier, [x, y], u8::MAX) + 0.01 * (x.abs() + y.abs()) as f32
        };
        shifts
            .map(|shift| (cost(shift), shift))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(guess, |(_, shift)| shift)
    }

    /// The mean absolute difference from `earlier` once that is moved by `shift`, where the two overlap.
    /// No cell's counts for more than `cap`.
    fn difference(&self, earlier: &Self, shift: [isize; 2], cap: u8) -> f32 {
        let [columns, rows] = [0, 1].map(|axis| self.size[axis].saturating_sub(shift[axis].unsigned_abs()));
        if columns * rows == 0 {
            return f32::from(u8::MAX);
        }
        let [ours, theirs] = [(self, [0; 2]), (earlier, shift)].map(|(plane, back)| {
            let [left, top] = [0, 1].map(|axis| (shift[axis].max(0) - back[axis]) as usize);
            plane.greys[top * self.size[0] + left..].chunks(self.size[0])
        });
        let row = |(ours, theirs): (&[u8], &[u8])| {
            ours[..columns].iter().zip(theirs).map(|(&a, &b)| u32::from(a.abs_diff(b).min(cap))).sum::<u32>()
        };
        ours.zip(theirs).take(rows).step_by(ROW_STEP).map(row).sum::<u32>() as f32
            / (columns * rows.div_ceil(ROW_STEP)) as f32
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;

    /// Waves that have moved by `shift`, with a white square at `square`.
    fn waves(shift: Point, rate: f32, square: [u32; 2]) -> Glance {
        Glance::of(&Frame(RgbImage::from_fn(640, 480, |x, y| {
            let [u, v] = [(x as f32 - shift[0]) * rate, (y as f32 - shift[1]) * rate];
            let grey = 120.0 + 50.0 * (u * u / 40.0 + v).sin() + 50.0 * (v * v / 30.0 - 0.7 * u).cos();
            let is_square = x.wrapping_sub(square[0]) < 40 && y.wrapping_sub(square[1]) < 40;
            Rgb([if is_square { 255 } else { grey as u8 }; 3])
        })))
    }

    #[test]
    fn a_pan_is_measured_to_a_pixel_despite_a_moving_object_and_a_cut_is_no_pan() {
        let first = waves([0.0; 2], 0.05, [100, 100]);
        for pan in [[0.0, 0.0], [5.0, -2.0], [-41.0, 18.0]] {
            let CameraMotion { shift, residual } =
                waves(pan, 0.05, [300, 200]).motion_since(&first, [0.0; 2]);
            assert!(
                (shift[0] - pan[0]).hypot(shift[1] - pan[1]) < 1.0 && residual < 0.2,
                "{shift:?}, {residual}"
            );
        }
        assert!(waves([0.0; 2], 0.11, [100, 100]).motion_since(&first, [0.0; 2]).residual > 0.7);
    }

    #[test]
    fn a_pan_beyond_its_reach_is_found_where_it_is_expected_and_a_plain_ground_leaves_that() {
        let first = waves([0.0; 2], 0.05, [100, 100]);
        let shift = waves([-190.0, 7.0], 0.05, [300, 200]).motion_since(&first, [-170.0, 0.0]).shift;
        assert!((shift[0] + 190.0).hypot(shift[1] - 7.0) < 1.0, "{shift:?}");
        let plain = Glance::of(&Frame(RgbImage::new(640, 480)));
        assert_eq!(plain.motion_since(&plain, [-30.0, 5.0]).shift, [-30.0, 5.0]);
    }

    #[test]
    fn objects_in_the_corners_of_a_plain_ground_are_no_pan() {
        let cards = |step: u32| {
            let is_card =
                |x: u32, y: u32, [left, top]: [u32; 2]| x.wrapping_sub(left) < 24 && y.wrapping_sub(top) < 24;
            Glance::of(&Frame(RgbImage::from_fn(200, 120, |x, y| {
                Rgb([255 * u8::from(is_card(x, y, [15 + step, 10]) || is_card(x, y, [160 - step, 85])); 3])
            })))
        };
        assert_eq!(cards(6).motion_since(&cards(0), [0.0; 2]).shift, [0.0; 2]);
    }

    #[test]
    fn a_place_has_changed_only_where_something_came() {
        let (then, now) = (waves([0.0; 2], 0.05, [100, 100]), waves([20.0, 0.0], 0.05, [300, 200]));
        let change = |centre| now.change_in(RotatedBox::square(centre, 60.0), &then, [20.0, 0.0]);
        assert!(change([500.0, 300.0]).unwrap() < 0.02 && change([320.0, 220.0]).unwrap() > 0.4);
        assert_eq!(change([-10.0, 300.0]), None);
    }

    #[test]
    fn a_frame_of_one_pixel_has_no_motion() {
        let dot = Glance::of(&Frame(RgbImage::new(1, 1)));
        assert_eq!(dot.motion_since(&dot, [0.0; 2]).shift, [0.0; 2]);
    }
}
