//! Catch through the retina, with only the final 0 or 1 as reward (Mnih et al. 2014).

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, softmax};
use foveate_env::data::argmax;
use foveate_env::games::catch::{ACTIONS, Catch, MOVES, SHAPE, baselines};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::RnnState;
use foveate_models::ops::{indices, points, upload, values};
use foveate_models::policy::{EpisodeBatch, LocationSource, Ram};
use foveate_models::rl::{gaussian_log_prob, lambda_returns, reinforce};
use rand::RngExt;

use super::images::upload_images;
use crate::algorithms::gaze::{gaze_noise, log_kernels};
use crate::config::{CatchConfig, TrainerConfig};
use crate::report::{EpisodeVideo, Image, VideoFrame};
use crate::train::{BatchContext, Evaluation, Experiment, Metric, Setup, StopFlag, Task, Tracer, Trainer};

pub(crate) fn build(
    config: CatchConfig,
    trainer: &TrainerConfig,
    seed: u64,
    setup: &Setup,
) -> Result<Box<dyn Experiment>> {
    let model = config.model;
    let task = CatchTask { config, seed, device: setup.device.clone(), stop: setup.stop.clone() };
    Trainer::boxed(task, |rng, device| model.init(rng, device), trainer, seed, setup)
}

struct CatchTask {
    config: CatchConfig,
    seed: u64,
    device: Device,
    stop: StopFlag,
}

/// An episode as it was played.
struct Rollout {
    /// The game in each frame, the last included.
    frames: Vec<Catch>,
    /// The gaze of each frame, before clamping.
    gazes: Vec<[f32; 2]>,
    actions: Vec<usize>,
    caught: bool,
}

fn new_games(seed: u64, purpose: Purpose, episodes: impl IntoIterator<Item = u64>) -> Vec<Catch> {
    episodes.into_iter().map(|episode| Catch::new(&mut keyed_rng(seed, purpose, episode))).collect()
}

fn render<'a>(frames: impl Iterator<Item = &'a Catch>) -> Vec<f32> {
    let mut pixels = Vec::new();
    for frame in frames {
        let start = pixels.len();
        pixels.resize(start + SHAPE.values(), 0.0);
        frame.lit().into_iter().for_each(|at| pixels[start + at] = 1.0);
    }
    pixels
}

/// Inverse transform sampling: the action on whose part of `[0, 1)` the number `uniform` falls.
fn sample_action(probabilities: &[f32], mut uniform: f32) -> usize {
    let passed = probabilities[..ACTIONS - 1].iter().take_while(|&&probability| {
        uniform -= probability;
        uniform >= 0.0
    });
    passed.count()
}

impl CatchTask {
    /// The paddle is in the picture, so play goes a frame at a time.
    ///
    /// `explore` has the standard deviation of the gazes. Without it, the agent is greedy.
    fn play(&self, agent: &Ram, games: &[Catch], mut explore: Option<(&mut KeyedRng, f32)>) -> Vec<Rollout> {
        let device = &self.device;
        let start =
            |&game| Rollout { frames: vec![game], gazes: vec![[0.0; 2]], actions: Vec::new(), caught: false };
        let mut rollouts: Vec<Rollout> = games.iter().map(start).collect();
        let mut state = RnnState::zeros(games.len(), self.config.model.hidden_units, device);
        for t in 0..MOVES {
            let images =
                upload_images(render(rollouts.iter().map(|rollout| &rollout.frames[t])), SHAPE, device);
            let gazes: Vec<_> = rollouts.iter().map(|rollout| rollout.gazes[t]).collect();
            state = agent.step(&images, points(&gazes, device).clamp(-1.0, 1.0), state);
            let means = agent.mean_gaze(state.hidden.clone());
            let probabilities = softmax(agent.logits(state.hidden.clone()), 1);
            // One read-back serves both heads.
            let heads = values(Tensor::cat(vec![means, probabilities], 1));
            for (rollout, heads) in rollouts.iter_mut().zip(heads.chunks(2 + ACTIONS)) {
                let (mean, probabilities) = heads.split_at(2);
                let (noise, action) = match &mut explore {
                    Some((rng, std)) => {
                        (gaze_noise(rng, 1, *std)[0], sample_action(probabilities, rng.random()))
                    }
                    None => ([0.0; 2], argmax(probabilities)),
                };
                let mut game = rollout.frames[t];
                rollout.caught = game.advance(action) == Some(true);
                rollout.frames.push(game);
                rollout.gazes.push([mean[0] + noise[0], mean[1] + noise[1]]);
                rollout.actions.push(action);
            }
        }
        rollouts
    }

