//! Draws clips from a generator or a world, and sends them to the device.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::clips::{
    Background, Ball, Clip, ClipGenerator, Frames, LabelledClip, Motion, Object, SceneConfig, World,
};
use foveate_env::data::{DataRecord, Split};
use foveate_env::geometry::{FrameShape, RotatedBox};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rayon::prelude::*;

use super::config::{ClipSourceConfig, TrackConfig};
use crate::error::{bad_input, require};
use crate::tasks::agent::FirstGaze;
use crate::tasks::datasets::mnist;
use crate::tasks::gaze::random_gaze;
use crate::tasks::images::upload_images;
use crate::train::{Setup, StopFlag};

enum Source {
    World(Arc<dyn World>),
    Generator(Box<ClipGenerator>),
}

/// Where episodes come from, with the frames that recur on the device.
pub(crate) struct ClipLoader {
    pub(super) config: TrackConfig,
    pub(super) shape: FrameShape,
    pub(super) device: Device,
    source: Source,
    gallery: Vec<f32>,
    gallery_on_device: Option<Tensor<4>>,
    stop: StopFlag,
}

/// A clip, and where the agent starts on each of its objects.
pub(crate) struct Episode {
    pub(crate) clip: LabelledClip,
    /// In `[-1, 1]²`.
    pub(super) first_gazes: Vec<[f32; 2]>,
    pub(super) first_boxes: Vec<RotatedBox>,
}

/// Episodes to be played together.
pub(crate) struct Batch {
    pub(crate) episodes: Vec<Episode>,
    /// `[count, C, H, W]`.
    pub(super) images: Tensor<4>,
    /// The image of each frame of each episode.
    pub(super) image_indices: Vec<Vec<u32>>,
}

impl ClipLoader {
    pub(crate) fn new(config: TrackConfig, setup: &Setup, record: &mut DataRecord) -> Result<Self> {
        let source = match &config.source {
            ClipSourceConfig::World => Source::World(setup.world.clone().ok_or_else(|| {
                bad_input!("`task` is custom, so only the program that defines its world can play it")
            })?),
            ClipSourceConfig::Ball(motion) => Source::World(Arc::new(Ball::new(*motion))),
            ClipSourceConfig::Generated { photos } => {
                Source::Generator(generator(&config.scene, photos, setup, record)?.into())
            }
        };
        let (shape, gallery) = match &source {
            Source::World(world) => (world.shape(), world.gallery()),
            Source::Generator(_) => (config.scene.shape, Vec::new()),
        };
        require!(shape.values() > 0, "the world's frames are empty: {shape:?}");
        require!(
            gallery.len() % shape.values() == 0,
            "the world's gallery is no whole number of frames of {shape:?}"
        );
        let device = setup.device.clone();
        let gallery_on_device = (!gallery.is_empty()).then(|| upload_images(gallery.clone(), shape, &device));
        Ok(Self { config, shape, device, source, gallery, gallery_on_device, stop: setup.stop.clone() })
    }

    /// Whether finding the target once wins an episode.
    pub(super) fn is_search(&self) -> bool {
        match &self.source {
            Source::World(world) => world.is_search(),
            Source::Generator(_) => self.config.scene.motions == [Motion::Static],
        }
    }

    /// Each example has its own random stream, so it is the same episode in any batch.
    pub(super) fn load(&self, seed: u64, purpose: Purpose, examples: &[u64]) -> Result<Batch> {
        let episode = |&example: &u64| self.episode(purpose, &mut keyed_rng(seed, purpose, example));
        let episodes: Vec<Episode> = match self.source {
            Source::World(_) => examples.iter().map(episode).collect::<Result<_>>()?,
            Source::Generator(_) => examples.par_iter().map(episode).collect::<Result<_>>()?,
        };
        let (images, image_indices) =
            self.index_gallery(&episodes).unwrap_or_else(|| self.upload_frames(&episodes));
        Ok(Batch { episodes, images, image_indices })
    }

    /// The first `count` episodes of a stream, in batches that fit the memory.
    pub(crate) fn batches(
        &self,
        seed: u64,
        purpose: Purpose,
        count: usize,
    ) -> impl Iterator<Item = Result<Batch>> {
        let size = self.config.trainer.eval.batch;
        (0..count).step_by(size).map(move |first| {
            self.stop.check()?;
            self.load(seed, purpose, &Vec::from_iter(first as u64..count.min(first + size) as u64))
        })
    }

