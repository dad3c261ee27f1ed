//! Camera nuisances: shake, panning, changes of illumination, blur and sensor noise.

use std::array::from_fn;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::config::SceneConfig;
use super::raster::Raster;
use crate::geometry::{FrameShape, Point, RotatedBox};
use crate::rng::KeyedRng;

const GREYSCALE_PROBABILITY: f64 = 0.2;

// The size of each effect at strength 1.
/// In object sizes.
const SHAKE_STD: f32 = 0.3;
const LOG_GAIN_STD: f32 = 0.35;
const LOG_WHITE_BALANCE_STD: f32 = 0.08;
const OFFSET_STD: f32 = 0.05;
const MAX_BLUR: f32 = 0.75;
const NOISE_STD: f32 = 0.03;

/// A weaker blur is skipped.
const MIN_BLUR: f32 = 0.1;
const MIN_ILLUMINATION: f32 = 0.2;

/// The camera in one frame. The default changes nothing.
#[derive(Clone, Default)]
pub(super) struct CameraPose {
    /// The frame's top left corner among the objects.
    origin: Point,
    /// The frame's top left corner on the background, which also pans.
    pub(super) background_origin: Point,
    pub(super) noise_std: f32,
    effects: Option<ImageEffects>,
}

/// Blur, and then `pixel ← pixel × gain × illumination + offset`.
#[derive(Clone)]
struct ImageEffects {
    is_greyscale: bool,
    /// For each channel.
    gains: [f32; 3],
    /// The change of illumination per pixel, along x and y.
    gradient: [f32; 2],
    offset: f32,
    /// The coefficient of [`blur`] along x and y.
    blur: [f32; 2],
}

/// The camera in each frame of a clip.
pub(super) fn sample_poses(config: &SceneConfig, num_frames: usize, rng: &mut KeyedRng) -> Vec<CameraPose> {
    if config.camera == 0.0 {
        return vec![CameraPose::default(); num_frames];
    }
    // Squaring makes each effect weak in most clips, and strong in a few.
    let [shake, pan, flicker, blur, noise] = from_fn(|_| config.camera * rng.random::<f32>().powi(2));
    let pan_velocity: [f32; 2] = from_fn(|_| pan * config.size * normal(rng));
    let is_greyscale = rng.random_bool(GREYSCALE_PROBABILITY);
    let longer_side = config.shape.width.max(config.shape.height) as f32;

    let sample_pose = |t: usize| {
        let origin: Point = from_fn(|_| SHAKE_STD * shake * config.size * normal(rng));
        let log_gain = LOG_GAIN_STD * flicker * normal(rng);
        let effects = ImageEffects {
            is_greyscale,
            gains: from_fn(|_| (log_gain + LOG_WHITE_BALANCE_STD * flicker * normal(rng)).exp()),
            gradient: from_fn(|_| flicker * normal(rng) / longer_side),
            offset: OFFSET_STD * flicker * normal(rng),
            blur: from_fn(|_| MAX_BLUR * blur * rng.random::<f32>()),
        };
        CameraPose {
            origin,
            background_origin: from_fn(|axis| origin[axis] + pan_velocity[axis] * t as f32),
            noise_std: NOISE_STD * noise,
            effects: Some(effects),
        }
    };
    (0..num_frames).map(sample_pose).collect()
}

fn normal(rng: &mut KeyedRng) -> f32 {
    rng.sample(StandardNormal)
}

impl CameraPose {
    /// From the scene's coordinates to this frame's.
    pub(super) fn box_in_frame(&self, in_scene: RotatedBox) -> RotatedBox {
        in_scene.transformed(self.origin, 1.0)
    }

    /// Applies blur and illumination to a finished frame.
    pub(super) fn apply_effects(&self, raster: &mut Raster) {
        let Some(effects) = &self.effects else { return };
        let FrameShape { channels, height, width } = raster.shape;
        let plane_len = height * width;
        // Greyscale is the first channel, repeated.
        let distinct_channels = if effects.is_greyscale { 1 } else { channels };
        for (plane, gain) in raster.values.chunks_mut(plane_len).zip(effects.gains).take(distinct_channels) {
            blur(plane, width, effects.blur);
            effects.illuminate(plane, width, gain);
        }
        for channel in distinct_channels..channels {
            raster.values.copy_within(..plane_len, channel * plane_len);
        }
    }
}

impl ImageEffects {
    /// The illumination is linear in x and y, and 1 at the centre of the `[H, W]` plane.
    fn illuminate(&self, plane: &mut [f32], width: usize, gain: f32) {
        let height = plane.len() / width;
        let [gradient_x, gradient_y] = self.gradient;
        for (y, row) in plane.chunks_mut(width).enumerate() {
            let at_row_centre = 1.0 + gradient_y * (y as f32 - height as f32 / 2.0);
            let at_row_start = at_row_centre - gradient_x * width as f32 / 2.0;
            for (pixel, x) in row.iter_mut().zip(0_i32..) {
                let illumination = (at_row_start + gradient_x * x as f32).max(MIN_ILLUMINATION);
                *pixel = (*pixel * gain * illumination + self.offset).clamp(0.0, 1.0);
            }
        }
    }
}

/// A separable exponential filter on an `[H, W]` plane: each pixel moves towards its predecessor by `alpha`.
fn blur(plane: &mut [f32], width: usize, [alpha_x, alpha_y]: [f32; 2]) {
    let height = plane.len() / width;
    if alpha_x > MIN_BLUR {
        for (x, previous_x) in forward_then_backward(width) {
            for row in plane.chunks_exact_mut(width) {
                row[x] += alpha_x * (row[previous_x] - row[x]);
            }
        }
    }
    if alpha_y > MIN_BLUR {
        for (y, previous_y) in forward_then_backward(height) {
            let ranges = [y, previous_y].map(|y| y * width..(y + 1) * width);
            let [row, previous_row] = plane.get_disjoint_mut(ranges).expect("two rows are apart");
            for (pixel, previous) in row.iter_mut().zip(previous_row) {
                *pixel += alpha_y * (*previous - *pixel);
            }
        }
    }
}

/// `(index, predecessor)` for a pass in each direction, so that the filter does not shift the image.
fn forward_then_backward(len: usize) -> impl Iterator<Item = (usize, usize)> {
    let forward = (1..len).map(|index| (index, index - 1));
    let backward = (1..len).rev().map(|index| (index - 1, index));
    forward.chain(backward)
}
