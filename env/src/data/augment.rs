//! Random affine distortions, which stretch a small data set.

use rand::RngExt;

use crate::rng::KeyedRng;

/// How training images vary.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Augment {
    /// The most pixels that an image moves along each axis.
    pub shift: usize,
    /// At 1, an image turns, shears and stretches by up to about a quarter.
    pub distort: f32,
}

impl Augment {
    /// Moves by up to `shift` pixels, and distorts by `distort`.
    pub fn new(shift: usize, distort: f32) -> Self {
        Self { shift, distort }
    }
}

/// From a place in the output to one in the source, both measured from their centres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Warp([[f32; 3]; 2]);

impl Warp {
    pub(crate) const NONE: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);

    pub(crate) fn random(Augment { shift, distort }: Augment, rng: &mut KeyedRng) -> Self {
        let [turn, shear, zoom, stretch] =
            [0.25, 0.2, 0.15, 0.1].map(|most| distort * most * rng.random_range(-1.0..1.0));
        let [x, y] = [(); 2].map(|()| rng.random_range(-(shift as i32)..=shift as i32) as f32);
        let ((sin, cos), across, down) = (f32::sin_cos(turn), (zoom + stretch).exp(), (zoom - stretch).exp());
        Self([[across * cos, across * (shear - sin), x], [down * sin, down * cos, y]])
    }

    /// Resamples a square `source` to a square of `size`, bilinearly. The source's edge repeats outwards.
    pub(crate) fn apply(self, source: &[u8], side: usize, size: usize, mut put: impl FnMut(usize, f32)) {
        let (last, middle) = ((side - 1) as f32, (size - 1) as f32 / 2.0);
        for row in 0..size {
            for column in 0..size {
                let [(left, right, across), (top, bottom, down)] = self.0.map(|[a, b, shift]| {
                    let at = a * (column as f32 - middle) + b * (row as f32 - middle) + shift + last / 2.0;
                    let at = at.clamp(0.0, last);
                    let low = at as u32;
                    (low as usize, (low as usize + 1).min(side - 1), at - low as f32)
                });
                let [upper, lower] = [top, bottom].map(|y| {
                    let [a, b] = [left, right].map(|x| f32::from(source[y * side + x]));
                    a + across * (b - a)
                });
                put(row * size + column, upper + down * (lower - upper));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    fn warped(warp: Warp, size: usize) -> Vec<f32> {
        let mut output = Vec::new();
        warp.apply(&[0, 10, 20, 30, 40, 50, 60, 70, 80], 3, size, |_, value| output.push(value));
        output
    }

    #[test]
    fn warps_match_hand_worked_cases() {
        let none = Warp::random(Augment::default(), &mut keyed_rng(0, Purpose::Test, 0));
        assert_eq!(warped(none, 3), [0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0]);
        assert_eq!(warped(none, 2), [20.0, 30.0, 50.0, 60.0]);
        let turn_and_shift = Warp([[0.0, 1.0, 1.0], [-1.0, 0.0, 0.0]]);
        assert_eq!(warped(turn_and_shift, 3), [70.0, 40.0, 10.0, 80.0, 50.0, 20.0, 80.0, 50.0, 20.0]);
    }
}
