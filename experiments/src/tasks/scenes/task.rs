//! Tracking as a task.

use std::marker::PhantomData;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};

use super::baselines::Baseline;
use super::config::{Method, TrackConfig, TrackModel};
use super::drawing::record;
use super::episode_buffer::EpisodeBuffer;
use super::loader::ClipLoader;
use super::model::{TrackingContext, TrackingModel};
use super::scores::{Scores, metric};
use crate::report::EpisodeVideo;
use crate::tasks::footprint::PASSES;
use crate::train::TrainerConfig;
use crate::train::{
    BatchContext, Evaluation, Experiment, GazeTrace, Metric, Setup, Task, TrainState, Trainer,
};
use crate::train::{HeldOut, TaskConfig};
use crate::work::Work;
use foveate_env::data::DataRecord;

/// The checkpoint's section for the episode buffer.
const REPLAY: &str = "replay";

impl TaskConfig for TrackConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let loader = ClipLoader::new(self.clone(), setup, data)?;
        match &self.model {
            TrackModel::Ram(ram) => {
                // A program's own world decides its channels.
                let ram = ram.with_channels(loader.shape.channels);
                Trainer::boxed(
                    TrackingTask::new(loader, seed),
                    |rng, device| ram.init(rng, device),
                    &self.trainer,
                    seed,
                    setup,
                )
            }
            TrackModel::Tracker(tracker) => Trainer::boxed(
                TrackingTask::new(loader, seed),
                |rng, device| tracker.init(rng, device),
                &self.trainer,
                seed,
                setup,
            ),
        }
    }

    fn training_work(&self) -> Work {
        self.trainer.training_work(self.batch_work(PASSES))
    }

    fn evaluation_work(&self) -> Work {
        self.trainer.evaluation_work(self.batch_work(1))
    }

    fn plain_examples(&self) -> Option<&'static [&'static str]> {
        Some(&[])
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
    fn play(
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
            scores.add(
                &batch,
                model.play(&self.loader, &batch, rng.as_deref_mut()),
                &mut GazeTrace::default(),
            );
        }
        Ok(scores.score())
    }
}

impl<M: TrackingModel> Task for TrackingTask<M> {
    type Model = M;
    type Batch = M::Batch;

    fn log_start(&self, model: &M) {
        model.log_start();
    }

    fn collect(&mut self, model: &M, BatchContext { examples, rng, .. }: BatchContext) -> Result<M::Batch> {
        let context = TrackingContext {
            loader: &self.loader,
            seed: self.seed,
            examples,
            rng,
            buffer: &mut self.buffer,
        };
        model.collect(context)
    }

    fn loss(&self, model: &M, batch: M::Batch) -> Tensor<1> {
        model.loss(&self.loader, batch)
    }

    fn metric(&self) -> Metric {
        metric(&self.loader)
    }

    fn score(&self, model: &M, HeldOut { split, episodes, seed, .. }: HeldOut) -> Result<f64> {
        self.play(model, seed, split.purpose(), episodes, None)
    }

    fn evaluate(
        &self,
        model: &M,
        HeldOut { episodes: count, seed, .. }: HeldOut,
        trace: &mut GazeTrace,
    ) -> Result<Evaluation> {
        let loader = &self.loader;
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
                scores.add(&batch, baseline.play(loader, &batch, &mut rng), &mut GazeTrace::default());
            }
        }
        let mut evaluation = Evaluation::new(self.metric(), scores.score(), count);
        evaluation.details = scores.details();
        evaluation.multiply_adds = Some(model.multiply_adds());
        for (baseline, scores) in baselines {
            evaluation.baselines.insert(baseline.name().to_owned(), scores.score());
        }
        if loader.config.method != Method::Distance {
            let sampled = self.play(model, seed, Purpose::Test, count, Some(&mut rng))?;
            evaluation.details.insert("sampled_score".to_owned(), sampled);
        }
        Ok(evaluation)
    }

    fn draw_episodes(&self, model: &M, count: usize) -> Result<Vec<EpisodeVideo>> {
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
