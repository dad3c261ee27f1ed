//! Whoever chooses the actions in a game.

use std::collections::BTreeMap;

use anyhow::Result;
use burn::prelude::Device;
use foveate_env::camera::{Cues, Script};
use foveate_env::games::{Action, ActionSpace, EnvSpec, ScriptedPolicy};
use foveate_env::rng::KeyedRng;
use foveate_models::nn::state_dict::StateDict;

use super::config::EnvConfig;
use super::episode::Episode;
use super::eye::Glimpse;

/// The config of a task that learns a game.
pub(crate) trait Game {
    fn env(&self) -> &EnvConfig;

    /// Saved weights, as they play in a test.
    fn player(&self, spec: EnvSpec, weights: StateDict, device: &Device) -> Result<Box<dyn Player>>;
}

pub(crate) trait Player: Send + Sync {
    /// An action in each episode. What it remembers of one, it keeps under the index of its instance.
    fn act(&mut self, episodes: &[(usize, &Episode)], rng: &mut KeyedRng) -> Vec<Action>;

    /// How it will see the episode's newest observation, if it has a retina.
    fn glimpse(&self, _instance: usize, _episode: &Episode) -> Option<Glimpse> {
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

/// A camera's script, with a state for each instance.
pub(super) struct ScriptedCamera {
    fresh: Script,
    under_way: BTreeMap<usize, Script>,
}

impl ScriptedCamera {
    pub(super) fn new(fresh: Script) -> Self {
        Self { fresh, under_way: BTreeMap::new() }
    }
}

impl Player for ScriptedCamera {
    fn act(&mut self, episodes: &[(usize, &Episode)], _: &mut KeyedRng) -> Vec<Action> {
        let act = |&(instance, episode): &(usize, &Episode)| {
            if episode.is_at_start() {
                self.under_way.remove(&instance);
            }
            let script = self.under_way.entry(instance).or_insert_with(|| self.fresh.clone());
            Action::Continuous(script.act(&Cues::decode(episode.observation())).into())
        };
        episodes.iter().map(act).collect()
    }
}
