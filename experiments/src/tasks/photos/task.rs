//! Classifying photographs as a task.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::{DataRecord, LabelSpace, Split, argmax};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::ops::Replay;

use super::agent::{Looking, PhotoAgent};
use super::anomaly::AnomalyAgent;
use super::config::{Kind, PhotoConfig};
use super::decisions::Decisions;
use super::encoder::PhotoEncoder;
use super::episode::Episode;
use super::evidence::EvidenceAgent;
use super::gfnet::GfNetAgent;
use super::images::{Example, Images};
use super::plan::Plan;
use super::scores::{Scorer, UNKNOWN};
use super::{dataset, drawing};
use crate::report::{EpisodeVideo, Image};
use crate::tasks::agent::Gaze;
use crate::tasks::labels::{Slots, warn_of_baselines};
use crate::train::{
    Backward, BatchContext, Evaluation, Experiment, GazeTrace, HeldOut, Metric, Prefetch, Setup, Task,
    TaskConfig, TrainState, Trainer, TrainerConfig,
};
use crate::work::Work;

impl TaskConfig for PhotoConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let set = dataset::open(self, setup, data)?;
        let classes = dataset::trained_classes(set.as_ref());
        if self.kind == Kind::Evidence && data.photo_size.is_none() {
            data.photo_size = Some(dataset::median_size(set.as_ref())?);
        }
        let images = Images::new(set, self, seed, setup.stop.clone());
        let encoder = PhotoEncoder::open(self.clone(), data, setup)?;
        match (self.kind, classes.len()) {
            (Kind::Gfnet, count) => PhotoTask::boxed(GfNetAgent::new(encoder, count), images, classes, setup),
            (Kind::Evidence, 1) => {
                PhotoTask::boxed(AnomalyAgent::new(encoder, data)?, images, classes, setup)
            }
            (Kind::Evidence, count) => {
                PhotoTask::boxed(EvidenceAgent::new(encoder, count, data)?, images, classes, setup)
            }
        }
    }

    fn training_work(&self) -> Work {
        self.trainer.training_work(self.batch_work())
    }

    fn evaluation_work(&self) -> Work {
        self.trainer.evaluation_work(self.batch_work())
    }
}

struct PhotoTask<A> {
    agent: A,
    images: Arc<Images>,
    classes: Vec<String>,
    /// The answers that are scored.
    space: LabelSpace,
    prefetch: Prefetch<Vec<u64>, Result<Vec<Example>>>,
    replay: Replay<Backward>,
    // Each validation settles these two anew.
    temperature: Cell<Option<f32>>,
    decisions: RefCell<Decisions>,
}

impl<A: PhotoAgent> PhotoTask<A> {
    fn boxed(agent: A, images: Images, classes: Vec<String>, setup: &Setup) -> Result<Box<dyn Experiment>> {
        let (seed, trainer) = (images.seed, agent.encoder().config.trainer.clone());
        let network =
            agent.network(&mut keyed_rng(seed, Purpose::Weights, 0), &setup.device.clone().autodiff());
        let unknown = (classes.len() == 1).then(|| UNKNOWN.to_owned());
        let task = Self {
            agent,
            images: Arc::new(images),
            space: LabelSpace::Class(classes.iter().cloned().chain(unknown).collect()),
            classes,
            prefetch: Prefetch::new(),
            replay: Replay::lending(&setup.device),
            temperature: Cell::default(),
            decisions: RefCell::default(),
        };
        Trainer::boxed(task, |_, _| network, &trainer, seed, setup)
    }

    fn play(
        &self,
        network: &A::Network,
        held_out: HeldOut,
        plan: Option<&Plan>,
        is_random: bool,
    ) -> Result<Vec<Episode>> {
        let rng = &mut keyed_rng(held_out.seed, Purpose::Baseline, 0);
        self.images.map_held_out(held_out.split, |frames| {
            self.agent.play(network, frames, Looking { plan, is_random, rng })
        })
    }

    fn scorer<'a>(&'a self, split: Split, decisions: &'a Decisions) -> Scorer<'a> {
        Scorer { space: &self.space, decisions, labels: self.images.held_out_labels(split) }
    }
}

impl<A: PhotoAgent> Task for PhotoTask<A> {
    type Model = A::Network;
    type Batch = A::Batch;

    fn log_start(&self, _: &A::Network) {
        let set = &self.images.set;
        let [train, validation, test] =
            [Split::Train, Split::Validation, Split::Test].map(|split| set.labels(split).len());
        tracing::info!("{train} images train, {validation} validate and {test} test");
        let boxed = (0..train).filter(|&index| !set.boxes(Split::Train, index).is_empty()).count();
        if boxed > 0 {
            tracing::info!("{boxed} training images have boxes");
        }
        tracing::info!("the encoder is {}", self.agent.encoder().config.encoder);
    }

    fn initialise(&self, network: &mut A::Network) -> Result<()> {
        self.agent.initialise(network, &self.images)
    }

