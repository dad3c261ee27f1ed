//! Classifying photographs as a task.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::{DataRecord, LabelSpace, Split};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::PhotoNet;
use foveate_models::nn::Dropout;
use foveate_models::ops::Replay;
use foveate_models::ops::backend::{host_of, is_cpu};

use super::agent::{Episode, PhotoAgent, with_photos};
use super::config::PhotoConfig;
use super::gaze::GazePolicy;
use super::images::{Drawn, Images};
use super::objective::{Choices, TrainingBatch, upload_labels};
use super::{dataset, drawing};
use crate::report::{EpisodeVideo, Image};
use crate::tasks::agent::Gaze;
use crate::tasks::labels::{Answers, warn_of_baselines};
use crate::tasks::sampling::class_counts;
use crate::train::TrainerConfig;
use crate::train::{
    Backward, BatchContext, Evaluation, Experiment, GazeTrace, Metric, Prefetch, Setup, StopFlag, Task,
    TrainState, Trainer,
};
use crate::train::{HeldOut, TaskConfig};
use crate::work::Work;

/// The batches of training images to which the network's normalisations are fitted.
const FITTING_BATCHES: u64 = 16;

impl TaskConfig for PhotoConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let set = dataset::open(&self.source, setup, data)?;
        let classes = set.classes();
        let images = Arc::new(Images::new(set, self.clone(), seed));
        let agent = PhotoAgent::open(self.clone(), classes.len(), data, setup)?;
        let network =
            agent.network(&mut keyed_rng(seed, Purpose::Weights, 0), &setup.device.clone().autodiff());
        let task = PhotoTask {
            agent,
            images,
            prefetch: Prefetch::new(),
            replay: Replay::lending(&setup.device),
            labels: LabelSpace::Class(classes),
            temperature: Cell::default(),
            stop: setup.stop.clone(),
        };
        Trainer::boxed(task, |_, _| network, &self.trainer, seed, setup)
    }

    fn training_work(&self) -> Work {
        self.trainer.training_work(self.batch_work())
    }

    fn evaluation_work(&self) -> Work {
        self.trainer.evaluation_work(self.batch_work())
    }
}

struct PhotoTask {
    agent: PhotoAgent,
    images: Arc<Images>,
    prefetch: Prefetch<Vec<u64>, Result<Drawn>>,
    replay: Replay<Backward>,
    labels: LabelSpace,
    /// Each validation fits it anew.
    temperature: Cell<Option<f32>>,
    stop: StopFlag,
}

impl PhotoTask {
    /// The labels of the images that an evaluation takes.
    fn held_out_labels(&self, split: Split) -> Vec<usize> {
        let mut labels = self.images.set.labels(split);
        labels.truncate(self.agent.config.trainer.eval.episodes(split));
        labels
    }

    fn play(&self, network: &PhotoNet, split: Split, policy: GazePolicy, seed: u64) -> Result<Vec<Episode>> {
        let config = &self.agent.config;
        let count = self.held_out_labels(split).len();
        let rng = &mut keyed_rng(seed, Purpose::Baseline, 0);
        let mut episodes = Vec::new();
        for first in (0..count).step_by(config.trainer.eval.batch) {
            self.stop.check()?;
            let photos = self.images.load(split, first..count.min(first + config.trainer.eval.batch))?;
            episodes.extend(self.agent.play(network, &photos, policy, rng));
        }
        Ok(episodes)
    }

    fn answers<'a>(&self, split: Split, probabilities: impl Iterator<Item = &'a Vec<f32>>) -> Answers<'_> {
        let example = |(probabilities, label): (&Vec<f32>, usize)| (vec![probabilities.clone()], vec![label]);
        let examples = probabilities.zip(self.held_out_labels(split)).map(example).collect();
        Answers { space: &self.labels, examples }
    }

    /// The test error of always giving the training images' commonest label.
    fn majority_error(&self) -> f64 {
        let counts = class_counts(&self.images.train_labels);
        let majority = (0..counts.len()).max_by_key(|&class| counts[class]);
        let labels = self.held_out_labels(Split::Test);
        labels.iter().filter(|&&label| Some(label) != majority).count() as f64 / labels.len() as f64
    }
}

impl Task for PhotoTask {
    type Model = PhotoNet;
    type Batch = TrainingBatch;

    fn log_start(&self, _: &PhotoNet) {
        let Self { agent, images, .. } = self;
        let [train, validation, test] =
            [Split::Train, Split::Validation, Split::Test].map(|split| images.set.labels(split).len());
        tracing::info!("{train} images train, {validation} validate and {test} test");
        tracing::info!("the encoder is {}, with {}", agent.config.encoder, agent.pretrained.record);
    }

    fn initialise(&self, network: &mut PhotoNet) -> Result<()> {
        let Self { agent, images, stop, .. } = self;
        let size = agent.config.trainer.eval.batch as u64;
        let batches = || {
            (0..FITTING_BATCHES).map(|batch| {
                stop.check()?;
                let examples = Vec::from_iter(batch * size..(batch + 1) * size);
                images.draw(&examples).map(|(photos, _)| photos)
            })
        };
        let unfitted = network.valid();
        let glances = batches().map(|photos| Ok(agent.encode_glances(&unfitted, &photos?)));
        network.fit_to_glances(glances.collect::<Result<_>>()?);

        let glancing = network.valid();
        let rng = &mut keyed_rng(images.seed, Purpose::Weights, 1);
        let glimpses = batches().map(|photos| {
            let photos = photos?;
            let gaze_logits = glancing.gaze_logits(agent.encode_glances(&glancing, &photos));
            let plans = agent.choose_glimpses(&photos, gaze_logits, GazePolicy::Sampled, rng);
            Ok(agent.encode_glimpses(&glancing, &with_photos(&photos, &plans)))
        });
        network.fit_to_glimpses(glimpses.collect::<Result<_>>()?);
        Ok(())
    }

