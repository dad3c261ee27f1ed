//! A procedural generator of tracking clips. Motions, objects, backgrounds and nuisances combine freely.

mod blob;
mod camera;
mod config;
mod dead_leaves;
mod glyphs;
mod noise;
mod raster;
mod sprite;
#[cfg(test)]
mod tests;
mod textures;

use std::path::Path;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::labelled_clip::LabelledClip;
use super::motion::{Bounds, Motion};
use super::world::Frames;
use crate::data::mnist::Mnist;
use crate::data::{DataRecord, Split};
use crate::error::DataError;
use crate::geometry::{Point, RotatedBox};
use crate::rng::KeyedRng;
use blob::Blob;
use camera::CameraPose;
pub use config::{Background, Object, SceneConfig};
use glyphs::{FRAGMENT_SCALE, GlyphSet};
use noise::NoiseTable;
use raster::{Colour, Raster};
use sprite::{Appearance, Sprite};
use textures::{Texture, TextureSet};

/// An occluder is visible, but much darker than an object.
const OCCLUDER_COLOUR: Colour = [0.25; 3];
/// Dims the background behind white objects, which would vanish on a white wall.
const DIMMED_BACKGROUND: f32 = 0.7;
/// `[width, height]` of the distractors of a one-pixel ball.
const PIXEL_DISTRACTORS: [[u8; 2]; 3] = [[2, 1], [1, 2], [2, 2]];

/// Samples clips as a [`SceneConfig`] describes them. All digits and textures of a clip come from its split.
pub struct ClipGenerator {
    config: SceneConfig,
    glyphs: GlyphSet,
    textures: TextureSet,
    noise: NoiseTable,
}

/// The layers of one clip.
struct Scene<'a> {
    objects: Vec<Sprite<'a>>,
    distractors: Vec<Sprite<'a>>,
    occluders: Vec<RotatedBox>,
    background: Option<Texture<'a>>,
}

impl ClipGenerator {
    /// The folder `photos` is read for [`Background::Photos`], and `digits` for [`Object::Digit`].
    ///
    /// # Panics
    /// If the config needs digits and gets none, has no motion, or its object does not fit in a frame.
    pub fn new(config: SceneConfig, photos: &Path, digits: Option<Mnist>) -> Result<Self, DataError> {
        Self::new_recorded(config, photos, digits, &mut DataRecord::default())
    }

    /// A generator that reads the photographs as the run of `record` did. A new record is filled in.
    pub fn new_recorded(
        config: SceneConfig,
        photos: &Path,
        digits: Option<Mnist>,
        record: &mut DataRecord,
    ) -> Result<Self, DataError> {
        assert!(!config.motions.is_empty());
        assert!(config.size < config.shape.width.min(config.shape.height) as f32);
        let glyphs = match config.object {
            Object::Digit => GlyphSet::digits(digits.expect("a scene of digits is given digits")),
            Object::Shape => GlyphSet::shapes(),
            Object::Ball | Object::Blob => GlyphSet::disc(),
        };
        let textures = match (config.background, config.object) {
            (Background::Photos, _) => TextureSet::photos(photos, record)?,
            (Background::Painted, _) | (_, Object::Blob) => TextureSet::procedural(),
            (Background::Black, _) => TextureSet::default(),
        };
        Ok(Self { config, glyphs, textures, noise: NoiseTable::new() })
    }

    /// Samples an episode. All its randomness comes from `rng`.
    pub fn clip(&self, split: Split, rng: &mut KeyedRng) -> LabelledClip {
        let config = &self.config;
        let scene = self.sample_scene(split, rng);
        let num_frames = scene.objects.iter().map(|object| object.boxes.len()).min().unwrap_or_default();
        let cameras = camera::sample_poses(config, num_frames, rng);

        let mut pixels = vec![0.0; num_frames * config.shape.values()]; // [T, C, H, W]
        for (t, frame) in pixels.chunks_mut(config.shape.values()).enumerate() {
            if config.is_dark(t) {
                continue;
            }
            let camera = &cameras[t];
            let mut raster = Raster::new(frame, config.shape);
            self.draw_scene(&mut raster, &scene, t, camera);
            camera.apply_effects(&mut raster);
            self.noise.add(raster.values, config.noise + camera.noise_std, rng);
        }

        let ground_truth = |object: &Sprite| {
            let frames = object.boxes.iter().zip(&cameras);
            frames.map(|(&in_scene, camera)| camera.box_in_frame(in_scene)).collect()
        };
        LabelledClip {
            paths: scene.objects.iter().map(ground_truth).collect(),
            classes: scene.objects.iter().map(|object| object.class).collect(),
            frames: Frames::Pixels(pixels),
        }
    }