    fn catch_rate(&self, agent: &Ram, games: &[Catch]) -> Result<f64> {
        let mut caught = 0;
        for batch in games.chunks(self.config.eval.batch) {
            self.stop.check()?;
            caught += self.play(agent, batch, None).iter().filter(|rollout| rollout.caught).count();
        }
        Ok(caught as f64 / games.len() as f64)
    }
}

impl Task for CatchTask {
    type Model = Ram;

    fn log_start(&self, agent: &Ram) {
        log_kernels(agent);
    }

    /// Actor-critic with λ-returns. It plays without a graph, then goes over the recorded frames in one pass.
    fn loss(
        &mut self,
        agent: &Ram,
        BatchContext { examples, rng, progress }: BatchContext,
    ) -> Result<Tensor<1>> {
        let CatchConfig { location_std, gaze_coef, lambda, entropy_coef, .. } = self.config;
        let device = &self.device;
        let batch = examples.len();
        let std = location_std.at(progress);
        let games = new_games(self.seed, Purpose::Train, examples.iter().copied());
        let rollouts = self.play(&agent.valid(), &games, Some((rng, std)));

        let gazes: Vec<_> = rollouts.iter().flat_map(|rollout| &rollout.gazes[1..]).copied().collect();
        let gazes = points(&gazes, device); // [N, 2]
        let actions = indices(rollouts.iter().flat_map(|rollout| &rollout.actions).copied(), device);
        let rewards =
            upload(rollouts.iter().map(|rollout| f32::from(rollout.caught)).collect(), [batch, 1], device);
        let frames = render(rollouts.iter().flat_map(|rollout| &rollout.frames[..MOVES]));
        let hidden = agent.forward(&EpisodeBatch {
            images: upload_images(frames, SHAPE, device),
            image_indices: (0..(batch * MOVES) as u32).collect(),
            lengths: vec![MOVES; batch],
            first_gaze: Tensor::zeros([batch, 2], device),
            locations: LocationSource::Given(gazes.clone()),
        }); // [N, hidden]

        let log_policy = log_softmax(agent.logits(hidden.clone()), 1); // [N, actions]
        let gaze_log_prob = gaussian_log_prob(gazes, agent.mean_gaze(hidden.clone()), std);
        let action_log_prob = log_policy.clone().gather(1, actions.unsqueeze_dim(1));
        let log_prob = action_log_prob + gaze_log_prob * gaze_coef;
        let value = agent.value(hidden); // [N, 1]
        let value_by_episode = value.clone().without_autodiff().reshape([batch, MOVES]);
        let returns = lambda_returns(value_by_episode, rewards, lambda).reshape([-1, 1]);
        let entropy = -(log_policy.clone().exp() * log_policy).sum_dim(1);
        let actor_critic_loss = reinforce(log_prob, returns, value, 1.0);
        Ok((actor_critic_loss - entropy * entropy_coef).mean())
    }

    fn metric(&self) -> Metric {
        Metric::CATCH_RATE
    }

    fn validate(&self, agent: &Ram) -> Result<f64> {
        let games = new_games(self.seed, Purpose::Validation, 0..self.config.eval.validation_episodes as u64);
        self.catch_rate(agent, &games)
    }

    fn evaluate(&self, agent: &Ram, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let games = new_games(seed, Purpose::Test, 0..self.config.eval.test_episodes as u64);
        let mut evaluation = Evaluation::new(self.metric(), self.catch_rate(agent, &games)?, games.len());
        let scripted = baselines(&games, &mut keyed_rng(seed, Purpose::Baseline, 0));
        evaluation.baselines.extend(scripted.map(|(name, rate)| (name.to_owned(), rate)));
        Ok(evaluation)
    }

    fn videos(&self, agent: &Ram, count: usize) -> Result<Vec<EpisodeVideo>> {
        let video = |rollout: Rollout| {
            let frame = |t: usize| VideoFrame {
                image: Image { shape: SHAPE, pixels: render(rollout.frames[t..=t].iter()).into() },
                gaze: rollout.gazes[t].map(|at| at.clamp(-1.0, 1.0)),
                caption: if t == MOVES { u8::from(rollout.caught).to_string() } else { String::new() },
                success: rollout.caught,
                tracker: None,
            };
            EpisodeVideo {
                shape: SHAPE,
                retina: Some(self.config.model.retina),
                frames: (0..=MOVES).map(frame).collect(),
                note: if rollout.caught { "caught" } else { "missed" }.to_owned(),
            }
        };
        let games = new_games(self.seed, Purpose::Test, 0..count as u64);
        Ok(self.play(agent, &games, None).into_iter().map(video).collect())
    }
}
