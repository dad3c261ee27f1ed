//! Tracking as a task.

use std::marker::PhantomData;

use anyhow::Result;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};

use super::baselines::Baseline;
use super::loader::ClipLoader;
use super::model::{TrackingContext, TrackingModel};
use super::scores::{Scores, metric};
use super::video::record;
use crate::algorithms::episode_buffer::EpisodeBuffer;
use crate::config::{Method, TrackModel, TrainerConfig};
use crate::report::EpisodeVideo;
use crate::train::{
    Backward, BatchContext, Evaluation, Experiment, Metric, Setup, Task, Tracer, TrainState, Trainer,
};

/// The checkpoint's section for the episode buffer.
const REPLAY: &str = "replay";

pub(crate) fn build(
    loader: ClipLoader,
    trainer: &TrainerConfig,
    seed: u64,
    setup: &Setup,
) -> Result<Box<dyn Experiment>> {
    match loader.config.model.clone() {
        TrackModel::Ram(ram) => {
            // A program's own world decides its channels.
            let ram = ram.with_channels(loader.shape.channels);
            let task = TrackingTask::new(loader, seed);
            Trainer::boxed(task, |rng, device| ram.init(rng, device), trainer, seed, setup)
        }
        TrackModel::Tracker(tracker) => {
            let task = TrackingTask::new(loader, seed);
            Trainer::boxed(task, |rng, device| tracker.init(rng, device), trainer, seed, setup)
        }
    }
}

struct TrackingTask<M> {
    loader: ClipLoader,
    seed: u64,
    buffer: EpisodeBuffer,
    model: PhantomData<M>,
}

impl<M: TrackingModel> TrackingTask<M> {
    fn new(loader: ClipLoader, seed: u64) -> Self {
        let buffer = EpisodeBuffer::new(loader.config.buffer_capacity);
        Self { loader, seed, buffer, model: PhantomData }
    }

    /// The score on the first `count` episodes of a stream. With `rng`, gazes are sampled.
    fn score(
        &self,
        model: &M,
        seed: u64,
        purpose: Purpose,
        count: usize,
        mut rng: Option<&mut KeyedRng>,
    ) -> Result<f64> {
        let mut scores = Scores::new(&self.loader);
        for batch in self.loader.batches(seed, purpose, count) {
            let batch = batch?;
            scores.add(&batch, model.play(&self.loader, &batch, rng.as_deref_mut()), &mut |_, _| ());
        }
        Ok(scores.score())
    }
}

impl<M: TrackingModel> Task for TrackingTask<M> {
    type Model = M;

    fn log_start(&self, model: &M) {
        model.log_start();
    }

    fn backward(&mut self, model: &M, BatchContext { examples, rng, .. }: BatchContext) -> Result<Backward> {
        let context = TrackingContext {
            loader: &self.loader,
            seed: self.seed,
            examples,
            rng,
            buffer: &mut self.buffer,
        };
        Ok(Backward::of(model.loss(context)?, model))
    }

    fn metric(&self) -> Metric {
        metric(&self.loader)
    }

    fn validate(&self, model: &M) -> Result<f64> {
        self.score(model, self.seed, Purpose::Validation, self.loader.config.eval.validation_episodes, None)
    }

    fn evaluate(&self, model: &M, seed: u64, trace: &mut Tracer) -> Result<Evaluation> {
        let loader = &self.loader;
        let count = loader.config.eval.test_episodes;
        let mut rng = keyed_rng(seed, Purpose::Baseline, 0);
        let mut scores = Scores::new(loader);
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
        let mut evaluation = Evaluation::new(self.metric(), scores.score(), count);
        evaluation.details = scores.details();
        evaluation.multiply_adds = Some(model.multiply_adds());
        for (baseline, scores) in baselines {
            evaluation.baselines.insert(baseline.name().to_owned(), scores.score());
        }
        if loader.config.method != Method::Distance {
            let sampled = self.score(model, seed, Purpose::Test, count, Some(&mut rng))?;
            evaluation.details.insert("sampled_score".to_owned(), sampled);
        }
        Ok(evaluation)
    }

    fn videos(&self, model: &M, count: usize) -> Result<Vec<EpisodeVideo>> {
        let mut videos = Vec::new();
        for batch in self.loader.batches(self.seed, Purpose::Test, count) {
            let batch = batch?;
            let episodes = batch.episodes.iter().zip(model.play(&self.loader, &batch, None));
            videos.extend(episodes.map(|(episode, tracks)| record(&self.loader, &episode.clip, tracks)));
        }
        Ok(videos)
    }

    fn save(&self, state: &mut TrainState) {
        state.put_section(REPLAY, self.buffer.save());
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        self.buffer.restore(state.take_section(REPLAY), &self.loader.device)
    }
}
