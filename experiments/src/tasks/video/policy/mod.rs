//! Tracking as a game. A policy plays long episodes with trained networks, and lives with its own decisions.
//!
//! It learns first from the truth, as in DAgger (Ross et al. 2011), and then by PPO.

mod config;
mod game;
mod objective;
mod rollout;
mod task;
mod teacher;

pub(super) use config::PolicyConfig;
