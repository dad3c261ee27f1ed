//! Fits a config's policy to an environment.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::EnvSpec;
use foveate_models::networks::{ActorCriticConfig, RamConfig};

use super::config::{PolicyModel, PpoConfig};
use crate::error::require;
use crate::tasks::footprint::require_memory;
use crate::tasks::games::{feed_forward, log_network};

/// The sizes of a policy, with its inputs and outputs.
#[derive(Clone)]
pub(super) enum PolicyNetwork {
    Retina(RamConfig),
    Whole(ActorCriticConfig),
}

impl PolicyNetwork {
    pub(super) fn new(config: &PpoConfig, spec: EnvSpec, device: &Device) -> Result<Self> {
        let continuous = spec.action_space.n().is_none();
        let frame_stack = config.env.frame_stack;
        let batch = config.largest_batch();
        match &config.model {
            PolicyModel::Retina { network, .. } => {
                require!(
                    spec.shows_pictures(),
                    "a retina needs pictures, and this environment's observations are vectors of {} values: the preset `ppo` takes those",
                    spec.obs_shape.values()
                );
                let channels = frame_stack * spec.obs_shape.channels;
                let weights = network.retina.outputs(channels) * network.patch_units;
                require_memory("`model`, with its copies for training,", 4 * weights)?;
                let network = network.with_channels(channels).with_actions(spec.action_space.outputs());
                Ok(Self::Retina(network.with_continuous(continuous)))
            }
            PolicyModel::Whole { network, recurrent } => {
                let mut network =
                    ActorCriticConfig::new(feed_forward(network, spec, frame_stack, batch, device)?);
                network.continuous = continuous;
                network.recurrent = *recurrent;
                Ok(Self::Whole(network))
            }
        }
    }

    /// The shape of its input, as `[planes, values in each]`. Each plane is normalised as one.
    pub(super) fn input_shape(&self) -> [usize; 2] {
        match self {
            Self::Retina(RamConfig { retina, channels, .. }) => {
                [retina.scales * channels, retina.patch.pow(2)]
            }
            Self::Whole(ActorCriticConfig { actor, .. }) => match actor.shape {
                shape if actor.convolutions.is_empty() => [shape.iter().product(), 1],
                [channels, height, width] => [channels, height * width],
            },
        }
    }

    pub(super) fn log(&self, spec: EnvSpec) {
        let [channels, height, width] = spec.obs_shape.dimensions();
        match self {
            Self::Whole(network) => log_network(spec, &network.actor),
            Self::Retina(RamConfig { retina, channels: stacked, .. }) => tracing::info!(
                "observations are pictures of {channels}×{height}×{width}; the retina takes in {} values a step, and spans {} pixels",
                retina.outputs(*stacked),
                retina.patch << (retina.scales - 1)
            ),
        }
    }
}
