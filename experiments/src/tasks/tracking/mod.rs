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
use foveate_env::geometry::{Point, RotatedBox};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::policy::{Ram, TrackerNet};

use crate::algorithms::episode_buffer::EpisodeBuffer;
use crate::config::{Architecture, Method, Settings};
use crate::train::{
    BatchContext, EpisodeVideo, Evaluation, Setup, Student, Task, Tracer, TrainState, Trainer,
};
use baselines::Baseline;
use loader::{Batch, ClipLoader};
use scores::Scores;
pub(crate) use tracker_net::sight_of;

/// A network that can learn to track.
pub(crate) trait TrackingModel: Module + 'static {
    fn new(settings: &Settings, channels: usize, rng: &mut KeyedRng, device: &Device) -> Self;

    fn log_path(&self);

    fn loss(&self, lesson: TrackingContext, pool: &mut EpisodeBuffer) -> Result<Tensor<1>>;

    /// A track for each object of each episode. With `noise`, gazes are sampled.
    fn play(&self, loader: &ClipLoader, batch: &Batch, noise: Option<&mut KeyedRng>) -> Vec<Vec<Track>>;

    /// Starts `count` tracks that share their frames.
    fn step_fn(&self, count: usize, device: &Device) -> StepFn<'_>;
}

/// What one loss is computed on.
pub(crate) struct TrackingContext<'a> {
    loader: &'a ClipLoader,
    seed: u64,
    examples: &'a [u64],
    rng: &'a mut KeyedRng,
}

/// How one object was followed, with an entry for each frame.
#[derive(Clone)]
pub(crate) struct Track {
    /// Chosen before the frame was seen.
    gazes: Vec<RotatedBox>,
    /// Drawn after it was seen.
    boxes: Vec<RotatedBox>,
    /// As named in the last frame.
    class: Option<usize>,
}

impl Track {
    /// The track of a player that decides only its gaze, and keeps the size of its `first` box.
    fn of_gazes(gazes: impl Iterator<Item = Point>, first: RotatedBox) -> Self {
        let gazes: Vec<RotatedBox> = gazes.map(|centre| RotatedBox { centre, ..first }).collect();
        Self { boxes: gazes.clone(), gazes, class: None }
    }
}

/// Takes the next frame, `[1, channels, height, width]`, and the gaze of each track.
pub(crate) type StepFn<'a> = Box<dyn FnMut(Tensor<4>, &[RotatedBox]) -> Vec<StepOutput> + 'a>;

/// What one track made of one frame.
pub(crate) struct StepOutput {
    pub(crate) here: RotatedBox,
    pub(crate) next: RotatedBox,
    /// The probability of each class, if the network names objects.
    pub(crate) classes: Vec<f32>,
}

pub(crate) fn trainer(settings: &Settings, seed: u64, setup: &Setup) -> Result<Box<dyn Student>> {
    fn of<P: TrackingModel>(loader: ClipLoader, seed: u64) -> Result<Box<dyn Student>> {
        let (settings, device) = (loader.settings.clone(), loader.device.clone());
        let task =
            Tracking::<P> { loader, seed, pool: EpisodeBuffer::new(settings.train.pool), model: PhantomData };
        Trainer::boxed(task, &settings, seed, &device)
    }
    let loader = ClipLoader::new(settings, setup)?;
    if settings.model.kind == Architecture::Dram {
        of::<TrackerNet>(loader, seed)
    } else {
        of::<Ram>(loader, seed)
    }
}

struct Tracking<P> {
    loader: ClipLoader,
    seed: u64,
    pool: EpisodeBuffer,
    model: PhantomData<P>,
}

impl<P: TrackingModel> Tracking<P> {
    fn score(
        &self,
        model: &P,
        (seed, purpose, count): (u64, Purpose, usize),
        mut noise: Option<&mut KeyedRng>,
    ) -> Result<f64> {
        let mut scores = Scores::new(&self.loader);
        for batch in self.loader.batches(seed, purpose, count) {
            let batch = batch?;
            scores.add(&batch, model.play(&self.loader, &batch, noise.as_deref_mut()), &mut |_, _| ());
        }
        Ok(scores.score())
    }
}

impl<P: TrackingModel> Task for Tracking<P> {
    type Model = P;

    fn init(&self, rng: &mut KeyedRng, device: &Device) -> P {
        P::new(&self.loader.settings, self.loader.shape.channels, rng, device)
    }

    fn log_path(&self, model: &P) {
        model.log_path();
    }

    fn examples(&self) -> Option<usize> {
        Some(self.loader.settings.train.examples).filter(|&count| count > 0)
    }

    fn loss(&mut self, model: &P, BatchContext { examples, rng, .. }: BatchContext) -> Result<Tensor<1>> {
        model.loss(TrackingContext { loader: &self.loader, seed: self.seed, examples, rng }, &mut self.pool)
    }

    fn metric(&self) -> &'static str {
        Scores::new(&self.loader).metric()
    }

    fn validate(&self, model: &P) -> Result<f64> {
        self.score(model, (self.seed, Purpose::Validation, self.loader.settings.eval.validation), None)
    }

    fn evaluate(&self, model: &P, seed: u64, trace: &mut Tracer) -> Result<Evaluation> {
        let (loader, count) = (&self.loader, self.loader.settings.eval.episodes);
        let (mut scores, mut rng) = (Scores::new(loader), keyed_rng(seed, Purpose::Baseline, 0));
        let mut baselines: Vec<_> = Baseline::tuned(loader, seed)?
            .into_iter()
            .map(|baseline| (baseline, Scores::new(loader)))
            .collect();
        for batch in loader.batches(seed, Purpose::Test, count) {
            let batch = batch?;
            scores.add(&batch, model.play(loader, &batch, None), trace);
            for (baseline, scores) in &mut baselines {
                scores.add(&batch, baseline.play(loader, &batch, &mut rng), &mut |_, _| ());
            }
        }
        let mut details = scores.details();
        if loader.settings.train.method != Method::Distance {
            details.insert(
                "sampled_score".to_owned(),
                self.score(model, (seed, Purpose::Test, count), Some(&mut rng))?,
            );
        }
        let baselines =
            baselines.iter().map(|(baseline, scores)| (baseline.name().to_owned(), scores.score())).collect();
        Ok(Evaluation { baselines, details, ..Evaluation::new(scores.metric(), scores.score(), count) })
    }

    fn films(&self, model: &P, count: usize) -> Result<Vec<EpisodeVideo>> {
        let batch = self.loader.draw(self.seed, Purpose::Test, &(0..count as u64).collect::<Vec<_>>())?;
        let played = batch.episodes.iter().zip(model.play(&self.loader, &batch, None));
        Ok(played.map(|(episode, tracks)| video::film(&self.loader, &episode.take, tracks)).collect())
    }

    fn save(&self, state: &mut TrainState) {
        state.replay = self.pool.save();
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        self.pool.restore(std::mem::take(&mut state.replay), &self.loader.device)
    }
}
