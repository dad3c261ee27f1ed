//! One moving scene, whose motions, objects, backgrounds and troubles combine freely.

mod blob;
mod camera;
mod config;
mod glyphs;
mod raster;
mod sprite;
mod textures;

use std::path::Path;

use rand::RngExt;
use rand::seq::IndexedRandom;

pub use config::{Background, Object, SceneConfig};

use super::motion::{Bounds, Motion};
use super::world::{Clip, Frames};
use crate::data::Split;
use crate::data::mnist::Mnist;
use crate::error::DataError;
use crate::geometry::RotatedBox;
use crate::rng::KeyedRng;
use blob::Blob;
use camera::Camera;
use glyphs::Glyphs;
use raster::Raster;
use sprite::{Appearance, Sprite};
use textures::{Texture, TextureSet};

/// An occluder can be seen, but is much darker than an object.
const OCCLUDER: [f32; 3] = [0.25; 3];

/// One episode with all its labels. They give the loss and the score; the agent never sees them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelledClip {
    /// The pose of each object in each frame.
    pub paths: Vec<Vec<RotatedBox>>,
    /// The class of each object.
    pub classes: Vec<usize>,
    /// What the retina looks at.
    pub frames: Frames,
}

impl LabelledClip {
    /// The episode of a world that has one target, of `size` pixels.
    pub fn of(clip: Clip, size: f32) -> Self {
        let path = clip.path.into_iter().map(|point| RotatedBox::square(point, size)).collect();
        Self { paths: vec![path], classes: vec![0], frames: clip.frames }
    }

    /// The number of frames.
    pub fn count(&self) -> usize {
        self.paths[0].len()
    }
}

/// A [`SceneConfig`] with the digits and pictures that it needs. All parts of a take come from its own split.
pub struct ClipGenerator {
    script: SceneConfig,
    glyphs: Glyphs,
    tiles: TextureSet,
    grain: camera::NoiseTable,
}

impl ClipGenerator {
    /// `photos` is read for [`Background::Photos`], and `digits` for [`Object::Digit`].
    ///
    /// # Panics
    /// If the script needs digits and gets none, has no motion, or its object is wider than its field.
    pub fn new(script: SceneConfig, photos: &Path, digits: Option<Mnist>) -> Result<Self, DataError> {
        assert!(
            !script.motions.is_empty() && script.size < script.shape.width.min(script.shape.height) as f32
        );
        let glyphs = match script.object {
            Object::Digit => Glyphs::digits(digits.expect("a scene of digits is given digits")),
            Object::Shape => Glyphs::shapes(),
            Object::Ball | Object::Blob => Glyphs::disc(),
        };
        let tiles = match (script.background, script.object) {
            (Background::Photos, _) => TextureSet::photos(photos)?,
            (Background::Painted, _) | (_, Object::Blob) => TextureSet::painted(),
            (Background::Black, _) => TextureSet::default(),
        };
        Ok(Self { script, glyphs, tiles, grain: camera::NoiseTable::new() })
    }

    /// Draws an episode. All its randomness comes from `rng`.
    pub fn take(&self, split: Split, rng: &mut KeyedRng) -> LabelledClip {
        let script = &self.script;
        let objects: Vec<Sprite> = (0..script.objects).map(|_| self.object(split, rng)).collect();
        let count = objects.iter().map(|object| object.poses.len()).min().unwrap_or_default();
        let clutter: Vec<Sprite> = (0..script.clutter).map(|_| self.piece(&objects[0], split, rng)).collect();
        let occluders: Vec<RotatedBox> = (0..script.occluders).map(|_| self.occluder(rng)).collect();
        let ground = (script.background != Background::Black).then(|| self.tiles.texture(split, rng));
        let camera = Camera::new(script, count, rng);

        let mut pixels = vec![0.0; count * script.shape.values()];
        for (t, frame) in pixels.chunks_mut(script.shape.values()).enumerate() {
            if script.is_dark(t) {
                continue;
            }
            let (mut raster, shot) = (Raster::new(frame, script.shape), &camera.shots[t]);
            if let Some(ground) = &ground {
                self.cover(&mut raster, ground, shot.ground);
            }
            let (behind, ahead) = clutter.split_at(clutter.len() - clutter.len() / 4);
            for sprite in behind.iter().chain(&objects).chain(ahead) {
                sprite.paint(&mut raster, t, shot.origin);
            }
            for occluder in &occluders {
                raster.fill(occluder.seen_from(shot.origin, 1.0), OCCLUDER);
            }
            shot.develop(&mut raster);
            self.grain.add(&mut raster, script.noise + shot.noise, rng);
        }
        let path = |object: &Sprite| {
            object
                .poses
                .iter()
                .zip(&camera.shots)
                .map(|(pose, shot)| pose.seen_from(shot.origin, 1.0))
                .collect()
        };
        LabelledClip {
            paths: objects.iter().map(path).collect(),
            classes: objects.iter().map(|object| object.class).collect(),
            frames: Frames::Pixels(pixels),
        }
    }

