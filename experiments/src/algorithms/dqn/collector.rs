//! Plays the training games into the replay.

use anyhow::{Context, Result};
use burn::tensor::TensorData;
use foveate_env::games::{EnvCommand, EnvSpec, ReplayBuffer};
use foveate_env::rng::KeyedRng;
use rand::RngExt;

use super::policy::{BehaviourPolicy, Preprocessor};
use super::time_limit::TimeLimit;
use crate::config::Settings;
use crate::error::{bad_input, require};
use crate::train::TrainState;

const MAX_GIB: f64 = 16.0;

pub(super) struct ReplayCollector {
    pub(super) replay: ReplayBuffer,
    games: TimeLimit,
    copies: usize,
    /// The frames and the transitions that learning waits for.
    wanted: (usize, usize),
    /// Whether an episode follows from its orders alone, as those of our own games do.
    repeatable: bool,
}

/// The replay's frames. Even without one, a batch of transitions must fit, however short the episodes.
fn capacity(Settings { dqn, env, train, .. }: &Settings) -> usize {
    dqn.replay.max((2 * train.batch.div_ceil(env.copies) + env.stack + 1) * env.copies)
}

impl ReplayCollector {
    pub(super) fn gib(settings: &Settings, spec: EnvSpec) -> f64 {
        ReplayBuffer::footprint(capacity(settings), spec.frame_bytes()) as f64 / f64::from(1 << 30)
    }

    pub(super) fn new(games: TimeLimit, settings: &Settings) -> Result<Self> {
        let (Settings { dqn, env, train, .. }, gib) = (settings, Self::gib(settings, games.spec()));
        require!(gib <= MAX_GIB, "`dqn.replay` would need {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
        let replay = ReplayBuffer::new(capacity(settings), games.spec().frame_bytes(), env.copies, env.stack)
            .ok_or_else(|| bad_input!("`dqn.replay` needs {gib:.1} GiB, which this machine refuses"))?;
        let (wanted, repeatable) = ((dqn.warm_up() as usize, train.batch), env.own_game().is_some());
        Ok(Self { replay, games, copies: env.copies, wanted, repeatable })
    }

    pub(super) fn is_ready(&self) -> bool {
        self.replay.held() >= self.wanted.0 && self.replay.newest().nth(self.wanted.1 - 1).is_some()
    }

    /// Stores a step of each copy, and leaves the next under way. A reset takes the place of a step.
    pub(super) fn play(
        &mut self,
        preprocessor: &Preprocessor,
        behaviour: BehaviourPolicy,
        rng: &mut KeyedRng,
    ) -> Result<()> {
        if !self.games.is_waiting() {
            self.games.send(&Vec::from_iter(
                (0..self.copies).map(|copy| (copy, EnvCommand::Reset(rng.random()))),
            ))?;
        }
        let steps = self.games.receive()?;
        let frames = Vec::from_iter(self.replay.push(&steps));
        let actions = preprocessor.act(behaviour, frames.iter().map(|&t| self.replay.stack(t)), rng);
        let mut orders = Vec::new();
        for (copy, action) in actions.into_iter().enumerate() {
            // SARSA needs the choice even where a time limit keeps it from being played.
            self.replay.choose(frames[copy], action as u16);
            let is_over = steps[copy].stage.is_last();
            orders.push((
                copy,
                if is_over { EnvCommand::Reset(rng.random()) } else { EnvCommand::Act(action) },
            ));
        }
        self.games.send(&orders)
    }

    /// Each copy's episode is saved as its seed, then its actions.
    pub(super) fn save(&self, state: &mut TrainState) {
        let (pushed, frames) = self.replay.save();
        let mut put =
            |name: String, numbers: Vec<i64>| state.replay.insert(name, TensorData::from(&numbers[..]));
        put("pushed".to_owned(), vec![pushed as i64]);
        for (copy, orders) in self.games.episodes.iter().enumerate().filter(|_| self.repeatable) {
            let number = |order: &EnvCommand| match *order {
                EnvCommand::Reset(seed) => seed.into(),
                EnvCommand::Act(action) => action as i64,
            };
            put(format!("episode.{copy}"), orders.iter().map(number).collect());
        }
        state.frames = Some(frames);
    }

    /// Without saved frames, learning waits for a new replay.
    pub(super) fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        let Some(frames) = state.frames.take() else { return Ok(()) };
        let numbers = |name: &str| Some(state.replay.get(name)?.iter::<i64>());
        let pushed = numbers("pushed").and_then(|mut numbers| numbers.next());
        (pushed.and_then(|pushed| self.replay.restore(pushed as u64, frames)))
            .context("its replay does not fit this game's frames")?;
        let order = |(t, number): (usize, i64)| match t {
            0 => EnvCommand::Reset(number as u32),
            _ => EnvCommand::Act(number as usize),
        };
        let episode = |copy| Some(numbers(&format!("episode.{copy}"))?.enumerate().map(order).collect());
        self.games.repeat(&(0..self.copies).map_while(episode).collect::<Vec<_>>())
    }
}
