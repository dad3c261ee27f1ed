//! Whoever chooses the actions in a game.

use foveate_env::games::{Action, ActionSpace, ScriptedPolicy};
use foveate_env::rng::KeyedRng;

use super::episode::Episode;
use crate::config::RetinaConfig;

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
