//! What a real camera adds: shake, panning, changing light, blur and grain.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::config::SceneConfig;
use super::raster::Raster;
use crate::geometry::{FrameShape, Point};
use crate::rng::{KeyedRng, Purpose, keyed_rng};

pub(super) struct Camera {
    pub(super) shots: Vec<CameraPose>,
}

/// The camera in one frame. The default changes nothing.
#[derive(Clone, Default)]
pub(super) struct CameraPose {
    /// Where the frame's corner lies among the objects, and on the background.
    pub(super) origin: Point,
    pub(super) ground: Point,
    pub(super) noise: f32,
    exposure: Option<Exposure>,
}

#[derive(Clone)]
struct Exposure {
    grey: bool,
    gains: [f32; 3],
    /// How the light changes in a pixel across and down.
    slope: [f32; 2],
    haze: f32,
    /// The share of each pixel that runs on into the next, across and down.
    smear: [f32; 2],
}

impl Camera {
    pub(super) fn new(script: &SceneConfig, count: usize, rng: &mut KeyedRng) -> Self {
        if script.camera == 0.0 {
            return Self { shots: vec![CameraPose::default(); count] };
        }
        // Most takes are calm in each respect, and a few are not.
        let [shake, pan, flicker, blur, noise] =
            [(); 5].map(|()| script.camera * rng.random::<f32>().powi(2));
        let normal = |rng: &mut KeyedRng| rng.sample::<f32, _>(StandardNormal);
        let (drift, grey) = ([(); 2].map(|()| pan * script.size * normal(rng)), rng.random_bool(0.2));
        let shot = |t: usize| {
            let origin = [(); 2].map(|()| 0.3 * shake * script.size * normal(rng));
            let gain = 0.35 * flicker * normal(rng);
            let exposure = Exposure {
                grey,
                gains: [(); 3].map(|()| (gain + 0.08 * flicker * normal(rng)).exp()),
                slope: [(); 2]
                    .map(|()| flicker * normal(rng) / script.shape.width.max(script.shape.height) as f32),
                haze: 0.05 * flicker * normal(rng),
                smear: [(); 2].map(|()| 0.75 * blur * rng.random::<f32>()),
            };
            let ground = [0, 1].map(|axis| origin[axis] + drift[axis] * t as f32);
            CameraPose { origin, ground, noise: 0.03 * noise, exposure: Some(exposure) }
        };
        Self { shots: (0..count).map(shot).collect() }
    }
}

impl CameraPose {
    pub(super) fn develop(&self, raster: &mut Raster) {
        let (Some(exposure), FrameShape { channels, height, width }) = (&self.exposure, raster.shape) else {
            return;
        };
        let planes = if exposure.grey { 1 } else { channels };
        for (plane, gain) in raster.values.chunks_mut(height * width).zip(exposure.gains).take(planes) {
            smear(plane, width, exposure.smear);
            for (y, row) in plane.chunks_mut(width).enumerate() {
                let light = 1.0 + exposure.slope[1] * (y as f32 - height as f32 / 2.0)
                    - exposure.slope[0] * width as f32 / 2.0;
                for (value, x) in row.iter_mut().zip(0_i32..) {
                    let light = (light + exposure.slope[0] * x as f32).max(0.2);
                    *value = (*value * gain * light + exposure.haze).clamp(0.0, 1.0);
                }
            }
        }
        for plane in planes..channels {
            raster.values.copy_within(..height * width, plane * height * width);
        }
    }
}

/// Each pass runs both ways, so that nothing moves.
fn smear(plane: &mut [f32], width: usize, [across, down]: [f32; 2]) {
    let height = plane.len() / width;
    let both_ways = |end: usize| (1..end).map(|at| (at, at - 1)).chain((1..end).rev().map(|at| (at - 1, at)));
    for (to, from) in both_ways(width).filter(|_| across > 0.1) {
        plane.chunks_exact_mut(width).for_each(|row| row[to] += across * (row[from] - row[to]));
    }
    for (to, from) in both_ways(height).filter(|_| down > 0.1) {
        let rows = plane.get_disjoint_mut([to, from].map(|y| y * width..(y + 1) * width));
        let [to, from] = rows.expect("two rows are apart");
        to.iter_mut().zip(from).for_each(|(to, from)| *to += down * (*from - *to));
    }
}

/// A table of Gaussian noise. A draw for each pixel would cost more than all the painting.
pub(super) struct NoiseTable(Vec<f32>);

impl NoiseTable {
    const RUN: usize = 64;

    pub(super) fn new() -> Self {
        Self(keyed_rng(0, Purpose::Noise, 0).sample_iter(StandardNormal).take(1 << 16).collect())
    }

    pub(super) fn add(&self, raster: &mut Raster, std: f32, rng: &mut KeyedRng) {
        for run in raster.values.chunks_mut(Self::RUN).filter(|_| std > 0.0) {
            let noise = &self.0[rng.random_range(0..self.0.len() - Self::RUN)..];
            run.iter_mut()
                .zip(noise)
                .for_each(|(value, noise)| *value = (*value + std * noise).clamp(0.0, 1.0));
        }
    }
}
