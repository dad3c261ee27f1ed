//! From stacks of frames to actions.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::{Action, EnvSpec, Exploration, ObsDtype};
use foveate_env::geometry::BYTE_SCALE;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::{FeedForward, FeedForwardConfig};
use foveate_models::nn::state_dict::{self, StateDict};
use foveate_models::ops::{RowTracer, upload, upload_bytes, values};

use super::config::DqnConfig;
use crate::error::require;
use crate::tasks::games::{EnvConfig, Episode, Game, Player, feed_forward, take_differences};
use crate::train::Stats;

impl Game for DqnConfig {
    fn env(&self) -> &EnvConfig {
        &self.env
    }

    fn player(&self, spec: EnvSpec, weights: StateDict, device: &Device) -> Result<Box<dyn Player>> {
        let preprocessor = Preprocessor::new(spec, self, device)?;
        Ok(Box::new(preprocessor.policy(&preprocessor.load(weights)?, self.exploration.in_tests())))
    }
}

/// How an environment's observations reach a network.
#[derive(Clone)]
pub(super) struct Preprocessor {
    pub(super) spec: EnvSpec,
    difference: Option<f32>,
    pub(super) network: FeedForwardConfig,
    pub(super) device: Device,
}

impl Preprocessor {
    pub(super) fn new(spec: EnvSpec, config: &DqnConfig, device: &Device) -> Result<Self> {
        require!(
            spec.action_space.n().is_some(),
            "this environment's actions are a Box, and DQN needs Discrete ones: the preset `ppo` takes both"
        );
        let batch = config.trainer.batch.max(config.env.num_envs);
        let channels = config.env.frame_stack * spec.obs_shape.channels;
        let network = feed_forward(&config.network, spec, channels, batch, device)?;
        Ok(Self { spec, difference: config.env.difference, network, device: device.clone() })
    }

    pub(super) fn load(&self, weights: StateDict) -> Result<FeedForward> {
        Ok(state_dict::load(
            self.network.init(&mut keyed_rng(0, Purpose::Weights, 0), &self.device),
            weights,
        )?)
    }

    pub(super) fn policy(&self, network: &FeedForward, exploration: Exploration) -> BehaviourPolicy {
        BehaviourPolicy {
            preprocessor: self.clone(),
            network: network.clone(),
            exploration,
            stats: Stats::default(),
        }
    }

    /// `[B, stack × C, H, W]`, with the oldest frame first.
    pub(super) fn upload<'a>(
        &self,
        stacks: impl ExactSizeIterator<Item: Iterator<Item = &'a [u8]>>,
    ) -> Tensor<4> {
        let [channels, height, width] = self.network.shape;
        let batch = stacks.len();
        if self.spec.obs_dtype == ObsDtype::U8 {
            let bytes = Vec::from_iter(stacks.flatten()).concat();
            let shape = [batch, channels * height * width];
            return self.stacked(upload_bytes(bytes, BYTE_SCALE, shape, &self.device));
        }
        let mut values = Vec::with_capacity(batch * channels * height * width);
        for stack in stacks {
            let start = values.len();
            stack.for_each(|frame| self.spec.decode(frame, &mut values));
            if let Some(gain) = self.difference {
                take_differences(&mut values[start..], self.spec.obs_shape.values(), gain);
            }
        }
        upload(values, [batch, channels, height, width], &self.device)
    }

    /// The network's input from frames that are on the device. [`take_differences`] is done there.
    pub(super) fn stacked(&self, frames: Tensor<2>) -> Tensor<4> {
        let [channels, height, width] = self.network.shape;
        let size = channels * height * width;
        let shape = [frames.shape().num_elements() / size, channels, height, width];
        let Some(gain) = self.difference else { return frames.reshape(shape) };
        let tracer = RowTracer::default();
        let mut frames = tracer.chunks(frames.reshape([shape[0], size]), self.spec.obs_shape.values());
        for older in 0..frames.len() - 1 {
            frames[older] = (frames[older + 1] - frames[older]) * gain;
        }
        tracer.matrix(&frames).reshape(shape)
    }
}

/// A Q-network that explores.
pub(super) struct BehaviourPolicy {
    preprocessor: Preprocessor,
    network: FeedForward,
    exploration: Exploration,
    /// The values of the states that it has met.
    pub(super) stats: Stats,
}

impl Player for BehaviourPolicy {
    fn act(&mut self, episodes: &[(usize, &Episode)], rng: &mut KeyedRng) -> Vec<Action> {
        let mut space = self.preprocessor.spec.action_space;
        if self.exploration == Exploration::Epsilon(1.0) {
            return space.act(episodes, rng);
        }
        let stacks = self.preprocessor.upload(episodes.iter().map(|(_, episode)| episode.stack()));
        let q: Vec<f64> = values(self.network.forward(stacks)).into_iter().map(f64::from).collect();
        let choose = |q: &[f64]| {
            self.stats.add("mean_q", q.iter().copied().fold(f64::MIN, f64::max));
            Action::Discrete(self.exploration.choose(q, rng))
        };
        q.chunks(space.outputs()).map(choose).collect()
    }
}