    fn sample_scene(&self, split: Split, rng: &mut KeyedRng) -> Scene<'_> {
        let config = &self.config;
        let objects: Vec<Sprite> = (0..config.objects).map(|_| self.sample_object(split, rng)).collect();
        let distractors =
            (0..config.clutter).map(|_| self.sample_distractor(&objects[0], split, rng)).collect();
        let occluders = (0..config.occluders).map(|_| self.sample_occluder(rng)).collect();
        let background = (config.background != Background::Black).then(|| self.textures.sample(split, rng));
        Scene { objects, distractors, occluders, background }
    }

    fn sample_object(&self, split: Split, rng: &mut KeyedRng) -> Sprite<'_> {
        let config = &self.config;
        let motion = *config.motions.choose(rng).expect("there is a motion");
        let boxes = self.sample_boxes(motion, config.size, rng);
        let (appearance, class) = match config.object {
            Object::Ball if config.size == 1.0 => (Appearance::Pixels([1, 1]), 0),
            Object::Blob => (Appearance::Blob(Blob::sample(&self.textures, split, rng)), 0),
            Object::Ball | Object::Shape | Object::Digit => {
                let (glyph, class) = self.glyphs.sample(split, rng);
                (Appearance::Glyph(glyph), class)
            }
        };
        Sprite::new(appearance, class, boxes).animated(config, rng)
    }

    /// A piece of clutter with the same kind of appearance as `object`.
    fn sample_distractor<'a>(&'a self, object: &Sprite<'a>, split: Split, rng: &mut KeyedRng) -> Sprite<'a> {
        let (appearance, scale) = match &object.appearance {
            Appearance::Pixels(_) => {
                let size = PIXEL_DISTRACTORS[rng.random_range(0..PIXEL_DISTRACTORS.len())];
                (Appearance::Pixels(size), 1.0)
            }
            Appearance::Glyph(_) => {
                let (glyph, _) = self.glyphs.sample(split, rng);
                (Appearance::Glyph(glyph.random_fragment(rng)), FRAGMENT_SCALE)
            }
            Appearance::Blob(blob) => (Appearance::Blob(blob.distractor(&self.textures, split, rng)), 1.0),
        };
        let size = (scale * self.config.size).max(1.0);
        let boxes = self.sample_boxes(Motion::Bounce, size, rng);
        Sprite::new(appearance, 0, boxes).animated(&self.config, rng)
    }

    /// The path of a square of `size` pixels that stays inside the frame.
    fn sample_boxes(&self, motion: Motion, size: f32, rng: &mut KeyedRng) -> Vec<RotatedBox> {
        let margin = (size - 1.0) / 2.0;
        let bounds = Bounds {
            size: self.frame_size().map(|side| side - 2.0 * margin),
            speed: self.config.speed,
            max_steps: self.config.steps,
        };
        let path = bounds.sample_path(motion, rng);
        path.into_iter().map(|[x, y]| RotatedBox::square([x + margin, y + margin], size)).collect()
    }

    /// A box inside the frame, a quarter to a half as wide and as high.
    fn sample_occluder(&self, rng: &mut KeyedRng) -> RotatedBox {
        let frame = self.frame_size();
        let size = frame.map(|side| side * rng.random_range(0.25..0.5));
        let centre = [0, 1].map(|axis| size[axis] / 2.0 + (frame[axis] - size[axis]) * rng.random::<f32>());
        RotatedBox { centre, size, angle: 0.0 }
    }

    /// `[width, height]` in pixels.
    fn frame_size(&self) -> [f32; 2] {
        [self.config.shape.width as f32, self.config.shape.height as f32]
    }

    /// Draws frame `t` from back to front.
    fn draw_scene(&self, raster: &mut Raster, scene: &Scene, t: usize, camera: &CameraPose) {
        if let Some(background) = &scene.background {
            self.draw_background(raster, background, camera.background_origin);
        }
        // A quarter of the distractors pass in front of the objects.
        let num_in_front = scene.distractors.len() / 4;
        let (behind, in_front) = scene.distractors.split_at(scene.distractors.len() - num_in_front);
        for sprite in behind.iter().chain(&scene.objects).chain(in_front) {
            sprite.draw(raster, t, camera);
        }
        for &occluder in &scene.occluders {
            raster.fill_box(camera.box_in_frame(occluder), OCCLUDER_COLOUR);
        }
    }

    fn draw_background(&self, raster: &mut Raster, texture: &Texture, [left, top]: Point) {
        let brightness = if self.config.object == Object::Blob { 1.0 } else { DIMMED_BACKGROUND };
        raster.fill_with(|[x, y]| {
            let [red, green, blue] = texture.colour([x + left, y + top]);
            [brightness * red, brightness * green, brightness * blue]
        });
    }
}
