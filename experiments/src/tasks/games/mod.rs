//! What DQN and PPO share: their environments, their networks' sizes, and how a player is scored and drawn.

mod base;
mod camera;
mod config;
mod convolutions;
mod envs;
mod episode;
mod evaluator;
mod eye;
mod network;
mod player;
mod render;
mod source;
mod trace;

pub(crate) use base::base_for;
pub(crate) use camera::CameraSource;
pub(crate) use config::{EnvConfig, GameSource, NetworkConfig, action_work, read_trainer, update_work};
pub(crate) use envs::GameEnvs;
pub(crate) use episode::{Episode, require_valid, take_differences};
pub(crate) use evaluator::{Evaluator, play};
pub(crate) use eye::{Eye, Glimpse};
pub(crate) use network::{feed_forward, log_network};
pub(crate) use player::{Game, Player};
pub(crate) use render::draw_step;
pub(crate) use source::obs_transform;
