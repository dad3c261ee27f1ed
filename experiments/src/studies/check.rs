//! Checks a device: the same weights, batch and gazes must give what plain Burn gives on the CPU.

use burn::prelude::*;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::CellKind;
use foveate_models::ops::{backend, indices, values};
use foveate_models::optimizers::Gradient;
use foveate_models::policy::{
    ClassifierNet, CorrelationFilterConfig, DramConfig, EpisodeBatch, FeedForwardConfig, GlimpsePlan,
    LocationSource, Ram, RamConfig, TrackerNetConfig,
};
use foveate_models::sensor::{BoxTensor, Pooling, Retina};
use foveate_models::{Kernels, rl};
use rand::RngExt;
use serde::Serialize;

use crate::report::Table;
use crate::train::Setup;

/// The allowed difference in a tensor, as a share of its largest value.
pub const TOLERANCE: f64 = 1e-4;

/// How far one computation is from the reference.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ParityReport {
    /// What was computed.
    pub case: String,
    /// The worst difference over the losses and every gradient, each as a share of its largest value.
    pub difference: f64,
    /// Whether that is within [`TOLERANCE`].
    pub pass: bool,
}

/// An agent and a ragged batch.
#[derive(Clone, Copy)]
struct Case {
    agent: RamConfig,
    episodes: usize,
    /// Whether the agent chooses its gazes. Then rounding could flip a crop, so such cases are small.
    free: bool,
}

/// Runs every case on the device of `setup`.
pub fn run(setup: &Setup) -> Vec<ParityReport> {
    let case = |agent, episodes, free| Case { agent, episodes, free };
    let (lstm, rnn) = (primes(CellKind::Lstm, Pooling::Max), primes(CellKind::Rnn, Pooling::Mean));
    let mut moving = rnn;
    moving.relative = true;
    let mut slides = RamConfig::default();
    slides.actions = 3;
    let cases = [
        ("LSTM, odd sizes, given gazes", case(lstm, 5, false), Kernels::Fused),
        ("RNN, odd sizes, given gazes", case(rnn, 5, false), Kernels::Fused),
        ("LSTM, odd sizes, own gazes", case(lstm, 5, true), Kernels::Fused),
        ("RNN, odd sizes, own moves", case(moving, 5, true), Kernels::Fused),
        ("LSTM, 515 episodes", case(lstm, 515, false), Kernels::Fused),
        ("RNN, 257 episodes", case(rnn, 257, false), Kernels::Fused),
        ("the slides' network", case(slides, 3, true), Kernels::Fused),
        ("LSTM, plain operations", case(lstm, 5, false), Kernels::Plain),
    ];
    let (device, reference) = (setup.device.clone().autodiff(), backend::flex().autodiff());
    let mut rows = Vec::new();
    for (name, case, kernels) in cases {
        rows.push(agreement(name, case.results(kernels, &device), case.results(Kernels::Plain, &reference)));
    }
    rows.push(agreement(
        "the Q-network",
        q_results(Kernels::Fused, &device),
        q_results(Kernels::Plain, &reference),
    ));
    rows.push(agreement(
        "DRAM",
        dram_results(Kernels::Fused, &device),
        dram_results(Kernels::Plain, &reference),
    ));
    for (name, matches) in [("a follower of two objects", false), ("a matcher", true)] {
        let results = |kernels, device| follower_results(matches, kernels, device);
        rows.push(agreement(name, results(Kernels::Fused, &device), results(Kernels::Plain, &reference)));
    }
    rows
}

/// The agreements, for people.
pub fn table(rows: &[ParityReport]) -> Table {
    let mut table = Table::new(["case", "difference", "verdict"]);
    for row in rows {
        table.push([
            row.case.as_str(),
            &format!("{:.1e}", row.difference),
            if row.pass { "ok" } else { "WRONG" },
        ]);
    }
    table
}

/// A different prime for every size, so that two swapped sizes cannot go unseen.
fn primes(core: CellKind, pooling: Pooling) -> RamConfig {
    let mut agent = RamConfig::default();
    (agent.retina, agent.channels, agent.core) = (Retina { patch: 5, scales: 3, pooling }, 2, core);
    (agent.patch_units, agent.gaze_units, agent.glimpse_units) = (17, 7, 19);
    (agent.hidden_units, agent.actions, agent.gaze_scale) = (37, 11, 3.0);
    agent
}

