//! The copies of a config's game, under its time limit.

use std::time::Duration;

use anyhow::Result;
use foveate_env::games::catch::{Catch, chase_frame};
use foveate_env::games::forage::{Forage, avoid_walls};
use foveate_env::games::{
    EnvCommand, EnvSpec, Gym, GymOptions, RenderFrame, ScriptedPolicy, StepType, SyncVecEnv, TimeStep, VecEnv,
};
use foveate_env::rng::{Purpose, keyed_rng};

use crate::config::{EnvSection, GameName};

/// The most steps of an episode that an animation shows.
const FILMED: usize = 150;

pub(crate) struct TimeLimit {
    arcade: Box<dyn VecEnv>,
    max_steps: usize,
    /// The orders of each copy since its last reset, which is the first.
    pub(super) episodes: Vec<Vec<EnvCommand>>,
    /// The copies whose steps are yet to be received.
    waiting: Vec<usize>,
}

/// The scripted players of a game, by name.
pub(super) fn scripts(env: &EnvSection) -> &'static [(&'static str, ScriptedPolicy)] {
    match env.own_game() {
        Some(GameName::Catch) => &[("still", |_| 1), ("chaser", chase_frame)],
        Some(GameName::Forage) => &[("wall_avoiding", avoid_walls)],
        None => &[],
    }
}

fn arcade(env: &EnvSection, render: bool) -> Result<Box<dyn VecEnv>> {
    let mut rng = keyed_rng(0, Purpose::Train, 0);
    Ok(match env.own_game() {
        Some(GameName::Catch) => Box::new(SyncVecEnv::new(Catch::new(&mut rng))),
        Some(GameName::Forage) => Box::new(SyncVecEnv::new(Forage::new(rng))),
        None => {
            let mut options = GymOptions::new(&env.gym);
            (options.sticky, options.render) = (env.sticky, render);
            options.timeout = Duration::from_secs(env.timeout);
            Box::new(Gym::start(options)?)
        }
    })
}

impl TimeLimit {
    pub(crate) fn new(arcade: Box<dyn VecEnv>, max_steps: usize) -> Self {
        Self { arcade, max_steps, episodes: Vec::new(), waiting: Vec::new() }
    }

    pub(crate) fn open(env: &EnvSection) -> Result<Self> {
        Ok(Self::new(arcade(env, false)?, env.max_steps))
    }

    pub(super) fn open_to_film(env: &EnvSection) -> Result<Self> {
        Ok(Self::new(arcade(env, true)?, env.max_steps.min(FILMED)))
    }

    pub(super) fn spec(&self) -> EnvSpec {
        self.arcade.spec()
    }

    pub(super) fn send(&mut self, orders: &[(usize, EnvCommand)]) -> Result<()> {
        for &(copy, order) in orders {
            self.episodes.resize(self.episodes.len().max(copy + 1), Vec::new());
            if let EnvCommand::Reset(_) = order {
                self.episodes[copy].clear();
            }
            self.episodes[copy].push(order);
            self.waiting.push(copy);
        }
        Ok(self.arcade.send(orders)?)
    }

    pub(super) fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn receive(&mut self) -> Result<Vec<TimeStep>> {
        let mut steps = self.arcade.receive()?;
        for (step, copy) in steps.iter_mut().zip(self.waiting.drain(..)) {
            if step.stage == StepType::Middle && self.episodes[copy].len() > self.max_steps {
                step.stage = StepType::Truncated;
            }
        }
        Ok(steps)
    }

    pub(super) fn still(&mut self, copy: usize) -> Result<Option<RenderFrame>> {
        Ok(self.arcade.still(copy)?)
    }

    /// Plays saved [`episodes`](Self::episodes) again, and leaves their last orders under way.
    pub(super) fn repeat(&mut self, episodes: &[Vec<EnvCommand>]) -> Result<()> {
        for back in (1..=episodes.iter().map(Vec::len).max().unwrap_or(0)).rev() {
            if self.is_waiting() {
                self.receive()?;
            }
            let order = |(copy, orders): (usize, &Vec<EnvCommand>)| {
                Some((copy, orders[orders.len().checked_sub(back)?]))
            };
            self.send(&episodes.iter().enumerate().filter_map(order).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
