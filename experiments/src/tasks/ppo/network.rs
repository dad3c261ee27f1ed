//! Fits a config's policy to an environment.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::EnvSpec;
use foveate_models::networks::{ActorCriticConfig, RamConfig};
use foveate_models::sensor::SceneRetina;

use super::config::PpoConfig;
use super::model_config::PolicyModel;
use crate::error::require;
use crate::tasks::footprint::require_memory;
use crate::tasks::games::{Eye, feed_forward, log_network};

/// The sizes of a policy, with its inputs and outputs.
#[derive(Clone)]
pub(super) enum PolicyNetwork {
    Ram(RamConfig),
    Planes(ActorCriticConfig),
}

/// The retina that a config gives an environment's pictures.
pub(super) fn eye_of(config: &PpoConfig, spec: EnvSpec) -> Option<Eye> {
    let [channels, height, width] = spec.obs_shape.dimensions();
    match config.model {
        PolicyModel::Ram { network, spatiotopic } => {
            Some(Eye::Squares { retina: network.retina, spatiotopic })
        }
        PolicyModel::Planes { retina, .. } => retina.map(|sizes| {
            Eye::Scene(SceneRetina::new(
                [config.env.frame_stack * channels, height, width],
                sizes.block,
                sizes.fovea,
            ))
        }),
    }
}

impl PolicyNetwork {
    pub(super) fn new(config: &PpoConfig, spec: EnvSpec, device: &Device) -> Result<Self> {
        let (continuous, eye) = (spec.action_space.n().is_none(), eye_of(config, spec));
        require!(
            eye.is_none() || spec.shows_pictures(),
            "a retina needs pictures, and this environment's observations are vectors of {} values: the preset `ppo` takes those",
            spec.obs_shape.values()
        );
        let channels = config.env.frame_stack * spec.obs_shape.channels;
        match &config.model {
            PolicyModel::Ram { network, .. } => {
                let weights = network.retina.outputs(channels) * network.patch_units;
                require_memory("`model`, with its copies for training,", 4 * weights)?;
                let network = network.with_channels(channels).with_actions(spec.action_space.outputs());
                Ok(Self::Ram(network.with_continuous(continuous)))
            }
            PolicyModel::Planes { network, recurrent, .. } => {
                let (planes, places) = match eye {
                    Some(Eye::Scene(retina)) => (retina.planes()[0], retina.places()),
                    _ => (channels, 0),
                };
                let actor = feed_forward(network, spec, planes, config.largest_batch(), device)?;
                Ok(Self::Planes(ActorCriticConfig { actor, continuous, recurrent: *recurrent, places }))
            }
        }
    }

    /// The shape of its input, as `[planes, values in each]`. Each plane is normalised as one.
    pub(super) fn input_shape(&self) -> [usize; 2] {
        match self {
            Self::Ram(RamConfig { retina, channels, .. }) => [retina.scales * channels, retina.patch.pow(2)],
            Self::Planes(ActorCriticConfig { actor, .. }) => match actor.shape {
                shape if actor.convolutions.is_empty() => [shape.iter().product(), 1],
                [channels, height, width] => [channels, height * width],
            },
        }
    }

    pub(super) fn log(&self, spec: EnvSpec, eye: Option<Eye>) {
        let [channels, height, width] = spec.obs_shape.dimensions();
        match self {
            Self::Planes(network) => log_network(spec, &network.actor),
            Self::Ram(RamConfig { retina, channels: stacked, .. }) => tracing::info!(
                "observations are pictures of {channels}×{height}×{width}; the retina takes in {} values a step, and spans {} pixels",
                retina.outputs(*stacked),
                retina.patch << (retina.scales - 1)
            ),
        }
        if let Some(Eye::Scene(retina @ SceneRetina { block, fovea: [across, down], .. })) = eye {
            let values = retina.outputs();
            tracing::info!(
                "the retina takes in {values} values a step: blocks of {block}×{block}, and a fovea of {across}×{down}"
            );
        }
    }
}
