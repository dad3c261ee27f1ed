//! A stand-in for a generic tracking target: textured parts that deform and change their appearance.
//!
//! Lengths are in *box coordinates*, where the blob's box is `[-1, 1]²`. Phases are in cycles.

use std::f32::consts::TAU;
use std::ops::Range;

use rand::RngExt;

use super::raster::Raster;
use super::textures::{Texture, TextureSet};
use crate::data::Split;
use crate::geometry::{Point, RotatedBox};
use crate::rng::KeyedRng;

/// Texture pixels in one unit of box coordinates.
const TEXTURE_SCALE: f32 = 16.0;

const MAX_WARP: f32 = 0.25;
const MAX_SWING: f32 = 0.4;
const MAX_TEXTURE_SPEED: f32 = 0.25;
const MAX_LOG_STRETCH: f32 = 0.45;
/// In cycles a frame.
const SWING_FREQUENCY: f32 = 0.17;
const WARP_FREQUENCY: f32 = 0.13;
/// In cycles a unit.
const WARP_SPATIAL_FREQUENCY: f32 = 0.45;

/// The chance that the target is attached to something larger, as a face is to a body.
const ATTACHED_PROBABILITY: f64 = 0.4;
/// The chance that the main part may leave much of the box empty.
const SLIM_PROBABILITY: f64 = 0.3;
const SUPERELLIPSE_PROBABILITY: f64 = 0.3;
/// The chance that a distractor is a new blob, and no look-alike of the target.
const UNRELATED_PROBABILITY: f64 = 0.7;

#[derive(Clone)]
struct Part<'a> {
    centre: Point,
    radii: [f32; 2],
    /// `x⁴ + y⁴ < 1`, a box with round corners, in place of an ellipse.
    is_superellipse: bool,
    /// The amplitude with which the centre oscillates, along x and y.
    swing: [f32; 2],
    swing_phase: f32,
    texture: Texture<'a>,
}

#[derive(Clone)]
pub(super) struct Blob<'a> {
    /// Half the logarithm of the aspect ratio, width over height.
    pub(super) log_stretch: f32,
    /// From back to front.
    parts: Vec<Part<'a>>,
    /// The amplitude of a travelling wave that deforms all parts.
    warp: f32,
    warp_phases: [f32; 2],
    /// The texture slides this far a frame, which imitates out-of-plane rotation.
    texture_velocity: [f32; 2],
}

impl<'a> Blob<'a> {
    pub(super) fn sample(textures: &'a TextureSet, split: Split, rng: &mut KeyedRng) -> Self {
        // Squaring makes each deformation weak in most blobs, and strong in a few.
        let [warp, swing, texture_speed] =
            [MAX_WARP, MAX_SWING, MAX_TEXTURE_SPEED].map(|max| max * rng.random::<f32>().powi(2));
        let shared_colour = textures.sample(split, rng).base_colour;
        let sample_part = |centre: Point, radii: [f32; 2], max_swing: f32, rng: &mut KeyedRng| {
            let mut texture = textures.sample(split, rng);
            if rng.random() {
                texture.base_colour = shared_colour;
            }
            let swing = uniform_pair(-1.0..1.0, rng).map(|value| max_swing * value);
            let swing_phase = rng.random();
            let is_superellipse = rng.random_bool(SUPERELLIPSE_PROBABILITY);
            Part { centre, radii, is_superellipse, swing, swing_phase, texture }
        };

        let mut parts = Vec::new();
        // A large part behind the target, mostly outside its box.
        if rng.random_bool(ATTACHED_PROBABILITY) {
            let (sin, cos) = rng.random_range(0.0..TAU).sin_cos();
            let distance: f32 = rng.random_range(0.5..2.5);
            let radii = uniform_pair(1.0..2.0, rng);
            parts.push(sample_part([distance * cos, distance * sin], radii, swing, rng));
        }
        // The main part, which does not swing.
        let min_radius = if rng.random_bool(SLIM_PROBABILITY) { 0.4 } else { 0.85 };
        let radii = uniform_pair(min_radius..1.15, rng);
        parts.push(sample_part([0.0; 2], radii, 0.0, rng));
        // Small parts in front of it.
        let num_small_parts: i32 = rng.random_range(0..5);
        for _ in 0..num_small_parts {
            let centre = uniform_pair(-0.7..0.7, rng);
            let radii = uniform_pair(0.12..0.55, rng);
            parts.push(sample_part(centre, radii, swing, rng));
        }

        let log_stretch = rng.random_range(-MAX_LOG_STRETCH..MAX_LOG_STRETCH);
        let warp_phases = rng.random();
        let texture_velocity = uniform_pair(-1.0..1.0, rng).map(|value| texture_speed * value);
        Self { log_stretch, parts, warp, warp_phases, texture_velocity }
    }

