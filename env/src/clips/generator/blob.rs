//! A stand-in for whatever people track: textured lobes that bend, turn away and hang on a larger body.

use std::f32::consts::TAU;

use rand::RngExt;

use super::raster::Raster;
use super::textures::{Texture, TextureSet};
use crate::data::Split;
use crate::geometry::{Point, RotatedBox};
use crate::rng::KeyedRng;

/// Pixels of skin in half a box.
const SKIN: f32 = 16.0;

/// An ellipse, or a box with round corners, in the coordinates of the blob's box.
#[derive(Clone)]
struct Lobe<'a> {
    centre: Point,
    radii: [f32; 2],
    boxy: bool,
    /// How far it swings along each axis, and its phase.
    swing: [f32; 3],
    texture: Texture<'a>,
}

#[derive(Clone)]
pub(super) struct Blob<'a> {
    /// Half the logarithm of its width over its height.
    pub(super) stretch: f32,
    /// From back to front.
    lobes: Vec<Lobe<'a>>,
    /// How far waves bend it, and their phases.
    bend: f32,
    phases: [f32; 2],
    /// Its skin slides this far in a frame, as on a body that turns away.
    slide: [f32; 2],
}

impl<'a> Blob<'a> {
    pub(super) fn new(tiles: &'a TextureSet, split: Split, rng: &mut KeyedRng) -> Self {
        // The square leaves most blobs calm, and a few wild.
        let [bend, swing, slide] = [0.25, 0.4, 0.25].map(|most| most * rng.random::<f32>().powi(2));
        let (own, mut lobes) = (tiles.texture(split, rng), Vec::new());
        let mut add = |centre: Point, radii: [f32; 2], swing: f32, rng: &mut KeyedRng| {
            let mut texture = tiles.texture(split, rng);
            if rng.random() {
                texture.base = own.base;
            }
            let swing =
                [swing * rng.random_range(-1.0..1.0), swing * rng.random_range(-1.0..1.0), rng.random()];
            lobes.push(Lobe { centre, radii, boxy: rng.random_bool(0.3), swing, texture });
        };
        let pair = |low: f32, high: f32, rng: &mut KeyedRng| [(); 2].map(|()| rng.random_range(low..high));
        if rng.random_bool(0.4) {
            let (sin, cos) = rng.random_range(0.0..TAU).sin_cos();
            let (distance, radii) = (rng.random_range(0.5..2.5), pair(1.0, 2.0, rng));
            add([distance * cos, distance * sin], radii, swing, rng);
        }
        let slimmest = if rng.random_bool(0.3) { 0.4 } else { 0.85 };
        add([0.0; 2], pair(slimmest, 1.15, rng), 0.0, rng);
        for _ in 0..rng.random_range(0..5) {
            add(pair(-0.7, 0.7, rng), pair(0.12, 0.55, rng), swing, rng);
        }
        let (stretch, phases) = (rng.random_range(-0.45..0.45), rng.random());
        Self { stretch, lobes, bend, phases, slide: pair(-1.0, 1.0, rng).map(|value| slide * value) }
    }

    /// A stranger, or a look-alike with the same outline and colours.
    pub(super) fn rival(&self, tiles: &'a TextureSet, split: Split, rng: &mut KeyedRng) -> Self {
        if rng.random_bool(0.7) {
            return Self::new(tiles, split, rng);
        }
        let mut twin = self.clone();
        for lobe in &mut twin.lobes {
            let base = std::mem::replace(&mut lobe.texture, tiles.texture(split, rng)).base;
            lobe.texture.base = base;
        }
        twin
    }

    pub(super) fn paint(&self, raster: &mut Raster, pose: RotatedBox, t: usize) {
        let (time, (sin, cos)) = (t as f32, pose.angle.sin_cos());
        for lobe in &self.lobes {
            let swung = wave(lobe.swing[2] + 0.17 * time);
            let centre = [0, 1].map(|axis| lobe.centre[axis] + swung * lobe.swing[axis]);
            let [x, y] = [0, 1].map(|axis| centre[axis] * pose.size[axis] / 2.0);
            let place = RotatedBox {
                centre: [pose.centre[0] + cos * x - sin * y, pose.centre[1] + sin * x + cos * y],
                size: [0, 1].map(|axis| pose.size[axis] * lobe.radii[axis]),
                ..pose
            };
            let sharpness = place.size[0].min(place.size[1]) / 4.0;
            let reach = lobe.radii.map(|radius| 1.0 + self.bend / radius);
            let ([width, height], shrink) = (lobe.radii, lobe.radii.map(f32::recip));
            let phases = [0, 1].map(|axis| self.phases[axis] + 0.45 * centre[1 - axis] + 0.13 * time);
            raster.stamp(place, reach, |[x, y]| {
                let (x, y) = (x * width, y * height);
                let (x, y) =
                    (x + self.bend * wave(0.45 * y + phases[0]), y + self.bend * wave(0.45 * x + phases[1]));
                let (u, v) = ((x * shrink[0]).powi(2), (y * shrink[1]).powi(2));
                let depth = 1.0 - if lobe.boxy { (u * u + v * v).sqrt() } else { u + v };
                let on_skin = [SKIN * (x + time * self.slide[0]), SKIN * (y + time * self.slide[1])];
                (depth > 0.0).then(|| (lobe.texture.colour(on_skin), (depth * sharpness).min(1.0)))
            });
        }
    }
}

/// Nearly a sine of period 1, and far cheaper.
#[inline(always)]
fn wave(phase: f32) -> f32 {
    let phase = phase + 64.0;
    let part = 2.0 * (phase - (phase as i32) as f32) - 1.0;
    4.0 * part * (1.0 - part.abs())
}
