//! Times training updates of fixed shapes, through the code that training runs.

use std::str::FromStr;
use std::time::Instant;

use anyhow::{Result, anyhow};
use burn::prelude::*;
use foveate_env::data::mnist::{Images, Mnist};
use foveate_env::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, StepType, TimeStep};
use foveate_env::geometry::FrameShape;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rand::{Rng, RngExt};
use serde::Serialize;

use crate::config::{Config, DatasetConfig, ExperimentConfig, TaskConfig, Usage};
use crate::error::require;
use crate::registry;
use crate::report::Table;
use crate::tasks::{classify, datasets};
use crate::train::{Experiment, Setup};

/// Images or frames that a batch is drawn from.
const STORED: usize = 4096;
const DIGITS: &[&str] = &[
    "model.core=rnn",
    "model.hidden_units=256",
    "train.reward=correct",
    "train.spread_weight=0",
    "env.canvas=60",
    "env.glimpses=6",
    "env.first_gaze=random",
    "env.shift=0",
    "env.distort=0",
    "model.patch_units=128",
    "model.gaze_units=128",
    "model.glimpse_units=256",
    "model.patch=12",
    "model.scales=3",
    "eval.episodes=1",
    "eval.validation=1",
];
/// The DQN of 2015. At ε = 1 no network acts, so an update is its batch, its loss and its step.
const DQN: &[&str] = &[
    "env.game=custom",
    "env.resize=0",
    "env.difference=0",
    "env.stack=4",
    "model.convolutions=[[32,8,4],[64,4,2],[64,3,1]]",
    "model.hidden=[512]",
    "dqn.n_step=1",
    "dqn.target_every=250",
    "dqn.replay=4096",
    "dqn.start=4096",
    "dqn.every=1",
    "dqn.double=false",
    "dqn.explore_to=1",
];

/// A workload and a batch size, written `track:128`.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    workload: &'static str,
    batch: usize,
}

impl FromStr for Job {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, batch) = text.split_once(':').ok_or("expected WORKLOAD:BATCH, such as track:128")?;
        let workload = ["track", "digits", "dqn"].into_iter().find(|known| known.eq_ignore_ascii_case(name));
        let workload = workload.ok_or("the workloads are track, digits and dqn")?;
        Ok(Self { workload, batch: batch.parse().map_err(|error| format!("the batch size: {error}"))? })
    }
}

/// The speed of one job.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// `track`, `digits` or `dqn`.
    pub workload: &'static str,
    /// Episodes, images or transitions in an update.
    pub batch: usize,
    /// The median of five rounds, each of which ends with a device sync.
    pub ms_per_update: f64,
    /// Building the model and making the first update, which compiles kernels.
    pub first_update_s: f64,
    /// Kernel launches in one update, on wgpu.
    pub launches: Option<usize>,
}

type Update = Box<dyn FnMut(u64) -> Result<Tensor<1>>>;

/// Times `job`. The `overrides` change its config.
pub fn measure(job: Job, overrides: &[String], setup: &Setup) -> Result<Timing> {
    let sync = || setup.device.sync().map_err(|error| anyhow!("the device failed: {error}"));
    let start = Instant::now();
    let mut update = prepare(job, overrides, setup)?;
    update(0)?;
    sync()?;
    let first_update_s = start.elapsed().as_secs_f64();

    let mut numbers = 1..;
    let mut next = || update(numbers.next().expect("the range is endless"));
    next()?;
    let (loss, launches) = foveate_models::ops::backend::count_launches(&setup.device, &mut next);
    loss?;
    let mut rounds = Vec::new();
    for _ in 0..5 {
        sync()?;
        let start = Instant::now();
        let mut count = 0;
        while count == 0 || (count < 200 && start.elapsed().as_secs_f64() < 0.3) {
            next()?;
            count += 1;
        }
        sync()?;
        rounds.push(start.elapsed().as_secs_f64() * 1e3 / f64::from(count));
    }
    // After a non-finite gradient the optimizer does no work, which would flatter the figure.
    anyhow::ensure!(next()?.into_scalar::<f32>().is_finite(), "the loss of {} is not finite", job.workload);
    rounds.sort_by(f64::total_cmp);
    Ok(Timing {
        workload: job.workload,
        batch: job.batch,
        ms_per_update: rounds[2],
        first_update_s,
        launches,
    })
}