    fn collect(&mut self, network: &A::Network, context: BatchContext) -> Result<A::Batch> {
        let BatchContext { update, examples, rng, next, .. } = context;
        let images = self.images.clone();
        let draw = move |examples: Vec<u64>| images.draw(&examples);
        let examples = self.prefetch.get(examples.to_vec(), next.map(|next| next.examples), draw)?;
        Ok(self.agent.collect(network, examples, update, rng))
    }

    fn loss(&self, network: &A::Network, batch: A::Batch) -> Tensor<1> {
        A::loss(network, batch, &self.agent.encoder().config)
    }

    fn backward(&self, network: &A::Network, batch: A::Batch) -> Backward {
        let config = &self.agent.encoder().config;
        Backward::replayed(&self.replay, network, batch, |network, batch| A::loss(network, batch, config))
    }

    fn metric(&self) -> Metric {
        Metric::ERROR_RATE
    }

    fn score(&self, network: &A::Network, held_out: HeldOut) -> Result<f64> {
        let plan = self.agent.choose_plan(network, &self.images)?;
        if let Some(words) = self.agent.describe(plan.as_ref()) {
            tracing::info!("{words}");
        }
        let episodes = self.play(network, held_out, plan.as_ref(), false)?;
        let labels = self.images.held_out_labels(held_out.split);
        self.decisions.replace(Decisions::new(plan, self.images.usual_class(), &episodes, &labels));
        let decisions = self.decisions.borrow();
        let scorer = self.scorer(held_out.split, &decisions);
        let answers = scorer.answers(&episodes);
        self.temperature.set(Some(answers.temperature()));
        Ok(answers.error_rate())
    }

    fn evaluate(&self, network: &A::Network, test: HeldOut, _: &mut GazeTrace) -> Result<Evaluation> {
        let PhotoEncoder { config, pretrained, .. } = self.agent.encoder();
        let mut decisions = self.decisions.borrow().clone();
        decisions.usual_class = self.images.usual_class();
        let (plan, scorer) = (decisions.plan.as_ref(), self.scorer(Split::Test, &decisions));
        let episodes = self.play(network, test, plan, false)?;
        let mut evaluation = scorer.evaluation(&episodes);
        let name = |index| self.images.set.name(Split::Test, index);
        evaluation.by_class =
            Some(scorer.answers(&episodes).class_report(name, self.temperature.get().unwrap_or(1.0)));
        evaluation.multiply_adds = Some(self.agent.most_multiply_adds(network, plan));
        evaluation.plan = self.agent.describe(plan);
        evaluation.encoder = Some(pretrained.record.clone());
        if self.classes.len() == 1 {
            return Ok(evaluation);
        }

        let rare = scorer.labels.iter().filter(|&&label| label != decisions.usual_class).count();
        evaluation.baselines.insert("majority".to_owned(), rare as f64 / episodes.len() as f64);
        let glances = scorer.answers_from(episodes.iter().map(|episode| episode.steps[0].clone()));
        let random = scorer.answers(&self.play(network, test, plan, true)?);
        for (name, answers) in [("no_glimpses", glances), ("random", random)] {
            evaluation.baselines.insert(name.to_owned(), answers.error_rate());
            evaluation.balanced_baselines.insert(name.to_owned(), answers.confusion().balanced_accuracy());
        }
        // Where the glance is always enough, no gaze has a chance to do better.
        let has_looked = evaluation.glimpses_per_image > Some(0.0);
        warn_of_baselines(&mut evaluation, config.gaze == Gaze::Learned && has_looked);
        Ok(evaluation)
    }

    fn draw_episodes(&self, network: &A::Network, count: usize) -> Result<Vec<EpisodeVideo>> {
        let decisions = self.decisions.borrow();
        let scorer = self.scorer(Split::Test, &decisions);
        let frames = self.images.load(Split::Test, 0..count.min(scorer.labels.len()))?;
        let rng = &mut keyed_rng(self.images.seed, Purpose::Baseline, 0);
        let looking = Looking { plan: decisions.plan.as_ref(), is_random: false, rng };
        let episodes = self.agent.play(network, &frames, looking);
        let (classes, patch) = (self.space.classes(), self.agent.encoder().config.patch);
        let answers = scorer.answers(&episodes).examples;
        let video = |((frame, episode), (answer, label)): ((_, Episode), (Slots, Vec<usize>))| {
            drawing::draw(frame, &episode, patch, [argmax(&answer[0]), label[0]], &classes)
        };
        Ok(frames.into_iter().zip(episodes).zip(answers).map(video).collect())
    }

    fn test_images(&self, indices: &[usize]) -> Result<Vec<Image>> {
        let thumbnail = |&index: &usize| Ok(Image::thumbnail(&self.images.set.image(Split::Test, index)?));
        indices.iter().map(thumbnail).collect()
    }

    fn save(&self, state: &mut TrainState) {
        state.temperature = self.temperature.get();
        state.decisions = serde_json::to_value(&self.decisions).ok();
        state.classes = self.classes.clone();
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        self.temperature.set(state.temperature);
        self.decisions = state.decisions.take().map(serde_json::from_value).transpose()?.unwrap_or_default();
        state.require_classes(&self.classes)
    }
}
