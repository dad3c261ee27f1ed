//! Catch through the retina, with only the final 0 or 1 as reward (Mnih et al. 2014).

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, softmax};
use foveate_env::data::argmax;
use foveate_env::games::catch::{ACTIONS, Catch, MOVES, SHAPE, baselines};
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::nn::RnnState;
use foveate_models::ops::{indices, points, values};
use foveate_models::policy::{EpisodeBatch, LocationSource, Ram};
use foveate_models::rl;
use rand::RngExt;

use crate::algorithms::gaze::{gaze_noise, log_path};
use crate::config::Settings;
use crate::train::{BatchContext, EpisodeVideo, Evaluation, Task, Tracer, VideoFrame};

pub(crate) struct CatchTask {
    pub(crate) settings: Settings,
    pub(crate) seed: u64,
    pub(crate) device: Device,
}

/// An episode as it was played.
struct Play {
    /// The game in each frame, the last included.
    frames: Vec<Catch>,
    /// The gaze of each frame, before clamping.
    gazes: Vec<[f32; 2]>,
    actions: Vec<usize>,
    caught: bool,
}

fn games(seed: u64, purpose: Purpose, episodes: impl IntoIterator<Item = u64>) -> Vec<Catch> {
    episodes.into_iter().map(|episode| Catch::new(&mut keyed_rng(seed, purpose, episode))).collect()
}

fn pixels<'a>(frames: impl Iterator<Item = &'a Catch>) -> Vec<f32> {
    let mut pixels = Vec::new();
    for frame in frames {
        let first = pixels.len();
        pixels.resize(first + SHAPE.values(), 0.0);
        frame.lit().into_iter().for_each(|at| pixels[first + at] = 1.0);
    }
    pixels
}

impl CatchTask {
    fn upload(&self, pixels: Vec<f32>) -> Tensor<4> {
        let shape = [pixels.len() / SHAPE.values(), 1, SHAPE.height, SHAPE.width];
        Tensor::from_data(TensorData::new(pixels, shape), &self.device)
    }

    /// The paddle is in the picture, so play goes a frame at a time. Without `explore` it is greedy.
    fn play(&self, agent: &Ram, games: &[Catch], mut explore: Option<(&mut KeyedRng, f32)>) -> Vec<Play> {
        let start =
            |&game| Play { frames: vec![game], gazes: vec![[0.0; 2]], actions: Vec::new(), caught: false };
        let mut plays: Vec<Play> = games.iter().map(start).collect();
        let mut memory = RnnState::blank(games.len(), self.settings.model.hidden_units, &self.device);
        for t in 0..MOVES {
            let images = self.upload(pixels(plays.iter().map(|play| &play.frames[t])));
            let gazes: Vec<_> = plays.iter().map(|play| play.gazes[t]).collect();
            memory = agent.step(&images, points(&gazes, &self.device).clamp(-1.0, 1.0), memory);
            let heads =
                vec![agent.mean_gaze(memory.hidden.clone()), softmax(agent.logits(memory.hidden.clone()), 1)];
            for (play, heads) in plays.iter_mut().zip(values(Tensor::cat(heads, 1)).chunks(2 + ACTIONS)) {
                let (mean, policy) = heads.split_at(2);
                let (noise, action) = match &mut explore {
                    Some((rng, std)) => (gaze_noise(rng, 1, *std)[0], sample(policy, rng.random())),
                    None => ([0.0; 2], argmax(policy)),
                };
                let mut game = play.frames[t];
                play.caught = game.advance(action) == Some(true);
                play.frames.push(game);
                play.gazes.push([mean[0] + noise[0], mean[1] + noise[1]]);
                play.actions.push(action);
            }
        }
        plays
    }

    fn catch_rate(&self, agent: &Ram, games: &[Catch]) -> f64 {
        let plays = games.chunks(self.settings.eval_batch()).flat_map(|games| self.play(agent, games, None));
        plays.filter(|play| play.caught).count() as f64 / games.len() as f64
    }
}

/// The action on whose share of `[0, 1)` the number `uniform` falls.
fn sample(policy: &[f32], mut uniform: f32) -> usize {
    let passed = policy[..ACTIONS - 1].iter().take_while(|&&chance| {
        uniform -= chance;
        uniform >= 0.0
    });
    passed.count()
}

