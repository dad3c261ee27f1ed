//! A config's vector environment, with its preprocessing, its time limit and its episodes under way.

use anyhow::{Context, Result, anyhow, ensure};
use foveate_env::data::DataRecord;
use foveate_env::games::{
    Action, ActionSpace, EnvCommand, EnvSpec, ObsTransform, RenderFrame, StepType, TimeStep, VecEnv,
};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::nn::state_dict::StateDict;
use rand::RngExt;

use super::config::{EnvConfig, GameSource};
use super::episode::{Episode, require_valid};
use super::source;
use crate::train::{Setup, Stats};

pub(crate) struct GameEnvs {
    envs: Box<dyn VecEnv>,
    pub(super) config: EnvConfig,
    pub(crate) transform: ObsTransform,
    pub(crate) seed: u64,
    purpose: Purpose,
    /// The episode of each instance, as of the last step received.
    pub(crate) episodes: Vec<Episode>,
    /// The returns and lengths of those that have ended.
    pub(crate) stats: Stats,
    /// The commands of each instance since its last reset, which is the first.
    commands: Vec<Vec<EnvCommand>>,
    /// The instances whose steps are yet to be received.
    pending: Vec<usize>,
}

impl GameEnvs {
    /// Instances for the episodes of `seed` and `purpose`.
    pub(crate) fn open(config: &EnvConfig, setup: &Setup, seed: u64, purpose: Purpose) -> Result<Self> {
        let envs = source::open(config, setup, seed, purpose)?;
        if purpose == Purpose::Train {
            source::warn_of_unused_keys(config, envs.spec());
        }
        Ok(Self {
            transform: source::obs_transform(config, envs.spec())?,
            envs,
            config: config.clone(),
            seed,
            purpose,
            episodes: Vec::new(),
            stats: Stats::default(),
            commands: Vec::new(),
            pending: Vec::new(),
        })
    }

    /// The first instances of a run, with the preprocessing and the splits that `data` records. A new record is filled in.
    pub(crate) fn of_run(
        config: &EnvConfig,
        setup: &Setup,
        seed: u64,
        purpose: Purpose,
        data: &mut DataRecord,
    ) -> Result<Self> {
        let mut config = config.reading_as(data);
        if let GameSource::Camera(source) = &mut config.game {
            source.open_videos(data)?;
        }
        let envs = Self::open(&config, setup, seed, purpose)?;
        data.env.get_or_insert(envs.transform.input());
        Ok(envs)
    }

    /// The spaces as an agent meets them.
    pub(crate) fn spec(&self) -> EnvSpec {
        self.transform.output()
    }

    /// The command that starts the episode with this number.
    pub(crate) fn reset_command(&self, episode: u64) -> EnvCommand {
        EnvCommand::Reset(match self.config.game {
            GameSource::NumberedCatch => episode as u32,
            _ => keyed_rng(self.seed, self.purpose, episode).random(),
        })
    }

    pub(crate) fn send(&mut self, commands: &[(usize, EnvCommand)]) -> Result<()> {
        for (index, command) in commands {
            if *index >= self.episodes.len() {
                self.episodes.resize(index + 1, Episode::default());
                self.commands.resize(index + 1, Vec::new());
            }
            if matches!(command, EnvCommand::Reset(_)) {
                self.episodes[*index] = Episode::default();
                self.commands[*index].clear();
            }
            self.commands[*index].push(command.clone());
            self.pending.push(*index);
        }
        Ok(self.envs.send(commands)?)
    }