fn uniform<const D: usize>(shape: [usize; D], rng: &mut KeyedRng, device: &Device) -> Tensor<D> {
    let values: Vec<f32> = (0..shape.iter().product()).map(|_| rng.random_range(-1.0..1.0)).collect();
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// The loss, then each gradient. One that is missing is empty.
fn differentiate(loss: Tensor<1>, module: &impl Module) -> Vec<Vec<f32>> {
    let gradients = Gradient::of(loss.clone(), module)
        .0
        .into_iter()
        .map(|gradient| gradient.map(values).unwrap_or_default());
    std::iter::once(values(loss)).chain(gradients).collect()
}

impl Case {
    /// The distance loss, then REINFORCE with cross-entropy.
    fn results(mut self, kernels: Kernels, device: &Device) -> Vec<Vec<f32>> {
        let (rng, batch) = (&mut keyed_rng(0, Purpose::Test, 0), self.episodes);
        self.agent.kernels = kernels;
        let agent: Ram = self.agent.init(rng, device);
        let lengths: Vec<usize> = (0..batch).map(|episode| 1 + (3 + 2 * episode) % 5).collect();
        let rows = lengths.iter().sum();
        let (cues, targets) = (uniform([rows, 2], rng, device) * 1.1, uniform([rows, 2], rng, device));
        let episodes = EpisodeBatch {
            images: uniform([7, self.agent.channels, 13, 23], rng, device),
            picks: (0..rows).map(|_| rng.random_range(0..7)).collect(),
            first_gaze: uniform([batch, 2], rng, device),
            steering: if self.free {
                LocationSource::Free(cues.clone())
            } else {
                LocationSource::Given(cues.clone())
            },
            lengths,
        };
        let distance =
            differentiate(rl::distance(agent.mean_gaze(agent.unroll(&episodes)), targets.clone()), &agent);

        let states = agent.unroll(&episodes);
        let log_p = rl::log_density(cues.clone(), agent.mean_gaze(states.clone()), 0.3);
        let returns = rl::returns(rl::hits(cues, (targets + 1.0) * 6.0, 9, [23, 13]), &episodes.lengths, 0.5);
        let labels = indices((0..rows).map(|row| row % self.agent.actions), device).unsqueeze_dim(1);
        let hybrid = rl::reinforce(log_p, returns, agent.baseline(states.clone()), 0.7).mean()
            + rl::cross_entropy(agent.logits(states), labels);
        [distance, differentiate(hybrid, &agent)].concat()
    }
}

fn q_results(kernels: Kernels, device: &Device) -> Vec<Vec<f32>> {
    let rng = &mut keyed_rng(0, Purpose::Test, 0);
    let mut config = FeedForwardConfig::new([2, 45, 53], &FeedForwardConfig::ATARI, &[512], 5);
    config.kernels = kernels;
    let network = config.init(rng, device);
    let q_t = network.forward(uniform([3, 2, 45, 53], rng, device));
    let [r_t, discount_t] = [(); 2].map(|()| uniform([3, 1], rng, device));
    let a_t = indices([4, 0, 2], device).unsqueeze_dim(1);
    let errors = rl::q_learning(q_t, a_t, r_t, discount_t, uniform([3, 5], rng, device));
    differentiate(rl::huber(errors), &network)
}

fn dram_results(kernels: Kernels, device: &Device) -> Vec<Vec<f32>> {
    let rng = &mut keyed_rng(0, Purpose::Test, 0);
    let mut config = DramConfig::new(primes(CellKind::Lstm, Pooling::Mean), [13, 23]);
    (config.agent.kernels, config.agent.relative, config.context) = (kernels, true, 2);
    (config.convolutions, config.context_convolutions) = (vec![[3, 2, 1], [7, 2, 2]], vec![[5, 3, 2]]);
    let dram = config.init(rng, device);
    let glances = GlimpsePlan {
        first: uniform([3, 2], rng, device),
        cues: uniform([3, 4, 2], rng, device),
        free: true,
    };
    let reading = dram.read(uniform([3, 2, 13, 23], rng, device), &glances);
    let outputs =
        reading.path.into_iter().flat_map(|path| [path.means, path.baselines]).chain([reading.logits]);
    differentiate(Tensor::cat(outputs.collect(), 2).sub_scalar(0.5).square().mean(), &dram)
}

fn follower_results(matches: bool, kernels: Kernels, device: &Device) -> Vec<Vec<f32>> {
    let rng = &mut keyed_rng(0, Purpose::Test, 0);
    let mut config = TrackerNetConfig::new(primes(CellKind::Lstm, Pooling::Mean), 3.0);
    (config.agent.kernels, config.convolutions) = (kernels, vec![[7, 2, 1]]);
    (config.zoom, config.turn) = (Some([0.7, 0.4]), true);
    if matches {
        // Rectified features would leave the fit so ill-conditioned that it magnifies rounding.
        (config.agent.retina.patch, config.agent.retina.scales, config.convolutions) = (11, 1, Vec::new());
        config.matcher = Some(CorrelationFilterConfig::new(6));
    }
    let (follower, images) = (config.init(rng, device), uniform([1, 2, 13, 23], rng, device));
    let poses = [[3.3, 4.1, 4.0, 3.0, 0.3], [20.6, 11.2, 2.5, 3.5, -0.2]];
    let (mut gaze, mut recall) = (BoxTensor::new(&poses, device), follower.blank(1, 2, device));
    let targets = gaze.clone();
    let frame = |_| {
        let sight =
            follower.step(&images, &[0, 0], gaze.clone(), uniform([2, 5], rng, device) * 0.1, &mut recall);
        gaze = sight.next.clone();
        let loss = follower.measuring_loss(&sight, &targets).mean();
        let outputs = [sight.shift, sight.baseline].into_iter().chain(sight.classes);
        loss + Tensor::cat(outputs.collect(), 1).sub_scalar(0.5).square().mean()
    };
    differentiate(Tensor::cat((0..2).map(frame).collect(), 0).sum(), &follower)
}

fn agreement(case: &str, results: Vec<Vec<f32>>, reference: Vec<Vec<f32>>) -> ParityReport {
    let gap = |(ours, theirs): (&Vec<f32>, &Vec<f32>)| {
        let scale = theirs.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        // `min` turns a NaN into the worst gap, where `max` alone would pass over it.
        let gaps = ours.iter().zip(theirs).map(|(a, b)| ((a - b).abs() / scale).min(f32::MAX));
        gaps.fold(if ours.len() == theirs.len() { 0.0 } else { f32::MAX }, f32::max)
    };
    let difference = results.iter().zip(&reference).map(gap).fold(0.0, f32::max).into();
    ParityReport { case: case.to_owned(), difference, pass: difference <= TOLERANCE }
}
