//! Tracking: one task for every scene, and for both networks that can learn it.

mod baselines;
mod imagination;
pub(crate) mod loader;
mod ram;
mod scores;
mod tracker_net;
mod video;

use std::marker::PhantomData;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::{Point, Pose};
use foveate_env::rng::{Purpose, Stream, stream};
use foveate_models::policy::{Agent, Follower};

use crate::algorithms::episode_buffer::Pool;
use crate::config::{Kind, Method, Settings};
use crate::train::{Draw, Evaluation, Film, Setup, State, Student, Task, Tracer, Trainer};
use baselines::Baseline;
use loader::{Batch, Stage};
use scores::Scores;
pub(crate) use tracker_net::sight_of;

/// A network that can learn to track.
pub(crate) trait Pupil: Module + 'static {
    fn new(settings: &Settings, channels: usize, rng: &mut Stream, device: &Device) -> Self;

    fn log_path(&self);

    fn loss(&self, lesson: Lesson, pool: &mut Pool) -> Result<Tensor<1>>;

    /// A track for each object of each episode. With `noise`, gazes are sampled.
    fn play(&self, stage: &Stage, batch: &Batch, noise: Option<&mut Stream>) -> Vec<Vec<Track>>;

    /// Starts `count` tracks that share their frames.
    fn stepper(&self, count: usize, device: &Device) -> Stepper<'_>;
}

/// What one loss is computed on.
pub(crate) struct Lesson<'a> {
    stage: &'a Stage,
    seed: u64,
    examples: &'a [u64],
    rng: &'a mut Stream,
}

/// How one object was followed, with an entry for each frame.
#[derive(Clone)]
pub(crate) struct Track {
    /// Chosen before the frame was seen.
    gazes: Vec<Pose>,
    /// Drawn after it was seen.
    boxes: Vec<Pose>,
    /// As named in the last frame.
    class: Option<usize>,
}

impl Track {
    /// The track of a player that decides only its gaze, and keeps the size of its `first` box.
    fn of_gazes(gazes: impl Iterator<Item = Point>, first: Pose) -> Self {
        let gazes: Vec<Pose> = gazes.map(|centre| Pose { centre, ..first }).collect();
        Self { boxes: gazes.clone(), gazes, class: None }
    }
}

/// Takes the next frame, `[1, channels, height, width]`, and the gaze of each track.
pub(crate) type Stepper<'a> = Box<dyn FnMut(Tensor<4>, &[Pose]) -> Vec<Glance> + 'a>;

/// What one track made of one frame.
pub(crate) struct Glance {
    pub(crate) here: Pose,
    pub(crate) next: Pose,
    /// The probability of each class, if the network names objects.
    pub(crate) classes: Vec<f32>,
}

pub(crate) fn trainer(settings: &Settings, seed: u64, setup: &Setup) -> Result<Box<dyn Student>> {
    fn of<P: Pupil>(stage: Stage, seed: u64) -> Result<Box<dyn Student>> {
        let (settings, device) = (stage.settings.clone(), stage.device.clone());
        let task = Tracking::<P> { stage, seed, pool: Pool::new(settings.train.pool), pupil: PhantomData };
        Trainer::boxed(task, &settings, seed, &device)
    }
    let stage = Stage::new(settings, setup)?;
    if settings.model.kind == Kind::Dram { of::<Follower>(stage, seed) } else { of::<Agent>(stage, seed) }
}

struct Tracking<P> {
    stage: Stage,
    seed: u64,
    pool: Pool,
    pupil: PhantomData<P>,
}

impl<P: Pupil> Tracking<P> {
    fn score(
        &self,
        pupil: &P,
        (seed, purpose, count): (u64, Purpose, usize),
        mut noise: Option<&mut Stream>,
    ) -> Result<f64> {
        let mut scores = Scores::new(&self.stage);
        for batch in self.stage.batches(seed, purpose, count) {
            let batch = batch?;
            scores.add(&batch, pupil.play(&self.stage, &batch, noise.as_deref_mut()), &mut |_, _| ());
        }
        Ok(scores.score())
    }
}

impl<P: Pupil> Task for Tracking<P> {
    type Model = P;

    fn init(&self, rng: &mut Stream, device: &Device) -> P {
        P::new(&self.stage.settings, self.stage.shape.channels, rng, device)
    }

    fn log_path(&self, pupil: &P) {
        pupil.log_path();
    }

    fn examples(&self) -> Option<usize> {
        Some(self.stage.settings.train.examples).filter(|&count| count > 0)
    }

    fn loss(&mut self, pupil: &P, Draw { examples, rng, .. }: Draw) -> Result<Tensor<1>> {
        pupil.loss(Lesson { stage: &self.stage, seed: self.seed, examples, rng }, &mut self.pool)
    }

    fn metric(&self) -> &'static str {
        Scores::new(&self.stage).metric()
    }

    fn validate(&self, pupil: &P) -> Result<f64> {
        self.score(pupil, (self.seed, Purpose::Validation, self.stage.settings.eval.validation), None)
    }

    fn evaluate(&self, pupil: &P, seed: u64, trace: &mut Tracer) -> Result<Evaluation> {
        let (stage, count) = (&self.stage, self.stage.settings.eval.episodes);
        let (mut scores, mut rng) = (Scores::new(stage), stream(seed, Purpose::Baseline, 0));
        let mut baselines: Vec<_> = Baseline::tuned(stage, seed)?
            .into_iter()
            .map(|baseline| (baseline, Scores::new(stage)))
            .collect();
        for batch in stage.batches(seed, Purpose::Test, count) {
            let batch = batch?;
            scores.add(&batch, pupil.play(stage, &batch, None), trace);
            for (baseline, scores) in &mut baselines {
                scores.add(&batch, baseline.play(stage, &batch, &mut rng), &mut |_, _| ());
            }
        }
        let mut details = scores.details();
        if stage.settings.train.method != Method::Distance {
            details.insert(
                "sampled_score".to_owned(),
                self.score(pupil, (seed, Purpose::Test, count), Some(&mut rng))?,
            );
        }
        let baselines =
            baselines.iter().map(|(baseline, scores)| (baseline.name().to_owned(), scores.score())).collect();
        Ok(Evaluation { baselines, details, ..Evaluation::new(scores.metric(), scores.score(), count) })
    }

    fn films(&self, pupil: &P, count: usize) -> Result<Vec<Film>> {
        let batch = self.stage.draw(self.seed, Purpose::Test, &(0..count as u64).collect::<Vec<_>>())?;
        let played = batch.episodes.iter().zip(pupil.play(&self.stage, &batch, None));
        Ok(played.map(|(episode, tracks)| video::film(&self.stage, &episode.take, tracks)).collect())
    }

    fn save(&self, state: &mut State) {
        state.replay = self.pool.save();
    }

    fn restore(&mut self, state: &mut State) -> Result<()> {
        self.pool.restore(std::mem::take(&mut state.replay), &self.stage.device)
    }
}