    /// An unrelated blob, or a look-alike with the same shape and colours but other textures.
    pub(super) fn distractor(&self, textures: &'a TextureSet, split: Split, rng: &mut KeyedRng) -> Self {
        if rng.random_bool(UNRELATED_PROBABILITY) {
            return Self::sample(textures, split, rng);
        }
        let mut look_alike = self.clone();
        for part in &mut look_alike.parts {
            let base_colour = part.texture.base_colour;
            part.texture = textures.sample(split, rng);
            part.texture.base_colour = base_colour;
        }
        look_alike
    }

    /// Draws the blob as it is in frame `t`, with `region` as its box.
    pub(super) fn draw(&self, raster: &mut Raster, region: RotatedBox, t: usize) {
        for part in &self.parts {
            self.draw_part(raster, part, region, t as f32);
        }
    }

    fn draw_part(&self, raster: &mut Raster, part: &Part, region: RotatedBox, time: f32) {
        let swing = fast_sine(part.swing_phase + SWING_FREQUENCY * time);
        let centre = [0, 1].map(|axis| part.centre[axis] + swing * part.swing[axis]);
        let part_region = RotatedBox {
            centre: region.point_at([0, 1].map(|axis| centre[axis] * region.size[axis] / 2.0)),
            size: [0, 1].map(|axis| region.size[axis] * part.radii[axis]),
            angle: region.angle,
        };
        // Anti-aliases the edge over about a pixel.
        let edge_sharpness = part_region.size[0].min(part_region.size[1]) / 4.0;
        let extent = part.radii.map(|radius| 1.0 + self.warp / radius);
        let inverse_radii = part.radii.map(f32::recip);
        // The displacement along each axis is a wave along the other.
        let [phase_x, phase_y] = [0, 1].map(|axis| {
            self.warp_phases[axis] + WARP_SPATIAL_FREQUENCY * centre[1 - axis] + WARP_FREQUENCY * time
        });
        let texture_offset = self.texture_velocity.map(|velocity| time * velocity);

        raster.draw(part_region, extent, |in_part| {
            let x = in_part[0] * part.radii[0];
            let y = in_part[1] * part.radii[1];
            let warped_x = x + self.warp * fast_sine(WARP_SPATIAL_FREQUENCY * y + phase_x);
            let warped_y = y + self.warp * fast_sine(WARP_SPATIAL_FREQUENCY * x + phase_y);
            let x2 = (warped_x * inverse_radii[0]).powi(2);
            let y2 = (warped_y * inverse_radii[1]).powi(2);
            let squared_norm = if part.is_superellipse { (x2 * x2 + y2 * y2).sqrt() } else { x2 + y2 };
            let depth = 1.0 - squared_norm;
            (depth > 0.0).then(|| {
                let u = TEXTURE_SCALE * (warped_x + texture_offset[0]);
                let v = TEXTURE_SCALE * (warped_y + texture_offset[1]);
                let alpha = (depth * edge_sharpness).min(1.0);
                (part.texture.colour([u, v]), alpha)
            })
        });
    }
}

fn uniform_pair(range: Range<f32>, rng: &mut KeyedRng) -> [f32; 2] {
    std::array::from_fn(|_| rng.random_range(range.clone()))
}

/// About `−sin(2π × phase)`, from two parabolas. It is far cheaper than `sin`.
#[inline(always)]
fn fast_sine(phase: f32) -> f32 {
    // A cast floors only positive numbers.
    let positive = phase + 64.0;
    let fraction = positive - (positive as i32) as f32;
    let x = 2.0 * fraction - 1.0;
    4.0 * x * (1.0 - x.abs())
}