    /// Poses of an object of `size` that stays inside the field.
    fn poses(&self, motion: Motion, size: f32, rng: &mut KeyedRng) -> Vec<RotatedBox> {
        let SceneConfig { shape, speed, steps, .. } = self.script;
        let margin = (size - 1.0) / 2.0;
        let bounds =
            Bounds { size: [shape.width, shape.height].map(|side| side as f32 - 2.0 * margin), speed, steps };
        let place = |point: [f32; 2]| RotatedBox::square(point.map(|value| value + margin), size);
        bounds.path(motion, rng).into_iter().map(place).collect()
    }

    fn object(&self, split: Split, rng: &mut KeyedRng) -> Sprite<'_> {
        let script = &self.script;
        let poses = self.poses(*script.motions.choose(rng).expect("there is a motion"), script.size, rng);
        let (look, class) = match script.object {
            Object::Ball if script.size == 1.0 => (Appearance::Pixels([1, 1]), 0),
            Object::Blob => (Appearance::Blob(Blob::new(&self.tiles, split, rng)), 0),
            _ => {
                let (glyph, class) = self.glyphs.pick(split, rng);
                (Appearance::Glyph(glyph), class)
            }
        };
        Sprite::new(look, class, poses).animated(script, rng)
    }

    /// A piece of clutter, which is made of the same stuff as `object`.
    fn piece<'a>(&'a self, object: &Sprite<'a>, split: Split, rng: &mut KeyedRng) -> Sprite<'a> {
        let (look, share) = match &object.look {
            Appearance::Pixels(_) => {
                (Appearance::Pixels([[2, 1], [1, 2], [2, 2]][rng.random_range(0..3)]), 1.0)
            }
            Appearance::Glyph(_) => {
                (Appearance::Glyph(self.glyphs.pick(split, rng).0.piece(rng)), glyphs::PIECE)
            }
            Appearance::Blob(blob) => (Appearance::Blob(blob.rival(&self.tiles, split, rng)), 1.0),
        };
        let size = (share * self.script.size).max(1.0);
        Sprite::new(look, 0, self.poses(Motion::Bounce, size, rng)).animated(&self.script, rng)
    }

    fn occluder(&self, rng: &mut KeyedRng) -> RotatedBox {
        let field = [self.script.shape.width, self.script.shape.height].map(|side| side as f32);
        let size = field.map(|side| side * rng.random_range(0.25..0.5));
        let centre = [0, 1].map(|axis| size[axis] / 2.0 + (field[axis] - size[axis]) * rng.random::<f32>());
        RotatedBox { centre, size, angle: 0.0 }
    }

    fn cover(&self, raster: &mut Raster, ground: &Texture, [left, top]: [f32; 2]) {
        // White objects would vanish on a white wall.
        let light = if self.script.object == Object::Blob { 1.0 } else { 0.7 };
        raster.cover(|[x, y]| {
            let [red, green, blue] = ground.colour([x + left, y + top]);
            [light * red, light * green, light * blue]
        });
    }
}

#[cfg(test)]
mod tests;