    pub(crate) fn frame<'a>(&'a self, clip: &'a LabelledClip, t: usize) -> &'a [f32] {
        let (frames, index) = match &clip.frames {
            Frames::Pixels(pixels) => (pixels, t),
            Frames::Stored(indices) => (&self.gallery, indices[t] as usize),
        };
        &frames[index * self.shape.values()..][..self.shape.values()]
    }

    /// Nothing needs uploading, if every frame is in the gallery.
    fn index_gallery(&self, episodes: &[Episode]) -> Option<(Tensor<4>, Vec<Vec<u32>>)> {
        let stored = |Episode { clip, .. }: &Episode| match &clip.frames {
            Frames::Stored(indices) => Some(indices[..clip.frame_count()].to_vec()),
            Frames::Pixels(_) => None,
        };
        self.gallery_on_device.clone().zip(episodes.iter().map(stored).collect())
    }

    fn upload_frames(&self, episodes: &[Episode]) -> (Tensor<4>, Vec<Vec<u32>>) {
        let mut frames: Vec<&[f32]> = Vec::new();
        let mut image_indices = Vec::new();
        for Episode { clip, .. } in episodes {
            let first = frames.len() as u32;
            frames.extend((0..clip.frame_count()).map(|t| self.frame(clip, t)));
            image_indices.push((first..frames.len() as u32).collect());
        }
        (upload_images(frames.concat(), self.shape, &self.device), image_indices)
    }

    fn episode(&self, purpose: Purpose, rng: &mut KeyedRng) -> Result<Episode> {
        let TrackConfig { scene, first_gaze, .. } = &self.config;
        let clip = match (&self.source, purpose) {
            (Source::Generator(generator), Purpose::Train) => generator.clip(Split::Train, rng),
            (Source::Generator(generator), Purpose::Validation) => generator.clip(Split::Validation, rng),
            (Source::Generator(generator), _) => generator.clip(Split::Test, rng),
            (Source::World(world), _) => {
                let mut clip = world.clip(rng);
                self.require_whole(&clip)?;
                clip.path.truncate(scene.steps + 1);
                LabelledClip::from_clip(clip, 1.0)
            }
        };
        let start = |path: &Vec<RotatedBox>| {
            let gaze = match first_gaze {
                FirstGaze::Target => return (self.shape.to_gaze(path[0].centre), path[0]),
                FirstGaze::Centre => [0.0; 2],
                FirstGaze::Random => random_gaze(rng),
            };
            (gaze, RotatedBox::square(self.shape.to_pixels(gaze), scene.size))
        };
        let (first_gazes, first_boxes) = clip.paths.iter().map(start).unzip();
        Ok(Episode { clip, first_gazes, first_boxes })
    }

    fn require_whole(&self, clip: &Clip) -> Result<()> {
        let count = clip.path.len();
        let gallery_frames = self.gallery.len() / self.shape.values();
        require!(count >= 2, "the world gave a clip of {count} frames, and it needs at least 2");
        let is_whole = match &clip.frames {
            Frames::Pixels(pixels) => pixels.len() == count * self.shape.values(),
            Frames::Stored(indices) => {
                indices.len() == count && indices.iter().all(|&index| (index as usize) < gallery_frames)
            }
        };
        require!(
            is_whole,
            "the world gave a clip without one frame of {:?} for each of its {count} points",
            self.shape
        );
        Ok(())
    }
}

fn generator(
    scene: &SceneConfig,
    photos: &Path,
    setup: &Setup,
    record: &mut DataRecord,
) -> Result<ClipGenerator> {
    require!(
        scene.background != Background::Photos || !photos.as_os_str().is_empty(),
        "`env.background` is photos, and `env.folder` is not set: pass `--set env.folder=DIR`"
    );
    let digits = (scene.object == Object::Digit).then(|| mnist(setup.data.as_deref())).transpose()?;
    Ok(ClipGenerator::new_recorded(scene.clone(), photos, digits, record)?)
}
