//! Anything that moves through a clip: an object or a distractor.

use std::f32::consts::TAU;
use std::ops::Range;

use rand::RngExt;

use super::blob::Blob;
use super::camera::CameraPose;
use super::config::SceneConfig;
use super::glyphs::Glyph;
use super::raster::{Raster, WHITE};
use crate::geometry::RotatedBox;
use crate::rng::KeyedRng;

/// The periods of the oscillations of size and of aspect ratio, in frames.
const GROWTH_PERIODS: Range<f32> = 40.0..120.0;
const PULSE_PERIODS: Range<f32> = 8.0..16.0;

pub(super) enum Appearance<'a> {
    /// A white block of `[width, height]` whole pixels.
    Pixels([u8; 2]),
    Glyph(Glyph<'a>),
    Blob(Blob<'a>),
}

pub(super) struct Sprite<'a> {
    pub(super) appearance: Appearance<'a>,
    pub(super) class: usize,
    /// For each frame, in the scene's coordinates.
    pub(super) boxes: Vec<RotatedBox>,
    /// For each frame. Only [`Appearance::Pixels`] uses it.
    brightness: Vec<f32>,
}

impl<'a> Sprite<'a> {
    pub(super) fn new(appearance: Appearance<'a>, class: usize, boxes: Vec<RotatedBox>) -> Self {
        let brightness = vec![1.0; boxes.len()];
        Self { appearance, class, boxes, brightness }
    }

    /// Adds the config's spin, growth and pulse.
    pub(super) fn animated(mut self, config: &SceneConfig, rng: &mut KeyedRng) -> Self {
        let angular_velocity: f32 = config.spin * rng.random_range(-1.0..1.0);
        let growth_wave = Sinusoid::sample(GROWTH_PERIODS, rng);
        let pulse_wave = Sinusoid::sample(PULSE_PERIODS, rng);
        for (t, (region, brightness)) in self.boxes.iter_mut().zip(&mut self.brightness).enumerate() {
            let time = if config.speed == 0.0 { 0.0 } else { t as f32 };
            let log_scale = config.growth * growth_wave.at(time);
            let pulse = config.pulse * pulse_wave.at(time) / 2.0;
            let log_stretch = match &self.appearance {
                Appearance::Pixels(_) => {
                    *brightness = 1.0 - config.pulse / 2.0 + pulse;
                    continue;
                }
                Appearance::Glyph(_) => pulse,
                Appearance::Blob(blob) => pulse + blob.log_stretch,
            };
            region.size[0] *= (log_scale + log_stretch).exp();
            region.size[1] *= (log_scale - log_stretch).exp();
            region.angle = angular_velocity * time;
        }
        self
    }

    /// Draws the sprite in frame `t`.
    pub(super) fn draw(&self, raster: &mut Raster, t: usize, camera: &CameraPose) {
        let region = camera.box_in_frame(self.boxes[t]);
        match &self.appearance {
            Appearance::Pixels(size) => {
                let size = size.map(f32::from);
                let centre = [0, 1].map(|axis| region.centre[axis].floor() + size[axis] / 2.0);
                raster.fill_box(RotatedBox { centre, size, angle: 0.0 }, [self.brightness[t]; 3]);
            }
            Appearance::Glyph(glyph) => {
                raster.draw(region, [glyph.extent; 2], |point| Some((WHITE, glyph.alpha(point)?)));
            }
            Appearance::Blob(blob) => blob.draw(raster, region, t),
        }
    }
}

struct Sinusoid {
    /// In cycles.
    phase: f32,
    /// In frames.
    period: f32,
}

impl Sinusoid {
    fn sample(periods: Range<f32>, rng: &mut KeyedRng) -> Self {
        let phase = rng.random();
        let period = rng.random_range(periods);
        Self { phase, period }
    }

    fn at(&self, time: f32) -> f32 {
        (TAU * (self.phase + time / self.period)).sin()
    }
}
