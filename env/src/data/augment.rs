//! Data augmentation by random affine transforms.

use rand::RngExt;

use crate::rng::KeyedRng;

// The limits of each distortion at strength 1.
/// In radians.
const MAX_ROTATION: f32 = 0.25;
const MAX_SHEAR: f32 = 0.2;
const MAX_LOG_SCALE: f32 = 0.15;
const MAX_LOG_STRETCH: f32 = 0.1;

/// The augmentation of training images. The default is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Augment {
    /// The largest translation along each axis, in pixels.
    pub shift: usize,
    /// The strength of rotation, shear and scaling. At 1, each changes an image by up to about a quarter.
    pub distort: f32,
}

/// A 2×3 matrix from output to source coordinates, both in pixels from the image's centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Affine(pub(super) [[f32; 3]; 2]);

impl Affine {
    pub(super) const IDENTITY: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);

    pub(super) fn random(augment: Augment, rng: &mut KeyedRng) -> Self {
        let [angle, shear, log_scale, log_stretch]: [f32; 4] =
            [MAX_ROTATION, MAX_SHEAR, MAX_LOG_SCALE, MAX_LOG_STRETCH]
                .map(|max| augment.distort * max * rng.random_range(-1.0..1.0));
        let max_shift = augment.shift as i32;
        let shift_x = rng.random_range(-max_shift..=max_shift) as f32;
        let shift_y = rng.random_range(-max_shift..=max_shift) as f32;

        let (sin, cos) = angle.sin_cos();
        let scale_x = (log_scale + log_stretch).exp();
        let scale_y = (log_scale - log_stretch).exp();
        Self([[scale_x * cos, scale_x * (shear - sin), shift_x], [scale_y * sin, scale_y * cos, shift_y]])
    }

    /// Resamples one square plane to another, bilinearly and with border padding.
    ///
    /// `write` gets the flat index of each output pixel, and its value from 0 to 255.
    pub(super) fn warp(
        self,
        source: &[u8],
        source_side: usize,
        output_side: usize,
        mut write: impl FnMut(usize, f32),
    ) {
        let source_max = (source_side - 1) as f32;
        let source_centre = source_max / 2.0;
        let output_centre = (output_side - 1) as f32 / 2.0;
        for row in 0..output_side {
            let y = row as f32 - output_centre;
            for column in 0..output_side {
                let x = column as f32 - output_centre;
                let point = self
                    .0
                    .map(|[a, b, shift]| (a * x + b * y + shift + source_centre).clamp(0.0, source_max));
                write(row * output_side + column, sample_bilinear(source, source_side, point));
            }
        }
    }
}

/// The value of a `[side, side]` plane at a point inside it. Pixel centres are at whole numbers.
#[inline(always)]
fn sample_bilinear(plane: &[u8], side: usize, [x, y]: [f32; 2]) -> f32 {
    let neighbours = |coordinate: f32| {
        let floor = coordinate as u32;
        let next = (floor as usize + 1).min(side - 1);
        (floor as usize, next, coordinate - floor as f32)
    };
    let (left, right, weight_x) = neighbours(x);
    let (top, bottom, weight_y) = neighbours(y);
    let pixel = |x: usize, y: usize| f32::from(plane[y * side + x]);
    let lerp = |a: f32, b: f32, weight: f32| a + weight * (b - a);
    let upper = lerp(pixel(left, top), pixel(right, top), weight_x);
    let lower = lerp(pixel(left, bottom), pixel(right, bottom), weight_x);
    lerp(upper, lower, weight_y)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    fn warped(transform: Affine, output_side: usize) -> Vec<f32> {
        let mut output = Vec::new();
        transform.warp(&[0, 10, 20, 30, 40, 50, 60, 70, 80], 3, output_side, |_, value| output.push(value));
        output
    }

    #[test]
    fn warps_match_hand_worked_cases() {
        let identity = Affine::random(Augment::default(), &mut keyed_rng(0, Purpose::Test, 0));
        assert_eq!(warped(identity, 3), [0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0]);
        assert_eq!(warped(identity, 2), [20.0, 30.0, 50.0, 60.0]);
        let rotate_and_shift = Affine([[0.0, 1.0, 1.0], [-1.0, 0.0, 0.0]]);
        assert_eq!(warped(rotate_and_shift, 3), [70.0, 40.0, 10.0, 80.0, 50.0, 20.0, 80.0, 50.0, 20.0]);
    }
}
