//! Whoever chooses the actions in a game.

use anyhow::Result;
use burn::prelude::Device;
use foveate_env::games::{Action, ActionSpace, EnvSpec, ScriptedPolicy};
use foveate_env::rng::KeyedRng;
use foveate_models::nn::state_dict::StateDict;

use super::config::{EnvConfig, RetinaConfig};
use super::episode::Episode;

/// The config of a task that learns a game.
pub(crate) trait Game {
    fn env(&self) -> &EnvConfig;

    /// Saved weights, as they play in a test.
    fn player(&self, spec: EnvSpec, weights: StateDict, device: &Device) -> Result<Box<dyn Player>>;
}

pub(crate) trait Player: Send + Sync {
    /// An action in each episode. What it remembers of one, it keeps under the index of its instance.
    fn act(&mut self, episodes: &[(usize, &Episode)], rng: &mut KeyedRng) -> Vec<Action>;

    /// Its retina, if it has one, and the gaze with which it will see the episode's newest observation.
    fn gaze(&self, _instance: usize, _episode: &Episode) -> Option<(RetinaConfig, [f32; 2])> {
        None
    }
}

/// Plays at random.
impl Player for ActionSpace {
    fn act(&mut self, episodes: &[(usize, &Episode)], rng: &mut KeyedRng) -> Vec<Action> {
        episodes.iter().map(|_| self.sample(rng)).collect()
    }
}

impl Player for ScriptedPolicy {
    fn act(&mut self, episodes: &[(usize, &Episode)], _: &mut KeyedRng) -> Vec<Action> {
        episodes.iter().map(|(_, episode)| Action::Discrete(self(episode.observation()))).collect()
    }
}
