//! Labelling images: from glimpses (Mnih et al. 2014; Ba et al. 2014), or from all their pixels.

pub(crate) mod data;
mod evaluator;
mod guide;
pub(crate) mod network;
mod objective;

use std::marker::PhantomData;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::{Dataset, LabelSpace, Split};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::policy::{Dram, FullImageNet, Ram};
use rand::RngExt;

use crate::config::{Architecture, Gaze, Settings};
use crate::error::require;
use crate::train::{BatchContext, EpisodeVideo, Evaluation, Student, Task, Tracer, TrainState, Trainer};
use evaluator::Evaluator;
use network::{ClassifierSpec, GazePolicy, Network};

/// A trainer of the network that `settings` names.
pub(crate) fn trainer(
    data: Box<dyn Dataset>,
    settings: &Settings,
    seed: u64,
    device: &Device,
) -> Result<Box<dyn Student>> {
    let (examples, held) = (settings.train.examples, data.count(Split::Train));
    require!(examples <= held, "`train.examples` is {examples}, but {held} images are left for training");
    let evaluator = Evaluator { spec: ClassifierSpec::new(settings, data.question(), device), data, seed };
    match settings.model.kind {
        Architecture::Ram => Trainer::boxed(Classify::<Ram>(evaluator, PhantomData), settings, seed, device),
        Architecture::Dram => {
            Trainer::boxed(Classify::<Dram>(evaluator, PhantomData), settings, seed, device)
        }
        Architecture::Fc | Architecture::Conv => {
            Trainer::boxed(Classify::<FullImageNet>(evaluator, PhantomData), settings, seed, device)
        }
    }
}

struct Classify<N>(Evaluator, PhantomData<N>);

impl<N: Network> Task for Classify<N> {
    type Model = N;

    fn init(&self, rng: &mut KeyedRng, device: &Device) -> N {
        N::init(&self.0.spec, rng, device)
    }

    fn log_path(&self, network: &N) {
        network.log_path();
    }

    fn examples(&self) -> Option<usize> {
        let wanted = self.0.spec.settings.train.examples;
        Some(if wanted > 0 { wanted } else { self.0.data.count(Split::Train) })
    }

    fn loss(
        &mut self,
        network: &N,
        BatchContext { examples, rng, std, progress, .. }: BatchContext,
    ) -> Result<Tensor<1>> {
        let (spec, key) = (&self.0.spec, rng.random());
        let examples: Vec<usize> = examples.iter().map(|&example| example as usize).collect();
        let (pixels, truths) = self.0.scenes(Split::Train, &examples, key);
        let looker = match spec.settings.train.gaze {
            Gaze::Learned => GazePolicy::Exploring(std),
            Gaze::Random => GazePolicy::Random,
        };
        let slots = truths.iter().map(Vec::len).max().unwrap_or(1);
        let glances = spec.glances(looker, examples.len(), slots, rng);
        let guide_weight = (spec.settings.train.guide_weight * (1.0 - progress)) as f32;
        let places = (guide_weight > 0.0 && glances.free).then(|| guide::places(spec, &pixels, slots));
        let reading = network.read(spec.upload(pixels), &glances);
        let guidance = places
            .zip(reading.path.as_ref())
            .map(|(places, path)| guide::loss(path.means.clone(), places, spec.steps(1)) * guide_weight);
        Ok(guidance.into_iter().fold(objective::loss(spec, reading, &glances, &truths, std), Tensor::add))
    }

    fn metric(&self) -> &'static str {
        "error_rate"
    }

    fn validate(&self, network: &N) -> Result<f64> {
        Ok(self.0.error_rate(network, Split::Validation, self.0.seed, self.0.spec.looker()))
    }

    fn evaluate(&self, network: &N, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let (evaluator, spec) = (&self.0, &self.0.spec);
        let error = |looker| evaluator.error_rate(network, Split::Test, seed, looker);
        let mut evaluation =
            Evaluation::new(self.metric(), error(spec.looker()), evaluator.count(Split::Test));
        evaluation.baselines.insert("majority".to_owned(), evaluator.majority_error(seed));
        if spec.retina().is_some() {
            let lookers = [("random", GazePolicy::Random), ("fixed", GazePolicy::Fixed)];
            evaluation.baselines.extend(lookers.map(|(name, looker)| (name.to_owned(), error(looker))));
        }
        evaluation.parameters = Some(network.num_params());
        evaluation.multiply_adds = Some(network.cost(spec.steps(spec.question.slots())));
        Ok(evaluation)
    }

    fn films(&self, network: &N, count: usize) -> Result<Vec<EpisodeVideo>> {
        Ok(self.0.films(network, count, &mut keyed_rng(self.0.seed, Purpose::Baseline, 0)))
    }

    fn save(&self, state: &mut TrainState) {
        if let LabelSpace::Class(names) = &self.0.spec.question {
            state.classes.clone_from(names);
        }
    }

    fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        let LabelSpace::Class(names) = &self.0.spec.question else { return Ok(()) };
        let lone =
            |these: &[String], those: &[String]| these.iter().find(|name| !those.contains(name)).cloned();
        match lone(names, &state.classes).or(lone(&state.classes, names)) {
            Some(name) => anyhow::bail!("its classes are not those of the data: only one has `{name}`"),
            None => Ok(()),
        }
    }
}