/// The timings, for people.
pub fn table(timings: &[Timing]) -> Table {
    let mut table = Table::new(["workload", "ms per update", "first update, s", "launches"]);
    for timing in timings {
        table.push([
            format!("{}:{}", timing.workload, timing.batch),
            format!("{:.2}", timing.ms_per_update),
            format!("{:.2}", timing.first_update_s),
            timing.launches.map_or("-".to_owned(), |count| count.to_string()),
        ]);
    }
    table
}

fn prepare(job: Job, overrides: &[String], setup: &Setup) -> Result<Update> {
    let batch = format!("train.batch={}", job.batch);
    let config = |preset, shape: &[&str]| {
        let constant = [
            "optimizer.rule=adam",
            "optimizer.weight_decay=0",
            "optimizer.lr=1e-4",
            "optimizer.schedule=constant",
            "optimizer.clip=0",
        ];
        let config = Config::load(preset, &[shape, &constant].concat())?.settled().with(overrides)?;
        config.log_notices(Usage::Training);
        anyhow::Ok(config)
    };
    let mut experiment = match job.workload {
        "track" => registry::build(&config("track", &["env.max_steps=24", &batch])?, 0, setup)?,
        "digits" => on_random_digits(&config("mnist", &[DIGITS, &[&batch]].concat())?, setup)?,
        _ => {
            require!(job.batch <= STORED, "the batch of dqn may be at most {STORED}, but is {}", job.batch);
            let setup = setup.clone().with_env(Noise(keyed_rng(0, Purpose::Train, 0)));
            registry::build(&config("pong", &[DQN, &[&batch]].concat())?, 0, &setup)?
        }
    };
    experiment.log_start();
    Ok(Box::new(move |update| experiment.update(update)))
}

fn on_random_digits(config: &Config, setup: &Setup) -> Result<Box<dyn Experiment>> {
    let ExperimentConfig { task, trainer, .. } = config.resolve();
    let TaskConfig::Classify(task) = task else { unreachable!("overrides keep the task") };
    let DatasetConfig::Digits(scenes) = task.dataset.clone() else { unreachable!("overrides keep the task") };
    require!(task.shape.width >= 60, "`env.canvas` is smaller than the 60×60 images");
    let mnist = Mnist { train: noise_images(STORED + 1), test: noise_images(1) };
    classify::build(datasets::digits(mnist, scenes, task.eval)?, task, &trainer, 0, setup)
}

fn noise_bytes(count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    keyed_rng(0, Purpose::Train, 0).fill_bytes(&mut bytes);
    bytes
}

fn noise_images(count: usize) -> Images {
    Images {
        side: 60,
        pixels: noise_bytes(count * 60 * 60),
        labels: noise_bytes(count).iter().map(|byte| byte % 10).collect(),
    }
}

/// A game of noise with Atari's sizes, which fills a replay and costs next to nothing.
#[derive(Clone)]
struct Noise(KeyedRng);

impl Env for Noise {
    fn spec(&self) -> EnvSpec {
        EnvSpec::new(
            FrameShape { channels: 1, height: 84, width: 84 },
            ObsDtype::U8,
            ActionSpace::Discrete(6),
        )
    }

    fn reset(&mut self, rng: KeyedRng) -> TimeStep {
        self.0 = rng;
        TimeStep::new(self.step(&Action::Discrete(0)).observation, 0.0, StepType::First)
    }

    fn step(&mut self, _: &Action) -> TimeStep {
        let mut frame = vec![0; self.spec().obs_bytes()];
        self.0.fill_bytes(&mut frame);
        TimeStep::new(frame, self.0.random_range(-1.0..1.0), StepType::Middle)
    }
}