impl Task for CatchTask {
    type Model = Ram;

    fn init(&self, rng: &mut KeyedRng, device: &Device) -> Ram {
        self.settings.model.agent(1, ACTIONS).init(rng, device)
    }

    fn log_path(&self, agent: &Ram) {
        log_path(agent);
    }

    fn examples(&self) -> Option<usize> {
        Some(self.settings.train.examples).filter(|&count| count > 0)
    }

    /// Plays without a graph, then goes over the recorded frames and gazes in one unroll.
    fn loss(
        &mut self,
        agent: &Ram,
        BatchContext { examples, rng, std, .. }: BatchContext,
    ) -> Result<Tensor<1>> {
        let (train, device, batch) = (&self.settings.train, &self.device, examples.len());
        let games = games(self.seed, Purpose::Train, examples.iter().copied());
        let plays = self.play(&agent.valid(), &games, Some((rng, std)));
        let chosen =
            points(&plays.iter().flat_map(|play| &play.gazes[1..]).copied().collect::<Vec<_>>(), device);
        let states = agent.unroll(&EpisodeBatch {
            images: self.upload(pixels(plays.iter().flat_map(|play| &play.frames[..MOVES]))),
            picks: (0..(batch * MOVES) as u32).collect(),
            lengths: vec![MOVES; batch],
            first_gaze: Tensor::zeros([batch, 2], device),
            steering: LocationSource::Given(chosen.clone()),
        });

        let policy = log_softmax(agent.logits(states.clone()), 1);
        let actions = indices(plays.iter().flat_map(|play| &play.actions).copied(), device).unsqueeze_dim(1);
        let gaze = rl::log_density(chosen, agent.mean_gaze(states.clone()), std);
        let log_p = policy.clone().gather(1, actions) + gaze * train.reinforce_weight as f32;
        let (value, caught) = (agent.value(states), plays.iter().map(|play| f32::from(play.caught)));
        let caught = Tensor::from_data(TensorData::new(caught.collect(), [batch, 1]), device);
        let by_episode = value.clone().without_autodiff().reshape([batch, MOVES]);
        let returns = rl::lambda_returns(by_episode, caught, train.lambda as f32).reshape([-1, 1]);
        let entropy = -(policy.clone().exp() * policy).sum_dim(1);
        Ok((rl::reinforce(log_p, returns, value, 1.0) - entropy * train.entropy_weight as f32).mean())
    }

    fn metric(&self) -> &'static str {
        "catch_rate"
    }

    fn validate(&self, agent: &Ram) -> Result<f64> {
        Ok(self.catch_rate(
            agent,
            &games(self.seed, Purpose::Validation, 0..self.settings.eval.validation as u64),
        ))
    }

    fn evaluate(&self, agent: &Ram, seed: u64, _: &mut Tracer) -> Result<Evaluation> {
        let games = games(seed, Purpose::Test, 0..self.settings.eval.episodes as u64);
        let mut evaluation = Evaluation::new(self.metric(), self.catch_rate(agent, &games), games.len());
        let scripted = baselines(&games, &mut keyed_rng(seed, Purpose::Baseline, 0));
        evaluation.baselines.extend(scripted.map(|(name, rate)| (name.to_owned(), rate)));
        Ok(evaluation)
    }

    fn films(&self, agent: &Ram, count: usize) -> Result<Vec<EpisodeVideo>> {
        let film = |play: Play| {
            let shot = |t: usize| VideoFrame {
                lens: None,
                image: pixels(play.frames[t..=t].iter()),
                gaze: play.gazes[t].map(|at| at.clamp(-1.0, 1.0)),
                caption: if t == MOVES { u8::from(play.caught).to_string() } else { String::new() },
                success: play.caught,
            };
            let note = if play.caught { "caught" } else { "missed" }.to_owned();
            EpisodeVideo {
                shape: SHAPE,
                retina: Some(self.settings.model.retina()),
                shots: (0..=MOVES).map(shot).collect(),
                note,
            }
        };
        Ok(self
            .play(agent, &games(self.seed, Purpose::Test, 0..count as u64), None)
            .into_iter()
            .map(film)
            .collect())
    }
}
