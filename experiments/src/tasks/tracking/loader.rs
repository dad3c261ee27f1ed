//! Draws episodes from a scene or a world, and sends them to the device.

use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::clips::{Background, Ball, Clip, ClipGenerator, Frames, LabelledClip, Object, World};
use foveate_env::data::Split;
use foveate_env::geometry::{FrameShape, RotatedBox};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rayon::prelude::*;

use crate::algorithms::gaze::random_gaze;
use crate::config::{FirstGaze, Settings, TaskKind};
use crate::error::{bad_input, require};
use crate::tasks::classify::data::mnist;
use crate::train::Setup;

enum Source {
    World(Arc<dyn World>),
    Scene(Box<ClipGenerator>),
}

/// Where episodes come from, with the frames that recur on the device.
pub(crate) struct ClipLoader {
    pub(super) settings: Settings,
    pub(crate) shape: FrameShape,
    pub(super) device: Device,
    source: Source,
    gallery: Vec<f32>,
    gallery_on_device: Option<Tensor<4>>,
}

/// An episode, and where the agent starts on each of its objects.
pub(crate) struct Episode {
    pub(crate) take: LabelledClip,
    /// In `[-1, 1]²`.
    pub(super) first_gazes: Vec<[f32; 2]>,
    pub(super) first_boxes: Vec<RotatedBox>,
}

/// Episodes to be played together.
pub(crate) struct Batch {
    pub(crate) episodes: Vec<Episode>,
    pub(super) images: Tensor<4>,
    /// The image of each frame of each episode.
    pub(super) picks: Vec<Vec<u32>>,
}

impl ClipLoader {
    pub(crate) fn new(settings: &Settings, setup: &Setup) -> Result<Self> {
        let source = match (settings.task, settings.plain_ball()) {
            (TaskKind::Custom, _) => Source::World(setup.world.clone().ok_or_else(|| {
                bad_input!("`task` is custom, so only the program that defines its world can play it")
            })?),
            (_, Some(motion)) => Source::World(Arc::new(Ball::new(motion))),
            (_, None) => Source::Scene(Box::new(scene(settings, setup)?)),
        };
        let (shape, gallery) = match &source {
            Source::World(world) => (world.shape(), world.gallery()),
            Source::Scene(_) => (settings.scene(), Vec::new()),
        };
        require!(shape.values() > 0, "the world's frames are empty: {shape:?}");
        require!(
            gallery.len() % shape.values() == 0,
            "the world's gallery is no whole number of frames of {shape:?}"
        );
        let gallery_on_device = (!gallery.is_empty()).then(|| upload(gallery.clone(), shape, &setup.device));
        Ok(Self {
            settings: settings.clone(),
            shape,
            device: setup.device.clone(),
            source,
            gallery,
            gallery_on_device,
        })
    }

    /// Whether finding the target once wins an episode.
    pub(super) fn is_search(&self) -> bool {
        match &self.source {
            Source::World(world) => world.is_search(),
            Source::Scene(_) => self.settings.env.motion.0 == [foveate_env::clips::Motion::Static],
        }
    }

    /// Each example has its own stream, so it is the same episode in any batch.
    pub(crate) fn draw(&self, seed: u64, purpose: Purpose, examples: &[u64]) -> Result<Batch> {
        let draw = |&example: &u64| self.episode(purpose, &mut keyed_rng(seed, purpose, example));
        let episodes: Vec<Episode> = match self.source {
            Source::World(_) => examples.iter().map(draw).collect::<Result<_>>()?,
            Source::Scene(_) => examples.par_iter().map(draw).collect::<Result<_>>()?,
        };
        let stored = |Episode { take, .. }: &Episode| match &take.frames {
            Frames::Stored(picks) => Some(picks[..take.count()].to_vec()),
            Frames::Pixels(_) => None,
        };
        let (images, picks) =
            self.gallery_on_device.clone().zip(episodes.iter().map(stored).collect()).unwrap_or_else(|| {
                let mut frames: Vec<&[f32]> = Vec::new();
                let mut add = |take, t| {
                    frames.push(self.frame(take, t));
                    frames.len() as u32 - 1
                };
                let picks = episodes
                    .iter()
                    .map(|Episode { take, .. }| (0..take.count()).map(|t| add(take, t)).collect())
                    .collect();
                (upload(frames.concat(), self.shape, &self.device), picks)
            });
        Ok(Batch { episodes, images, picks })
    }

