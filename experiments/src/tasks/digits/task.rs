//! Classification as a task.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::{DataRecord, Dataset, DigitTask, LabelSpace, Split};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::{ClassifierNet, Dram, FullImageNet};
use foveate_models::ops::Replay;

use super::batch::LabelledBatch;
use super::config::{ClassifierModel, ClassifyConfig, DatasetConfig};
use super::dataset;
use super::evaluator::Evaluator;
use super::loader::Loader;
use super::spec::{ClassifierSpec, GazePolicy};
use super::training_batch::TrainingBatch;
use crate::error::require;
use crate::report::{EpisodeVideo, Image};
use crate::tasks::agent::Gaze;
use crate::tasks::footprint::PASSES;
use crate::tasks::gaze::log_kernels;
use crate::tasks::labels::warn_of_baselines;
use crate::train::TrainerConfig;
use crate::train::{
    Backward, BatchContext, Evaluation, Experiment, GazeTrace, Metric, Setup, Task, TrainState, Trainer,
};
use crate::train::{HeldOut, TaskConfig};
use crate::work::Work;

impl TaskConfig for ClassifyConfig {
    fn trainer(&self) -> &TrainerConfig {
        &self.trainer
    }

    fn build(&self, seed: u64, setup: &Setup, data: &mut DataRecord) -> Result<Box<dyn Experiment>> {
        self.build_on(dataset::open(self, setup, data)?, seed, setup)
    }

    fn training_work(&self) -> Work {
        self.trainer.training_work(self.batch_work(PASSES))
    }

    fn evaluation_work(&self) -> Work {
        self.trainer.evaluation_work(self.batch_work(1))
    }

    fn plain_examples(&self) -> Option<&'static [&'static str]> {
        match &self.dataset {
            DatasetConfig::Digits(digits) if digits.puzzle != DigitTask::Single => None,
            DatasetConfig::Digits(_) => {
                Some(&["env.canvas=28", "env.clutter=0", "env.shift=0", "env.distort=0"])
            }
            DatasetConfig::Svhn { .. } => Some(&["env.shift=0", "env.distort=0", "env.generated=0"]),
            DatasetConfig::Folder { .. } => Some(&["env.shift=0", "env.distort=0"]),
        }
    }
}

impl ClassifyConfig {
    pub(crate) fn build_on(
        &self,
        dataset: Arc<dyn Dataset>,
        seed: u64,
        setup: &Setup,
    ) -> Result<Box<dyn Experiment>> {
        let trainer = &self.trainer;
        let available = dataset.len(Split::Train);
        let examples = trainer.examples.unwrap_or(available);
        require!(
            examples <= available,
            "`train.examples` is {examples}, but {available} images are left for training"
        );
        let spec = ClassifierSpec::new(self.clone(), dataset.labels(), &setup.device);
        let model = spec.config.model.clone();
        let symbols = spec.labels.symbols();
        let evaluator = Evaluator { spec, dataset, seed, stop: setup.stop.clone() };
        match model {
            ClassifierModel::Ram(ram) => {
                let task = ClassifyTask::new(evaluator, examples, log_kernels);
                Trainer::boxed(task, |rng, device| ram.init(rng, device), trainer, seed, setup)
            }
            ClassifierModel::Dram(dram) => {
                let log_start = |_: &Dram| tracing::info!("DRAM goes a glimpse at a time");
                let task = ClassifyTask::new(evaluator, examples, log_start);
                Trainer::boxed(task, |rng, device| dram.init(rng, device), trainer, seed, setup)
            }
            ClassifierModel::FeedForward(network) => {
                let task = ClassifyTask::new(evaluator, examples, |_| ());
                Trainer::boxed(
                    task,
                    |rng, device| FullImageNet::new(network.init(rng, device), symbols),
                    trainer,
                    seed,
                    setup,
                )
            }
        }
    }
}

struct ClassifyTask<N> {
    evaluator: Arc<Evaluator>,
    examples: usize,
    /// Each validation fits it anew.
    temperature: Cell<Option<f32>>,
    log_start: fn(&N),
    loader: Loader,
    replay: Replay<Backward>,
}

impl<N> ClassifyTask<N> {
    fn new(evaluator: Evaluator, examples: usize, log_start: fn(&N)) -> Self {
        let replay = Replay::lending(&evaluator.spec.device);
        let evaluator = Arc::new(evaluator);
        let loader = Loader::new(evaluator.clone());
        Self { evaluator, examples, temperature: Cell::default(), log_start, loader, replay }
    }
}

