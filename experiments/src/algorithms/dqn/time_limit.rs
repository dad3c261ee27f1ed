//! A config's vector environment, under its time limit.

use anyhow::Result;
use foveate_env::games::catch::Catch;
use foveate_env::games::forage::Forage;
use foveate_env::games::{
    Action, EnvCommand, EnvSpec, Gym, GymOptions, RenderFrame, StepType, SyncVecEnv, TimeStep, VecEnv,
};
use foveate_env::rng::{Purpose, keyed_rng};

use crate::config::{EnvConfig, GameSource};

/// The most steps of an episode that an animation shows.
const MAX_RENDERED_STEPS: usize = 150;

/// An [`EnvCommand`] with a discrete action, which is small enough to keep for every step.
#[derive(Clone, Copy)]
pub(super) enum Command {
    Reset(u32),
    Step(usize),
}

pub(crate) struct TimeLimit {
    envs: Box<dyn VecEnv>,
    max_steps: usize,
    /// The commands of each environment since its last reset, which is the first.
    pub(super) episodes: Vec<Vec<Command>>,
    /// The environments whose steps are yet to be received.
    pending: Vec<usize>,
}

/// What environments are opened for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EnvRole {
    Training,
    Evaluation,
    Rendering,
}

fn make_envs(config: &EnvConfig, role: EnvRole) -> Result<Box<dyn VecEnv>> {
    let mut rng = keyed_rng(0, Purpose::Train, 0);
    Ok(match &config.game {
        GameSource::Catch => Box::new(SyncVecEnv::new(Catch::new(&mut rng))),
        GameSource::Forage => Box::new(SyncVecEnv::new(Forage::new(rng))),
        GameSource::Gymnasium { id, sticky_actions, timeout } => {
            let mut options = GymOptions::new(id);
            options.sticky = *sticky_actions;
            options.timeout = *timeout;
            options.render = role == EnvRole::Rendering;
            options.legacy_preprocessing = config.legacy_preprocessing;
            let gym = Gym::start(options)?;
            if role == EnvRole::Training {
                gym.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
            }
            Box::new(gym)
        }
    })
}

impl TimeLimit {
    pub(crate) fn new(envs: Box<dyn VecEnv>, max_steps: usize) -> Self {
        Self { envs, max_steps, episodes: Vec::new(), pending: Vec::new() }
    }

    pub(crate) fn open(config: &EnvConfig, role: EnvRole) -> Result<Self> {
        let limit = if role == EnvRole::Rendering { MAX_RENDERED_STEPS } else { usize::MAX };
        Ok(Self::new(make_envs(config, role)?, config.max_steps.min(limit)))
    }

    pub(super) fn spec(&self) -> EnvSpec {
        self.envs.spec()
    }

    pub(super) fn send(&mut self, commands: &[(usize, Command)]) -> Result<()> {
        let mut env_commands = Vec::with_capacity(commands.len());
        for &(index, command) in commands {
            self.episodes.resize(self.episodes.len().max(index + 1), Vec::new());
            let env_command = match command {
                Command::Reset(seed) => {
                    self.episodes[index].clear();
                    EnvCommand::Reset(seed)
                }
                Command::Step(action) => EnvCommand::Step(Action::Discrete(action)),
            };
            self.episodes[index].push(command);
            self.pending.push(index);
            env_commands.push((index, env_command));
        }
        Ok(self.envs.send(&env_commands)?)
    }

    pub(super) fn is_waiting(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(super) fn receive(&mut self) -> Result<Vec<TimeStep>> {
        let mut steps = self.envs.receive()?;
        for (step, index) in steps.iter_mut().zip(self.pending.drain(..)) {
            if step.step_type == StepType::Middle && self.episodes[index].len() > self.max_steps {
                step.step_type = StepType::Truncated;
            }
        }
        Ok(steps)
    }

    pub(super) fn render(&mut self, index: usize) -> Result<Option<RenderFrame>> {
        Ok(self.envs.render(index)?)
    }

    /// Plays saved [`episodes`](Self::episodes) again, and leaves their last commands under way.
    pub(super) fn replay(&mut self, episodes: &[Vec<Command>]) -> Result<()> {
        for remaining in (1..=episodes.iter().map(Vec::len).max().unwrap_or(0)).rev() {
            if self.is_waiting() {
                self.receive()?;
            }
            let command = |(index, commands): (usize, &Vec<Command>)| {
                Some((index, commands[commands.len().checked_sub(remaining)?]))
            };
            self.send(&episodes.iter().enumerate().filter_map(command).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