    /// In training an image gets all its glimpses, so they go through the encoder together.
    fn collect(&mut self, network: &PhotoNet, context: BatchContext) -> Result<TrainingBatch> {
        let BatchContext { examples, rng, next, .. } = context;
        let agent @ PhotoAgent { config, device, .. } = &self.agent;
        if !is_cpu(device) {
            self.images.keep_in_memory(&self.stop)?;
        }
        let images = self.images.clone();
        let draw = move |examples: Vec<u64>| images.draw(&examples);
        let (photos, labels) = self.prefetch.get(examples.to_vec(), next.map(|next| next.examples), draw)?;

        let host = &host_of(device);
        let glances = agent.encode_glances(network, &photos);
        let glance_dropout = Dropout::draw(config.dropout, glances.dims(), rng, host);
        let gaze_logits = network.valid().gaze_logits(glances.clone());
        let plans = agent.choose_glimpses(&photos, gaze_logits, GazePolicy::Sampled, rng);
        let glimpses = agent.encode_glimpses(network, &with_photos(&photos, &plans));
        let glimpse_dropout = Dropout::draw(config.dropout, glimpses.dims(), rng, host);
        Ok(TrainingBatch {
            glances: (glances, glance_dropout),
            glimpses: (glimpses, glimpse_dropout),
            choices: Choices::upload(&plans, host),
            labels: upload_labels(&labels, host),
        })
    }

    fn loss(&self, network: &PhotoNet, batch: TrainingBatch) -> Tensor<1> {
        batch.loss(network, &self.agent.config)
    }

    fn backward(&self, network: &PhotoNet, batch: TrainingBatch) -> Backward {
        let config = &self.agent.config;
        Backward::replayed(&self.replay, network, batch, |network, batch| batch.loss(network, config))
    }

    fn metric(&self) -> Metric {
        Metric::ERROR_RATE
    }

    fn score(&self, network: &PhotoNet, HeldOut { split, seed, .. }: HeldOut) -> Result<f64> {
        let episodes = self.play(network, split, GazePolicy::Greedy, seed)?;
        let answers = self.answers(split, episodes.iter().map(Episode::probabilities));
        self.temperature.set(Some(answers.temperature()));
        Ok(answers.error_rate())
    }

    fn evaluate(
        &self,
        network: &PhotoNet,
        HeldOut { seed, .. }: HeldOut,
        _: &mut GazeTrace,
    ) -> Result<Evaluation> {
        let PhotoAgent { config, pretrained, .. } = &self.agent;
        let episodes = self.play(network, Split::Test, GazePolicy::Greedy, seed)?;
        let own = self.answers(Split::Test, episodes.iter().map(Episode::probabilities));
        let mut evaluation = Evaluation::new(self.metric(), own.error_rate(), episodes.len());
        let name = |index| self.images.set.name(Split::Test, index);
        evaluation.by_class = Some(own.class_report(name, self.temperature.get().unwrap_or(1.0)));

        let random = self.play(network, Split::Test, GazePolicy::Random, seed)?;
        let random = self.answers(Split::Test, random.iter().map(Episode::probabilities));
        let glances = self.answers(Split::Test, episodes.iter().map(|episode| &episode.steps[0]));
        evaluation.baselines.insert("majority".to_owned(), self.majority_error());
        for (name, answers) in [("no_glimpses", glances), ("random", random)] {
            evaluation.baselines.insert(name.to_owned(), answers.error_rate());
            evaluation.balanced_baselines.insert(name.to_owned(), answers.confusion().balanced_accuracy());
        }

        let cost = |glimpses| network.multiply_adds(&*pretrained.encoder, glimpses);
        let taken: usize = episodes.iter().map(|episode| episode.glimpses.len()).sum();
        let glimpses = taken as f64 / episodes.len() as f64;
        evaluation.glimpses_per_image = Some(glimpses);
        evaluation.macs_per_image = Some(cost(0) as f64 + glimpses * (cost(1) - cost(0)) as f64);
        evaluation.multiply_adds = Some(cost(config.glimpses));
        evaluation.encoder = Some(pretrained.record.clone());
        // Where the glance is always enough, no gaze has a chance to do better.
        warn_of_baselines(&mut evaluation, config.gaze == Gaze::Learned && taken > 0);
        Ok(evaluation)
    }

    fn draw_episodes(&self, network: &PhotoNet, count: usize) -> Result<Vec<EpisodeVideo>> {
        let Self { agent, images, .. } = self;
        let labels = self.held_out_labels(Split::Test);
        let photos = images.load(Split::Test, 0..count.min(labels.len()))?;
        let episodes = agent.classify(network, &photos, &mut keyed_rng(images.seed, Purpose::Baseline, 0));
        let classes = self.labels.classes();
        let video = |((photo, episode), label)| {
            drawing::draw(photo, episode, agent.config.network.patch, label, &classes)
        };
        Ok(photos.iter().zip(&episodes).zip(labels).map(video).collect())
    }

    fn test_images(&self, indices: &[usize]) -> Result<Vec<Image>> {
        let thumbnail = |&index: &usize| Ok(Image::thumbnail(&self.images.photo(Split::Test, index)?.frame));
        indices.iter().map(thumbnail).collect()
    }

    fn save(&self, state: &mut TrainState) {
        state.temperature = self.temperature.get();
        state.classes = self.labels.classes();
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        self.temperature.set(state.temperature);
        state.require_classes(&self.labels.classes())
    }
}
