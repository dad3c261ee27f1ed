//! Vector environments: several instances of an environment that step together.

use super::env::{Env, RenderFrame, TimeStep};
use super::error::GymError;
use super::spaces::{Action, EnvSpec};
use crate::rng::{Purpose, keyed_rng};

/// A command for one instance of a [`VecEnv`].
#[derive(Clone, Debug, PartialEq)]
pub enum EnvCommand {
    /// Start the episode of this seed.
    Reset(u32),
    /// Advance by this action.
    Step(Action),
}

/// Instances of one environment, indexed from 0. An instance is created at its first reset.
///
/// There is no automatic reset. Sending and receiving are separate, like `step_async` and `step_wait`
/// in Gymnasium, so that environments in another process can run while the agent learns.
pub trait VecEnv {
    /// The observation and action spaces of one instance.
    fn spec(&self) -> EnvSpec;

    /// Sends `(instance index, command)` pairs. Other instances stay as they are.
    fn send(&mut self, commands: &[(usize, EnvCommand)]) -> Result<(), GymError>;

    /// The time step for each command of the last [`send`](Self::send), in the same order.
    fn receive(&mut self) -> Result<Vec<TimeStep>, GymError>;

    /// [Renders](Env::render) one instance. No command may be pending.
    fn render(&mut self, index: usize) -> Result<Option<RenderFrame>, GymError>;
}

/// A [`VecEnv`] that steps its instances one after another in this process.
pub struct SyncVecEnv<E> {
    /// Never empty.
    envs: Vec<E>,
    pending: Vec<TimeStep>,
    /// The seed and the purpose under which a reset names the number of an episode.
    numbering: Option<(u64, Purpose)>,
}

impl<E> SyncVecEnv<E> {
    /// `env` is instance 0, and further instances are cloned from it.
    pub fn new(env: E) -> Self {
        Self { envs: vec![env], pending: Vec::new(), numbering: None }
    }

    /// Makes `Reset(n)` start the episode of `keyed_rng(seed, purpose, n)`.
    pub fn numbered(self, seed: u64, purpose: Purpose) -> Self {
        Self { numbering: Some((seed, purpose)), ..self }
    }
}

impl<E: Env + Clone> SyncVecEnv<E> {
    fn execute(&mut self, index: usize, command: &EnvCommand) -> TimeStep {
        if index >= self.envs.len() {
            self.envs.resize(index + 1, self.envs[0].clone());
        }
        let env = &mut self.envs[index];
        match command {
            &EnvCommand::Reset(number) => env.reset(match self.numbering {
                Some((seed, purpose)) => keyed_rng(seed, purpose, number.into()),
                None => keyed_rng(number.into(), Purpose::Train, 0),
            }),
            EnvCommand::Step(action) => env.step(action),
        }
    }
}

impl<E: Env + Clone> VecEnv for SyncVecEnv<E> {
    fn spec(&self) -> EnvSpec {
        self.envs[0].spec()
    }

    fn send(&mut self, commands: &[(usize, EnvCommand)]) -> Result<(), GymError> {
        self.pending = commands.iter().map(|(index, command)| self.execute(*index, command)).collect();
        Ok(())
    }

    fn receive(&mut self) -> Result<Vec<TimeStep>, GymError> {
        Ok(std::mem::take(&mut self.pending))
    }

    fn render(&mut self, index: usize) -> Result<Option<RenderFrame>, GymError> {
        Ok(self.envs[index].render())
    }
}
