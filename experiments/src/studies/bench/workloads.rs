//! What `bench` times: workloads of fixed shapes, which the peers have too, and any preset.

use std::path::Path;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::mnist::{Images, Mnist};
use foveate_env::data::video::Frame;
use foveate_env::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, StepType, TimeStep};
use foveate_env::geometry::{BBox, FrameShape};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::ops::backend::flex;
use foveate_models::ops::upload_rgb;
use rand::{Rng, RngExt};

use super::job::Job;
use crate::config::Config;
use crate::error::require;
use crate::inference::{BUILTIN, Tracker};
use crate::keys::Usage;
use crate::pretrained::EncoderOptions;
use crate::run::Weights;
use crate::tasks::digits::DatasetConfig;
use crate::tasks::digits::{ClassifyConfig, digit_scenes};
use crate::train::{Experiment, Setup};

/// The side of the encoder's images, and the most of them.
const SIDE: usize = 224;
const MAX_IMAGES: usize = 1024;
/// Images or frames that a batch is drawn from.
const STORED: usize = 4096;
const ADAM: &[&str] = &[
    "optimizer.rule=adam",
    "optimizer.weight_decay=0",
    "optimizer.lr=1e-4",
    "optimizer.schedule=constant",
    "optimizer.clip=0",
];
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

/// Work that can be repeated.
pub(super) struct Workload {
    pub(super) batch: usize,
    /// The updates that share some work, such as a rollout.
    pub(super) updates_per_round: u64,
    /// From the number of an update to its loss.
    pub(super) update: Box<dyn FnMut(u64) -> Result<Tensor<1>>>,
}

pub(super) fn prepare(job: Job, overrides: &[String], setup: &Setup) -> Result<Workload> {
    let batch = Vec::from_iter(job.batch.map(|batch| format!("train.batch={batch}")));
    let load = |preset, changes: &[&[&str]]| {
        let changes = changes.concat().into_iter().map(str::to_owned).chain(batch.clone());
        let config = Config::load(preset, &Vec::from_iter(changes))?.settled().with(overrides)?;
        config.log_notices(Usage::Training);
        anyhow::Ok(config)
    };
    let build = |config: Config, setup| anyhow::Ok((config.build(0, setup)?, config));
    let (mut experiment, config) = match (job.workload, job.batch) {
        ("track", Some(_)) => build(load("track", &[&["env.max_steps=24"], ADAM])?, setup)?,
        ("digits", _) => {
            let config = load("mnist", &[DIGITS, ADAM])?;
            (on_random_digits(&config, setup)?, config)
        }
        ("dqn", Some(batch)) => {
            require!(batch <= STORED, "the batch of dqn may be at most {STORED}, but is {batch}");
            let setup = setup.clone().with_env(Noise(keyed_rng(0, Purpose::Train, 0)));
            let config = load("pong", &[DQN, ADAM])?;
            (config.build(0, &setup)?, config)
        }
        ("encoder", Some(batch)) => return encoder(&Config::load("photos", overrides)?, batch, setup),
        ("video", Some(objects)) => return video(objects, overrides, setup),
        (preset, _) => build(load(preset, &[&["optimizer.schedule=constant"]])?, setup)?,
    };
    experiment.log_start();
    Ok(Workload {
        batch: job.batch.unwrap_or(config.trainer().batch),
        updates_per_round: experiment.budget().updates_per_round,
        update: Box::new(move |update| experiment.update(update)),
    })
}

/// The forward pass of the encoder of `config`, on images that are on the device.
fn encoder(config: &Config, batch: usize, setup: &Setup) -> Result<Workload> {
    require!(
        (1..=MAX_IMAGES).contains(&batch),
        "the batch of encoder is from 1 to {MAX_IMAGES}, and not {batch}"
    );
    let open = || setup.open_encoder(config.text("model.encoder"), EncoderOptions::default(), &mut None);
    let encoder = config.trainer().kernels.scope(open)?.encoder;
    let bytes = noise_bytes(batch * SIDE * SIDE * 3);
    let images =
        upload_rgb(bytes, [0.0; 3], [1.0; 3], [batch, SIDE, SIDE], &setup.device).permute([0, 3, 1, 2]);
    let update = Box::new(move |_| Ok(encoder.forward(images.clone()).pooled.flatten(0, 1)));
    Ok(Workload { batch, updates_per_round: 1, update })
}

/// The built-in tracker on a still picture. A round has frames enough for its filters to be fitted again.
fn video(objects: usize, overrides: &[String], setup: &Setup) -> Result<Workload> {
    const WIDTH: usize = 640;
    const HEIGHT: usize = 480;
    let colours = noise_bytes(3 * WIDTH * HEIGHT / 64);
    let pixel = |at: usize| &colours[3 * (at / WIDTH / 8 * WIDTH / 8 + at % WIDTH / 8)..][..3];
    let frame = Frame::from_rgb8(WIDTH, HEIGHT, (0..WIDTH * HEIGHT).flat_map(pixel).copied().collect())?;
    let mut tracker = Tracker::open(Path::new(BUILTIN), Weights::Best, overrides, setup)?.start();
    require!(objects > 0, "the batch of video is its objects, and not 0");
    for object in 0..objects {
        let corner = [object % 10, object / 10 % 7].map(|place| (32 + 56 * place) as f64);
        tracker.add(&frame, BBox::new([corner[0], corner[1], 48.0, 48.0]).expect("it has an area"))?;
    }
    let update = Box::new(move |_| {
        let scores = Vec::from_iter(tracker.update(&frame)?.iter().map(|result| result.score));
        Ok(Tensor::from_data(scores.as_slice(), &flex()))
    });
    Ok(Workload { batch: objects, updates_per_round: 10, update })
}

fn on_random_digits(config: &Config, setup: &Setup) -> Result<Box<dyn Experiment>> {
    let task = config.task::<ClassifyConfig>().expect("overrides keep the task");
    let DatasetConfig::Digits(scenes) = task.dataset.clone() else { unreachable!("overrides keep the task") };
    require!(task.shape.width >= 60, "`env.canvas` is smaller than the 60×60 images");
    let mnist = Mnist { train: noise_images(STORED + 1), test: noise_images(1) };
    task.build_on(digit_scenes(mnist, scenes, task.trainer.eval)?, 0, setup)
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
