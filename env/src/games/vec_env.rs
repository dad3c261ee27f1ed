//! Several copies of a game that step together.

use super::env::{Env, EnvSpec, RenderFrame, TimeStep};
use super::error::GymError;
use crate::rng::{Purpose, keyed_rng};

/// What one copy is told to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnvCommand {
    /// Start the episode of this seed.
    Reset(u32),
    /// Play this action.
    Act(usize),
}

/// Copies of one game, numbered from 0. A copy exists from its first reset.
///
/// Sending and receiving are apart, so that a game in another process can run while the agent learns.
pub trait VecEnv {
    /// What the player sees and can do.
    fn spec(&self) -> EnvSpec;

    /// Gives some copies an order each.
    fn send(&mut self, orders: &[(usize, EnvCommand)]) -> Result<(), GymError>;

    /// The step that came of each of the last orders.
    fn receive(&mut self) -> Result<Vec<TimeStep>, GymError>;

    /// A copy as a spectator sees it, where that is more than its frame. No orders may be under way.
    fn still(&mut self, copy: usize) -> Result<Option<RenderFrame>, GymError>;
}

/// Copies of a game in this process.
pub struct SyncVecEnv<G> {
    games: Vec<G>,
    steps: Vec<TimeStep>,
}

impl<G> SyncVecEnv<G> {
    /// Every copy starts as a clone of `game`.
    pub fn new(game: G) -> Self {
        Self { games: vec![game], steps: Vec::new() }
    }
}

impl<G: Env + Clone> VecEnv for SyncVecEnv<G> {
    fn spec(&self) -> EnvSpec {
        self.games[0].spec()
    }

    fn send(&mut self, orders: &[(usize, EnvCommand)]) -> Result<(), GymError> {
        let obey = |&(copy, order): &(usize, EnvCommand)| {
            if copy >= self.games.len() {
                self.games.resize(copy + 1, self.games[0].clone());
            }
            match order {
                EnvCommand::Reset(seed) => self.games[copy].reset(keyed_rng(seed.into(), Purpose::Train, 0)),
                EnvCommand::Act(action) => self.games[copy].step(action),
            }
        };
        self.steps = orders.iter().map(obey).collect();
        Ok(())
    }

    fn receive(&mut self) -> Result<Vec<TimeStep>, GymError> {
        Ok(std::mem::take(&mut self.steps))
    }

    fn still(&mut self, copy: usize) -> Result<Option<RenderFrame>, GymError> {
        Ok(self.games[copy].still())
    }
}
