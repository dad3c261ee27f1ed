//! Labelling images: from glimpses (Mnih et al. 2014; Ba et al. 2014), or from all their pixels.

pub(crate) mod data;
mod evaluator;
mod guide;
pub(crate) mod network;
mod objective;

use std::marker::PhantomData;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::{Labelled, Question, Split};
use foveate_env::rng::{Purpose, Stream, stream};
use foveate_models::policy::{Agent, Dram, WholeImage};
use rand::RngExt;

use crate::config::{Gaze, Kind, Settings};
use crate::error::require;
use crate::train::{Draw, Evaluation, Film, State, Student, Task, Tracer, Trainer};
use evaluator::Exam;
use network::{Blueprint, Looker, Network};

/// A trainer of the network that `settings` names.
pub(crate) fn trainer(
    data: Box<dyn Labelled>,
    settings: &Settings,
    seed: u64,
    device: &Device,
) -> Result<Box<dyn Student>> {
    let (examples, held) = (settings.train.examples, data.count(Split::Train));
    require!(examples <= held, "`train.examples` is {examples}, but {held} images are left for training");
    let exam = Exam { blueprint: Blueprint::new(settings, data.question(), device), data, seed };
    match settings.model.kind {
        Kind::Ram => Trainer::boxed(Classify::<Agent>(exam, PhantomData), settings, seed, device),
        Kind::Dram => Trainer::boxed(Classify::<Dram>(exam, PhantomData), settings, seed, device),
        Kind::Fc | Kind::Conv => {
            Trainer::boxed(Classify::<WholeImage>(exam, PhantomData), settings, seed, device)
        }
    }
}

struct Classify<N>(Exam, PhantomData<N>);

impl<N: Network> Task for Classify<N> {
    type Model = N;

    fn init(&self, rng: &mut Stream, device: &Device) -> N {
        N::init(&self.0.blueprint, rng, device)
    }

    fn log_path(&self, network: &N) {
        network.log_path();
    }

    fn examples(&self) -> Option<usize> {
        let wanted = self.0.blueprint.settings.train.examples;
        Some(if wanted > 0 { wanted } else { self.0.data.count(Split::Train) })
    }

    fn loss(&mut self, network: &N, Draw { examples, rng, std, progress, .. }: Draw) -> Result<Tensor<1>> {
        let (blueprint, key) = (&self.0.blueprint, rng.random());
        let examples: Vec<usize> = examples.iter().map(|&example| example as usize).collect();
        let (pixels, truths) = self.0.scenes(Split::Train, &examples, key);
        let looker = match blueprint.settings.train.gaze {
            Gaze::Learned => Looker::Exploring(std),
            Gaze::Random => Looker::Random,
        };
        let slots = truths.iter().map(Vec::len).max().unwrap_or(1);
        let glances = blueprint.glances(looker, examples.len(), slots, rng);
        let guide_weight = (blueprint.settings.train.guide_weight * (1.0 - progress)) as f32;
        let places = (guide_weight > 0.0 && glances.free).then(|| guide::places(blueprint, &pixels, slots));
        let reading = network.read(blueprint.upload(pixels), &glances);
        let guidance = places
            .zip(reading.path.as_ref())
            .map(|(places, path)| guide::loss(path.means.clone(), places, blueprint.steps(1)) * guide_weight);
        Ok(guidance
            .into_iter()
            .fold(objective::loss(blueprint, reading, &glances, &truths, std), Tensor::add))
    }

    fn metric(&self) -> &'static str {
        "error_rate"
    }

    fn validate(&self, network: &N) -> Result<f64> {
        Ok(self.0.error_rate(network, Split::Validation, self.0.seed, self.0.blueprint.looker()))
    }

    fn evaluate(&self, network: &N, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let (exam, blueprint) = (&self.0, &self.0.blueprint);
        let error = |looker| exam.error_rate(network, Split::Test, seed, looker);
        let mut evaluation =
            Evaluation::new(self.metric(), error(blueprint.looker()), exam.count(Split::Test));
        evaluation.baselines.insert("majority".to_owned(), exam.majority_error(seed));
        if blueprint.retina().is_some() {
            let lookers = [("random", Looker::Random), ("fixed", Looker::Fixed)];
            evaluation.baselines.extend(lookers.map(|(name, looker)| (name.to_owned(), error(looker))));
        }
        evaluation.parameters = Some(network.num_params());
        evaluation.multiply_adds = Some(network.cost(blueprint.steps(blueprint.question.slots())));
        Ok(evaluation)
    }

    fn films(&self, network: &N, count: usize) -> Result<Vec<Film>> {
        Ok(self.0.films(network, count, &mut stream(self.0.seed, Purpose::Baseline, 0)))
    }

    fn save(&self, state: &mut State) {
        if let Question::Class(names) = &self.0.blueprint.question {
            state.classes.clone_from(names);
        }
    }

    fn restore(&mut self, state: &mut State) -> Result<()> {
        let Question::Class(names) = &self.0.blueprint.question else { return Ok(()) };
        let lone =
            |these: &[String], those: &[String]| these.iter().find(|name| !those.contains(name)).cloned();
        match lone(names, &state.classes).or(lone(&state.classes, names)) {
            Some(name) => anyhow::bail!("its classes are not those of the data: only one has `{name}`"),
            None => Ok(()),
        }
    }
}