    pub(crate) fn is_waiting(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(crate) fn receive(&mut self) -> Result<Vec<TimeStep>> {
        let mut steps = self.envs.receive()?;
        for (step, index) in steps.iter_mut().zip(self.pending.drain(..)) {
            require_valid(step, self.transform.input())
                .map_err(|cause| anyhow!("the environment failed: {cause}"))?;
            step.observation = self.transform.apply(std::mem::take(&mut step.observation));
            let episode = &mut self.episodes[index];
            episode.push(step, self.config.frame_stack);
            if step.step_type == StepType::Middle && episode.length >= self.config.max_steps {
                step.step_type = StepType::Truncated;
            }
            if step.step_type.is_last() {
                self.stats.add("episode_return", episode.total_reward);
                self.stats.add("episode_length", episode.length as f64);
                if let Some(is_success) = step.is_success {
                    self.stats.add("is_success", is_success.into());
                }
            }
        }
        Ok(steps)
    }

    /// Sends, then receives.
    pub(crate) fn step(&mut self, commands: &[(usize, EnvCommand)]) -> Result<Vec<TimeStep>> {
        self.send(commands)?;
        self.receive()
    }

    /// The one that led to an instance's newest step, unless that is its first.
    pub(super) fn last_action(&self, index: usize) -> Option<&Action> {
        match self.commands[index].last()? {
            EnvCommand::Step(action) => Some(action),
            EnvCommand::Reset(_) => None,
        }
    }

    pub(super) fn render(&mut self, index: usize) -> Result<Option<RenderFrame>> {
        let picture = self.envs.render(index)?;
        if let Some((shape, bytes)) = &picture {
            ensure!(
                !bytes.is_empty() && bytes.len() == shape.values(),
                "the environment rendered {} bytes for {shape:?}",
                bytes.len()
            );
        }
        Ok(picture)
    }

    /// Saves each unfinished episode as its seed and its actions. Those do not determine a Gymnasium environment.
    pub(crate) fn save(&self, section: &mut StateDict) {
        if matches!(self.config.game, GameSource::Gymnasium { .. }) {
            return;
        }
        let numbers = |command: &EnvCommand| match command {
            EnvCommand::Reset(seed) => vec![i64::from(*seed)],
            EnvCommand::Step(Action::Discrete(action)) => vec![*action as i64],
            EnvCommand::Step(Action::Continuous(action)) => {
                action.iter().map(|x| x.to_bits().into()).collect()
            }
        };
        for (index, commands) in self.commands.iter().enumerate() {
            let numbers: Vec<i64> = commands.iter().flat_map(numbers).collect();
            section.insert(format!("episode.{index}"), numbers.as_slice().into());
        }
    }

    /// Plays the saved episodes again, and leaves their last commands under way.
    pub(crate) fn restore(&mut self, section: &StateDict) -> Result<()> {
        let saved = (0..).map_while(|index| section.get(&format!("episode.{index}")));
        let episodes = saved.map(|numbers| self.parse_commands(&Vec::from_iter(numbers.iter::<i64>())));
        let episodes: Vec<_> =
            episodes.collect::<Option<_>>().context("its episodes do not fit this game")?;
        for remaining in (1..=episodes.iter().map(Vec::len).max().unwrap_or(0)).rev() {
            if self.is_waiting() {
                self.receive()?;
            }
            let command = |(index, commands): (usize, &Vec<EnvCommand>)| {
                Some((index, commands[commands.len().checked_sub(remaining)?].clone()))
            };
            self.send(&Vec::from_iter(episodes.iter().enumerate().filter_map(command)))?;
        }
        Ok(())
    }

    fn parse_commands(&self, numbers: &[i64]) -> Option<Vec<EnvCommand>> {
        let (&seed, numbers) = numbers.split_first()?;
        let actions: Vec<Action> = match self.spec().action_space {
            ActionSpace::Continuous { dim } => {
                let values = |bits: &[i64]| bits.iter().map(|&bits| f32::from_bits(bits as u32)).collect();
                numbers.chunks(dim).map(values).map(Action::Continuous).collect()
            }
            _ => numbers.iter().map(|&action| Action::Discrete(action as usize)).collect(),
        };
        Some(
            std::iter::once(EnvCommand::Reset(seed as u32))
                .chain(actions.into_iter().map(EnvCommand::Step))
                .collect(),
        )
    }
}