impl<N: ClassifierNet + Module + 'static> Task for ClassifyTask<N> {
    type Model = N;
    type Batch = TrainingBatch;

    fn examples(&self) -> Option<usize> {
        Some(self.examples)
    }

    fn log_start(&self, network: &N) {
        (self.log_start)(network);
    }

    fn collect(&mut self, network: &N, mut context: BatchContext) -> Result<TrainingBatch> {
        let loaded = self.loader.load(&mut context)?;
        Ok(TrainingBatch::new(&self.evaluator.spec, network, loaded, context.progress, context.rng))
    }

    fn loss(&self, network: &N, batch: TrainingBatch) -> Tensor<1> {
        batch.loss(&self.evaluator.spec, network)
    }

    fn backward(&self, network: &N, batch: TrainingBatch) -> Backward {
        let spec = &self.evaluator.spec;
        Backward::replayed(&self.replay, network, batch, |network, batch| batch.loss(spec, network))
    }

    fn metric(&self) -> Metric {
        Metric::ERROR_RATE
    }

    fn score(&self, network: &N, HeldOut { split, seed, .. }: HeldOut) -> Result<f64> {
        let answers = self.evaluator.answers(network, split, seed, self.evaluator.spec.test_policy())?;
        self.temperature.set(Some(answers.temperature()));
        Ok(answers.error_rate())
    }

    fn evaluate(&self, network: &N, HeldOut { seed, .. }: HeldOut, _: &mut GazeTrace) -> Result<Evaluation> {
        let evaluator = &self.evaluator;
        let spec = &evaluator.spec;
        let answers = |policy| evaluator.answers(network, Split::Test, seed, policy);
        let own = answers(spec.test_policy())?;
        let mut evaluation = Evaluation::new(self.metric(), own.error_rate(), evaluator.len(Split::Test));
        let name = |index| evaluator.dataset.name(Split::Test, index);
        evaluation.by_class = Some(own.class_report(name, self.temperature.get().unwrap_or(1.0)));
        evaluation.baselines.insert("majority".to_owned(), evaluator.majority_error(seed)?);
        if spec.config.retina().is_some() {
            evaluation.baselines.insert("random".to_owned(), answers(GazePolicy::Random)?.error_rate());
            evaluation.baselines.insert("fixed".to_owned(), answers(GazePolicy::Fixed)?.error_rate());
        }
        evaluation.multiply_adds = Some(network.multiply_adds(spec.labels.slots() * spec.config.glimpses));
        // These networks take every glimpse of every image.
        evaluation.macs_per_image = evaluation.multiply_adds.map(|count| count as f64);
        warn_of_baselines(&mut evaluation, spec.config.gaze == Gaze::Learned);
        Ok(evaluation)
    }

    fn draw_episodes(&self, network: &N, count: usize) -> Result<Vec<EpisodeVideo>> {
        let Evaluator { spec, dataset, seed, .. } = &*self.evaluator;
        let examples = Vec::from_iter(0..count.min(dataset.len(Split::Test)));
        let LabelledBatch { pixels, labels } = self.evaluator.load(Split::Test, &examples, *seed)?;
        let rng = &mut keyed_rng(*seed, Purpose::Baseline, 0);
        let outputs = spec.predict(network, pixels.clone().upload(spec), spec.test_policy(), rng);
        let pixels = pixels.floats();
        let examples = pixels.chunks(spec.config.shape.values()).zip(outputs).zip(labels);
        Ok(examples.map(|((image, output), label)| spec.video(image, &output, &label)).collect())
    }

    fn test_images(&self, indices: &[usize]) -> Result<Vec<Image>> {
        let Evaluator { spec, seed, .. } = &*self.evaluator;
        let batch = self.evaluator.load(Split::Test, indices, *seed)?;
        Ok(batch.pixels.floats().chunks(spec.config.shape.values()).map(|input| spec.image(input)).collect())
    }

    fn save(&self, state: &mut TrainState) {
        state.temperature = self.temperature.get();
        if let LabelSpace::Class(names) = &self.evaluator.spec.labels {
            state.classes.clone_from(names);
        }
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        self.temperature.set(state.temperature);
        let LabelSpace::Class(names) = &self.evaluator.spec.labels else { return Ok(()) };
        state.require_classes(names)
    }
}
