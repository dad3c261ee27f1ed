//! From stacks of frames to actions.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::catch::chase_frame;
use foveate_env::games::forage::avoid_walls;
use foveate_env::games::{EnvSpec, Exploration, ScriptedPolicy};
use foveate_env::rng::KeyedRng;
use foveate_models::encoder::conv_shapes;
use foveate_models::ops::{upload, values};
use foveate_models::policy::{FeedForward, FeedForwardConfig};
use rand::RngExt;

use crate::config::{DqnConfig, GameSource, require_memory};
use crate::error::bad_input;
use crate::train::require_buffer;

#[derive(Clone, Copy)]
pub(super) enum BehaviourPolicy<'a> {
    Agent(&'a FeedForward, Exploration),
    Script(ScriptedPolicy),
    Random,
}

/// The scripted players of a game, by name.
pub(super) fn scripted_baselines(game: &GameSource) -> &'static [(&'static str, ScriptedPolicy)] {
    match game {
        GameSource::Catch => &[("still", |_| 1), ("chaser", chase_frame)],
        GameSource::Forage => &[("wall_avoiding", avoid_walls)],
        GameSource::Gymnasium { .. } => &[],
    }
}

/// How an environment's observations reach a network.
pub(super) struct Preprocessor {
    pub(super) spec: EnvSpec,
    pub(super) frame_stack: usize,
    pub(super) network: FeedForwardConfig,
    pub(super) device: Device,
}

impl Preprocessor {
    pub(super) fn new(spec: EnvSpec, config: &DqnConfig, device: &Device) -> Result<Self> {
        let actions = spec.action_space.n().ok_or_else(|| bad_input!("DQN needs discrete actions"))?;
        let frame_stack = config.env.frame_stack;
        let [channels, height, width] = spec.obs_shape.dimensions();
        let input = [frame_stack * channels, height, width];
        let mut network = FeedForwardConfig::new(input, &config.convolutions, &config.hidden, actions);
        network.kernels = config.kernels;
        require_fit(&network, config.batch.max(config.env.num_envs), device)?;
        Ok(Self { spec, frame_stack, network, device: device.clone() })
    }

    /// `[B, stack × C, H, W]`, with the oldest frame first.
    pub(super) fn upload<'a>(
        &self,
        stacks: impl ExactSizeIterator<Item: Iterator<Item = &'a [u8]>>,
    ) -> Tensor<4> {
        let [channels, height, width] = self.network.shape;
        let batch = stacks.len();
        let mut values = Vec::with_capacity(batch * channels * height * width);
        stacks.flatten().for_each(|frame| self.spec.decode(frame, &mut values));
        upload(values, [batch, channels, height, width], &self.device)
    }

    /// An action for each stack.
    pub(super) fn act<'a>(
        &self,
        policy: BehaviourPolicy,
        stacks: impl ExactSizeIterator<Item: Iterator<Item = &'a [u8]>>,
        rng: &mut KeyedRng,
    ) -> Vec<usize> {
        let actions = self.network.outputs;
        match policy {
            BehaviourPolicy::Random | BehaviourPolicy::Agent(_, Exploration::Epsilon(1.0)) => {
                stacks.map(|_| rng.random_range(0..actions)).collect()
            }
            BehaviourPolicy::Script(script) => stacks.filter_map(Iterator::last).map(script).collect(),
            BehaviourPolicy::Agent(network, exploration) => {
                let q: Vec<f64> =
                    values(network.forward(self.upload(stacks))).into_iter().map(f64::from).collect();
                q.chunks(actions).map(|q| exploration.choose(q, rng)).collect()
            }
        }
    }
}

/// Refuses a network that does not fit the environment's frames, or the memory.
fn require_fit(network: &FeedForwardConfig, batch: usize, device: &Device) -> Result<()> {
    let [_, height, width] = network.shape;
    let outputs = conv_shapes(network.shape, &network.convolutions).ok_or_else(|| {
        bad_input!("`model.convolutions` do not fit frames of {height}×{width}; `[]` leaves them out")
    })?;
    let maps: Vec<[usize; 3]> = std::iter::once(network.shape).chain(outputs).collect();
    let mut widths: Vec<usize> = maps.iter().map(|map| map.iter().product()).collect();
    widths.extend(network.hidden.iter().chain([&network.outputs]));

    let conv_weights = maps
        .iter()
        .zip(&network.convolutions)
        .map(|(map, [filters, kernel, _])| map[0] * filters * kernel * kernel);
    let linear_weights = widths[maps.len() - 1..].windows(2).map(|pair| pair[0] * pair[1]);
    let weights: usize = conv_weights.chain(linear_weights).sum();
    require_memory("`model`, with its target, gradient and optimizer,", 5 * weights)?;
    require_memory("`train.batch` with this model", 3 * batch * widths.iter().sum::<usize>())?;
    require_buffer(widths.iter().fold(weights, |largest, width| largest.max(batch * width)), device)
}