    /// The first `count` episodes of a stream, in batches that fit the memory.
    pub(crate) fn batches(
        &self,
        seed: u64,
        purpose: Purpose,
        count: usize,
    ) -> impl Iterator<Item = Result<Batch>> {
        let size = self.settings.eval_batch();
        (0..count).step_by(size).map(move |first| {
            self.draw(seed, purpose, &Vec::from_iter(first as u64..count.min(first + size) as u64))
        })
    }

    fn episode(&self, purpose: Purpose, rng: &mut KeyedRng) -> Result<Episode> {
        let env = &self.settings.env;
        let take = match (&self.source, purpose) {
            (Source::Scene(scene), Purpose::Train) => scene.take(Split::Train, rng),
            (Source::Scene(scene), Purpose::Validation) => scene.take(Split::Validation, rng),
            (Source::Scene(scene), _) => scene.take(Split::Test, rng),
            (Source::World(world), _) => {
                let mut clip = world.clip(rng);
                self.check(&clip)?;
                clip.path.truncate(env.max_steps + 1);
                LabelledClip::of(clip, 1.0)
            }
        };
        let start = |path: &Vec<RotatedBox>| {
            let gaze = match env.first_gaze {
                FirstGaze::Target => return (self.shape.to_gaze(path[0].centre), path[0]),
                FirstGaze::Centre => [0.0; 2],
                FirstGaze::Random => random_gaze(rng),
            };
            (gaze, RotatedBox::square(self.shape.to_pixels(gaze), env.size as f32))
        };
        let (first_gazes, first_boxes) = take.paths.iter().map(start).unzip();
        Ok(Episode { take, first_gazes, first_boxes })
    }

    pub(crate) fn frame<'a>(&'a self, take: &'a LabelledClip, t: usize) -> &'a [f32] {
        let (frames, index) = match &take.frames {
            Frames::Pixels(pixels) => (pixels, t),
            Frames::Stored(picks) => (&self.gallery, picks[t] as usize),
        };
        &frames[index * self.shape.values()..][..self.shape.values()]
    }

    fn check(&self, clip: &Clip) -> Result<()> {
        let (count, size) = (clip.path.len(), self.shape.values());
        require!(count >= 2, "the world gave a clip of {count} frames, and it needs at least 2");
        let whole = match &clip.frames {
            Frames::Pixels(pixels) => pixels.len() == count * size,
            Frames::Stored(picks) => {
                picks.len() == count && picks.iter().all(|&pick| (pick as usize) < self.gallery.len() / size)
            }
        };
        require!(
            whole,
            "the world gave a clip without one frame of {:?} for each of its {count} points",
            self.shape
        );
        Ok(())
    }
}

fn scene(settings: &Settings, setup: &Setup) -> Result<ClipGenerator> {
    let env = &settings.env;
    require!(
        env.background != Background::Photos || !env.folder.is_empty(),
        "`env.background` is photos, and `env.folder` is not set: pass `--set env.folder=DIR`"
    );
    let digits = (env.object == Object::Digit).then(|| mnist(setup.data.as_deref())).transpose()?;
    Ok(ClipGenerator::new(settings.script(), env.folder.as_ref(), digits)?)
}

pub(crate) fn upload(pixels: Vec<f32>, shape: FrameShape, device: &Device) -> Tensor<4> {
    let count = pixels.len() / shape.values();
    Tensor::from_data(TensorData::new(pixels, [count, shape.channels, shape.height, shape.width]), device)
}
