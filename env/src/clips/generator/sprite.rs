//! Something that moves through a take: an object, or a piece of clutter.

use std::f32::consts::TAU;

use rand::RngExt;

use super::blob::Blob;
use super::config::SceneConfig;
use super::glyphs::Glyph;
use super::raster::Raster;
use crate::geometry::{Point, RotatedBox};
use crate::rng::KeyedRng;

pub(super) enum Appearance<'a> {
    /// So many whole white pixels across and down.
    Pixels([u8; 2]),
    Glyph(Glyph<'a>),
    Blob(Blob<'a>),
}

pub(super) struct Sprite<'a> {
    pub(super) look: Appearance<'a>,
    pub(super) class: usize,
    pub(super) poses: Vec<RotatedBox>,
    /// The brightness of [`Appearance::Pixels`] in each frame.
    lights: Vec<f32>,
}

impl<'a> Sprite<'a> {
    pub(super) fn new(look: Appearance<'a>, class: usize, poses: Vec<RotatedBox>) -> Self {
        Self { look, class, lights: vec![1.0; poses.len()], poses }
    }

    /// Adds the script's turning, growth and pulse.
    pub(super) fn animated(mut self, script: &SceneConfig, rng: &mut KeyedRng) -> Self {
        let spin = script.spin * rng.random_range(-1.0..1.0);
        let [swell, beat] = [40.0..120.0, 8.0..16.0].map(|periods| {
            let (phase, period): (f32, f32) = (rng.random(), rng.random_range(periods));
            move |t: usize| (TAU * (phase + t as f32 / period)).sin()
        });
        for (t, (pose, light)) in self.poses.iter_mut().zip(&mut self.lights).enumerate() {
            let t = if script.speed == 0.0 { 0 } else { t };
            let (growth, pulse) = (script.growth * swell(t), script.pulse * beat(t) / 2.0);
            let stretch = match &self.look {
                Appearance::Pixels(_) => {
                    *light = 1.0 - script.pulse / 2.0 + pulse;
                    continue;
                }
                Appearance::Glyph(_) => pulse,
                Appearance::Blob(blob) => pulse + blob.stretch,
            };
            pose.size = [pose.size[0] * (growth + stretch).exp(), pose.size[1] * (growth - stretch).exp()];
            pose.angle = spin * t as f32;
        }
        self
    }

    /// Paints frame `t` as a camera at `origin` sees it.
    pub(super) fn paint(&self, raster: &mut Raster, t: usize, origin: Point) {
        let pose = self.poses[t].seen_from(origin, 1.0);
        match &self.look {
            Appearance::Pixels(size) => {
                let size = size.map(f32::from);
                let centre = [0, 1].map(|axis| pose.centre[axis].floor() + size[axis] / 2.0);
                raster.fill(RotatedBox { centre, size, angle: 0.0 }, [self.lights[t]; 3]);
            }
            Appearance::Glyph(glyph) => {
                raster.stamp(pose, [glyph.reach; 2], |point| Some(([1.0; 3], glyph.ink(point)?)))
            }
            Appearance::Blob(blob) => blob.paint(raster, pose, t),
        }
    }
}
