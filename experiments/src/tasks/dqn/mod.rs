//! One learner for the Q-network, the SARSA network and DQN (Mnih et al. 2013, 2015).

mod collector;
mod config;
mod device_frames;
mod learner;
mod objective;
mod policy;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::kind::{TaskKind, presets};
pub(crate) use config::DqnConfig;

pub(super) const TASKS: &[TaskKind] = &[TaskKind {
    name: "dqn",
    base: "catch-dqn",
    presets: presets!["catch-dqn", "forage-dqn", "cartpole", "minatar-breakout", "pong", "dqn-pictures"],
    read: |keys| Ok(Arc::new(DqnConfig::read(keys)?)),
}];
