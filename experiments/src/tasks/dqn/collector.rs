//! Steps the training environments into the replay buffer.

use anyhow::{Context, Result};
use burn::tensor::TensorData;
use foveate_env::games::{Action, EnvCommand, EnvSpec, ReplayBuffer};
use foveate_env::rng::KeyedRng;
use foveate_models::nn::state_dict::StateDict;
use rand::RngExt;

use super::config::DqnConfig;
use crate::error::{bad_input, require};
use crate::tasks::games::{GameEnvs, Player};
use crate::train::TrainState;

const MAX_GIB: f64 = 16.0;
/// The checkpoint's section for all of the buffer but its frames.
const REPLAY: &str = "replay";

pub(super) struct ReplayCollector {
    pub(super) buffer: ReplayBuffer,
    pub(super) envs: GameEnvs,
    num_envs: usize,
    learning_starts: usize,
    batch: usize,
}

/// The buffer's frames. Even without replay, a batch of transitions must fit, however short the episodes.
pub(super) fn capacity(DqnConfig { env, buffer_size, trainer, .. }: &DqnConfig) -> usize {
    let frames_per_env = 2 * trainer.batch.div_ceil(env.num_envs) + env.frame_stack + 1;
    (frames_per_env * env.num_envs).max(*buffer_size)
}

impl ReplayCollector {
    /// The size of a full buffer.
    pub(super) fn gib(config: &DqnConfig, spec: EnvSpec) -> f64 {
        ReplayBuffer::footprint(capacity(config), spec.obs_bytes()) as f64 / f64::from(1 << 30)
    }

    pub(super) fn new(envs: GameEnvs, config: &DqnConfig) -> Result<Self> {
        let env = &config.env;
        let gib = Self::gib(config, envs.spec());
        require!(gib <= MAX_GIB, "`dqn.replay` would need {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
        let buffer =
            ReplayBuffer::new(capacity(config), envs.spec().obs_bytes(), env.num_envs, env.frame_stack)
                .ok_or_else(|| bad_input!("`dqn.replay` needs {gib:.1} GiB, which this machine refuses"))?;
        Ok(Self {
            buffer,
            envs,
            num_envs: env.num_envs,
            learning_starts: config.learning_starts as usize,
            batch: config.trainer.batch,
        })
    }

    /// Whether the buffer holds enough to learn from.
    pub(super) fn is_ready(&self) -> bool {
        self.buffer.len() >= self.learning_starts && self.buffer.newest().nth(self.batch - 1).is_some()
    }

    /// Stores a step of each environment, and leaves the next under way. A reset takes the place of a step.
    pub(super) fn step(&mut self, policy: &mut impl Player, rng: &mut KeyedRng) -> Result<()> {
        if !self.envs.is_waiting() {
            let resets = (0..self.num_envs).map(|index| (index, EnvCommand::Reset(rng.random())));
            self.envs.send(&Vec::from_iter(resets))?;
        }
        let steps = self.envs.receive()?;
        let frames = Vec::from_iter(self.buffer.add(&steps));
        let actions = policy.act(&Vec::from_iter(self.envs.episodes.iter().enumerate()), rng);
        let mut commands = Vec::new();
        for (index, action) in actions.into_iter().enumerate() {
            // SARSA needs the action even where a time limit keeps it from being played.
            if let Action::Discrete(action) = action {
                self.buffer.set_action(frames[index], action as u16);
            }
            let is_done = steps[index].step_type.is_last();
            commands.push((
                index,
                if is_done { EnvCommand::Reset(rng.random()) } else { EnvCommand::Step(action) },
            ));
        }
        self.envs.send(&commands)
    }

    pub(super) fn save(&self, state: &mut TrainState) {
        let (pushed, frames) = self.buffer.save();
        let mut section = StateDict::from([("pushed".to_owned(), TensorData::from([pushed as i64]))]);
        self.envs.save(&mut section);
        state.put_section(REPLAY, section);
        state.frames = Some(frames);
    }

    /// Without saved frames, learning waits for a new buffer.
    pub(super) fn restore(&mut self, state: &mut TrainState) -> Result<()> {
        let section = state.take_section(REPLAY);
        let Some(frames) = state.frames.take() else { return Ok(()) };
        let pushed = section.get("pushed").and_then(|number| number.iter::<i64>().next());
        (pushed.and_then(|pushed| self.buffer.restore(pushed as u64, frames)))
            .context("its replay does not fit this game's frames")?;
        self.envs.restore(&section)
    }
}
