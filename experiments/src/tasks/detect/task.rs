//! Detection as a task.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::data::box_set::BoxSet;
use foveate_env::data::video::Frame;
use foveate_env::data::{DataRecord, Split};
use foveate_env::geometry::BBox;
use foveate_env::metrics::coco;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::DetectorNet;
use foveate_models::nn::state_dict::{self, StateDict};
use foveate_models::ops::{Kernels, Replay};
use rayon::prelude::*;

use super::batch::{self, TrainingBatch};
use super::config::DetectConfig;
use super::drawing;
use super::evaluation::{Trial, summarise};
use super::images::{Images, Scene};
use super::scales::Scales;
use super::scores::{Truth, ap50};
use crate::detector::{DetectorAgent, Search};
use crate::error::{bad_input, require};
use crate::report::{EpisodeVideo, Image};
use crate::train::{
    Backward, BatchContext, DetectionError, Evaluation, Experiment, GazeTrace, HeldOut, Metric, Prefetch,
    Setup, StopFlag, Task, TaskConfig, Teacher, TrainState, Trainer, TrainerConfig,
};
use crate::work::Work;

/// The training images to which the network's normalisation is fitted.
const FITTING_IMAGES: u64 = 32;
/// A training image keeps at most so many pixels, along a side, for each one of a small object's glimpse.
const OVERSAMPLING: f64 = 1.5;

impl TaskConfig for DetectConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        let unset = || {
            bad_input!(
                "`env.folder` is not set: pass `--set env.folder=DIR`, with pictures and their boxes in DIR"
            )
        };
        let mut set = BoxSet::open(self.folder.as_deref().ok_or_else(unset)?, data)?;
        if let Some(count) = self.images {
            set.keep_training_images(count);
            require!(
                set.objects(Split::Train).next().is_some(),
                "`train.images`: the first {count} have no box"
            );
        }
        let scales = Scales::of(&set);
        data.glance.get_or_insert(scales.glance());
        let agent = DetectorAgent::open(self.detector.clone(), set.classes().len(), data, setup)?;
        let max_side = OVERSAMPLING * (agent.params.span / scales.small).max(agent.params.glance as f64);
        let network = agent.params.network.clone();
        let task = DetectTask {
            config: self.clone(),
            agent,
            images: Arc::new(Images::new(set, max_side, self.balance, seed)),
            prefetch: Prefetch::new(),
            replay: Replay::lending(&setup.device),
            inherited: StateDict::new(),
            threshold: Cell::default(),
            stop: setup.stop.clone(),
        };
        Trainer::boxed(task, |rng, device| network.init(rng, device), &self.trainer, seed, setup)
    }

    fn training_work(&self) -> Work {
        self.trainer.training_work(self.batch_work())
    }

    fn evaluation_work(&self) -> Work {
        self.trainer.evaluation_work(self.batch_work())
    }
}

struct DetectTask {
    config: DetectConfig,
    agent: DetectorAgent,
    images: Arc<Images>,
    prefetch: Prefetch<Vec<u64>, Result<Vec<Scene>>>,
    replay: Replay<Backward>,
    /// The weights of `train.init`.
    inherited: StateDict,
    /// Each validation chooses it anew.
    threshold: Cell<Option<f32>>,
    stop: StopFlag,
}

impl DetectTask {
    fn truth(&self, split: Split) -> Truth<'_> {
        let images = self.images.set.images(split);
        let count = images.len().min(self.config.trainer.eval.episodes(split));
        Truth { images: &images[..count], classes: self.images.set.classes() }
    }

    /// Calls `work` in parallel, with each image of `truth` and its index.
    fn for_each_image<T: Send>(
        &self,
        truth: Truth,
        work: impl Fn(&Frame, usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (set, stop, kernels) = (&self.images.set, &self.stop, Kernels::current());
        let of_image = |(index, image)| {
            stop.check()?;
            let frame = set.frame(image)?;
            Ok(kernels.scope(|| work(&frame, index)))
        };
        truth.images.par_iter().enumerate().map(of_image).collect()
    }

    fn threshold(&self) -> f32 {
        self.threshold.get().unwrap_or(DetectorAgent::DEFAULT_THRESHOLD)
    }
}

impl Task for DetectTask {
    type Model = DetectorNet;
    type Batch = TrainingBatch;

    fn set_teacher(&mut self, Teacher { weights, data, .. }: Teacher) -> Result<()> {
        let has_same_encoder =
            data.encoder.is_some_and(|theirs| theirs.sha256 == self.agent.pretrained.record.sha256);
        require!(has_same_encoder, "it did not learn through this `model.encoder`");
        self.inherited = weights;
        Ok(())
    }

