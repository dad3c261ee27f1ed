//! Something that moves through a take: an object, or a piece of clutter.

use std::f32::consts::TAU;

use rand::RngExt;

use super::blob::Blob;
use super::config::Script;
use super::glyphs::Glyph;
use super::raster::Sheet;
use crate::geometry::{Point, Pose};
use crate::rng::Stream;

pub(super) enum Look<'a> {
    /// So many whole white pixels across and down.
    Pixels([u8; 2]),
    Glyph(Glyph<'a>),
    Blob(Blob<'a>),
}

pub(super) struct Actor<'a> {
    pub(super) look: Look<'a>,
    pub(super) class: usize,
    pub(super) poses: Vec<Pose>,
    /// The brightness of [`Look::Pixels`] in each frame.
    lights: Vec<f32>,
}

impl<'a> Actor<'a> {
    pub(super) fn new(look: Look<'a>, class: usize, poses: Vec<Pose>) -> Self {
        Self { look, class, lights: vec![1.0; poses.len()], poses }
    }

    /// Adds the script's turning, growth and pulse.
    pub(super) fn animated(mut self, script: &Script, rng: &mut Stream) -> Self {
        let spin = script.spin * rng.random_range(-1.0..1.0);
        let [swell, beat] = [40.0..120.0, 8.0..16.0].map(|periods| {
            let (phase, period): (f32, f32) = (rng.random(), rng.random_range(periods));
            move |t: usize| (TAU * (phase + t as f32 / period)).sin()
        });
        for (t, (pose, light)) in self.poses.iter_mut().zip(&mut self.lights).enumerate() {
            let t = if script.speed == 0.0 { 0 } else { t };
            let (growth, pulse) = (script.growth * swell(t), script.pulse * beat(t) / 2.0);
            let stretch = match &self.look {
                Look::Pixels(_) => {
                    *light = 1.0 - script.pulse / 2.0 + pulse;
                    continue;
                }
                Look::Glyph(_) => pulse,
                Look::Blob(blob) => pulse + blob.stretch,
            };
            pose.size = [pose.size[0] * (growth + stretch).exp(), pose.size[1] * (growth - stretch).exp()];
            pose.angle = spin * t as f32;
        }
        self
    }

    /// Paints frame `t` as a camera at `origin` sees it.
    pub(super) fn paint(&self, sheet: &mut Sheet, t: usize, origin: Point) {
        let pose = self.poses[t].seen_from(origin, 1.0);
        match &self.look {
            Look::Pixels(size) => {
                let size = size.map(f32::from);
                let centre = [0, 1].map(|axis| pose.centre[axis].floor() + size[axis] / 2.0);
                sheet.fill(Pose { centre, size, angle: 0.0 }, [self.lights[t]; 3]);
            }
            Look::Glyph(glyph) => {
                sheet.stamp(pose, [glyph.reach; 2], |point| Some(([1.0; 3], glyph.ink(point)?)))
            }
            Look::Blob(blob) => blob.paint(sheet, pose, t),
        }
    }
}
