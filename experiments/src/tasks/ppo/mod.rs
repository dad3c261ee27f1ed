//! The on-policy learner: an actor-critic with GAE, which clipping and epochs make PPO (Schulman et al. 2017).
//!
//! It departs from Stable-Baselines3's in little: its layers have ReLUs and uniform weights, advantages are normalised over a whole
//! rollout and not in each minibatch, and continuous actions are drawn in `[-1, 1]` and then rescaled.

mod actor;
mod bonus;
mod collector;
mod config;
mod gaze_config;
mod learner;
mod minibatch;
mod model_config;
mod network;
mod normaliser;
mod objective;
mod player;
mod rollout;
mod sensor;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use config::PpoConfig;

pub(super) const TASKS: &[TaskKind] = &[
    TaskKind {
        name: "ppo",
        base: "ppo",
        presets: presets!["ppo", "ppo-retina", "minatar-retina", "pong-retina"],
        read: |keys| Ok(Arc::new(PpoConfig::read(keys)?)),
    },
    TaskKind {
        name: "catch",
        base: "catch-ram",
        presets: presets!["catch-ram"],
        read: |keys| Ok(Arc::new(PpoConfig::read_catch(keys)?)),
    },
    TaskKind {
        name: "camera",
        base: "camera",
        presets: presets!["camera"],
        read: |keys| Ok(Arc::new(PpoConfig::read_camera(keys)?)),
    },
];