    fn log_start(&self, _: &DetectorNet) {
        let (set, params) = (&self.images.set, &self.agent.params);
        let [train, validation, test] =
            [Split::Train, Split::Validation, Split::Test].map(|split| set.images(split).len());
        let (objects, classes) = (set.objects(Split::Train).count(), set.classes().len());
        tracing::info!(
            "{train} images with {objects} objects of {classes} classes train, {validation} validate and {test} test"
        );
        tracing::info!("the glance has {}² pixels", params.glance);
        tracing::info!("the encoder is {}", params.encoder);
    }

    fn initialise(&self, network: &mut DetectorNet) -> Result<()> {
        let mut scenes = self.images.draw(&Vec::from_iter(0..FITTING_IMAGES))?;
        let crops =
            Vec::from_iter(scenes.iter_mut().map(|scene| scene.crop(&self.config, self.agent.params.glance)));
        network.fit_to_maps(batch::encode(&self.agent, &crops).0.maps);
        if !self.inherited.is_empty() {
            let mut weights = state_dict::save(network);
            let fits = |(name, data): &(&String, &TensorData)| {
                weights.get(*name).is_some_and(|own| own.shape() == data.shape())
            };
            let taken = Vec::from_iter(
                self.inherited.iter().filter(fits).map(|(name, data)| (name.clone(), data.clone())),
            );
            tracing::info!(
                "{} of the network's {} tensors come from `train.init`",
                taken.len(),
                weights.len()
            );
            weights.extend(taken);
            *network = state_dict::load(network.clone(), weights)?;
        }
        Ok(())
    }

    fn collect(
        &mut self,
        network: &DetectorNet,
        BatchContext { examples, next, .. }: BatchContext,
    ) -> Result<TrainingBatch> {
        let images = self.images.clone();
        let draw = move |examples: Vec<u64>| images.draw(&examples);
        let scenes = self.prefetch.get(examples.to_vec(), next.map(|next| next.examples), draw)?;
        Ok(TrainingBatch::collect(&self.config, &self.agent, network, scenes))
    }

    fn loss(&self, network: &DetectorNet, batch: TrainingBatch) -> Tensor<1> {
        batch.loss(network)
    }

    fn backward(&self, network: &DetectorNet, batch: TrainingBatch) -> Backward {
        Backward::replayed(&self.replay, network, batch, |network, batch| batch.loss(network))
    }

    fn metric(&self) -> Metric {
        Metric::AP50
    }

    fn score(&self, network: &DetectorNet, HeldOut { split, .. }: HeldOut) -> Result<f64> {
        let (agent, truth) = (&self.agent, self.truth(split));
        let rankings = truth
            .rank(&self.for_each_image(truth, |frame, _| {
                Search::of(agent, network, frame).detections(usize::MAX)
            })?);
        self.threshold.set(coco::best_threshold(&rankings));
        Ok(ap50(&rankings))
    }

    fn evaluate(
        &self,
        network: &DetectorNet,
        HeldOut { seed, .. }: HeldOut,
        _: &mut GazeTrace,
    ) -> Result<Evaluation> {
        let (agent, truth) = (&self.agent, self.truth(Split::Test));
        let play = |frame: &Frame, index: usize| {
            Trial::of(agent, network, frame, keyed_rng(seed, Purpose::Baseline, index as u64))
        };
        let evaluation = summarise(&self.for_each_image(truth, play)?, truth, self.threshold());
        Ok(Evaluation { encoder: Some(agent.pretrained.record.clone()), ..evaluation })
    }

    fn draw_episodes(&self, network: &DetectorNet, count: usize) -> Result<Vec<EpisodeVideo>> {
        let Truth { images, classes } = self.truth(Split::Test);
        let draw = |images: &[_]| {
            let frame = self.images.set.frame(&images[0])?;
            let search = Search::of(&self.agent, network, &frame);
            Ok(drawing::draw(
                &frame,
                &search,
                Truth { images, classes },
                self.threshold(),
                self.agent.params.patch,
            ))
        };
        images.chunks(1).take(count).map(draw).collect()
    }

    fn close_ups(&self, errors: &[DetectionError]) -> Result<Vec<Image>> {
        let close_up = |error: &DetectionError| {
            let image = &self.truth(Split::Test).images[error.index];
            let bbox = BBox::new(error.rect).context("a mistake has a box")?;
            Ok(drawing::close_up(&self.images.set.frame(image)?, image, bbox))
        };
        errors.iter().map(close_up).collect()
    }

    fn save(&self, state: &mut TrainState) {
        state.threshold = self.threshold.get();
        state.classes = self.images.set.classes().to_vec();
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        self.threshold.set(state.threshold);
        state.require_classes(self.images.set.classes())
    }
}
