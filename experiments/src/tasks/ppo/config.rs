//! The keys of PPO, and of its plainest case, the task `catch`.

use anyhow::Result;
use foveate_env::games::catch::{MOVES, SHAPE};
use foveate_models::networks::RamConfig;

use crate::error::require;
use crate::keys::Keys;
use crate::tasks::agent::{self, Architecture, Gaze, RETINA_KEYS, StdSchedule, WEIGHTS};
use crate::tasks::footprint::{Footprint, require_memory};
use crate::tasks::games::{EnvConfig, GameSource, NetworkConfig, RetinaConfig, read_trainer};
use crate::train::{TrainerConfig, Unit};
use crate::work::Work;

/// The keys that only a gaze which learns reads.
const GAZE_KEYS: &str =
    "model.location_std model.relative train.reinforce_weight train.std_decay train.motion_weight";

/// If its budget counts episodes, each update plays a batch of whole ones. If it counts steps, rollouts are of fixed length.
#[derive(Clone)]
pub(crate) struct PpoConfig {
    pub(crate) trainer: TrainerConfig,
    pub(super) env: EnvConfig,
    pub(super) model: PolicyModel,
    pub(super) gaze: Gaze,
    pub(super) location_std: StdSchedule,
    /// The steps of each environment in a rollout.
    pub(super) rollout_length: usize,
    pub(super) epochs: usize,
    /// The steps in a minibatch, as nearly as a rollout divides.
    batch: usize,
    pub(super) discount: f32,
    pub(super) lambda: f32,
    pub(super) motion_coef: f32,
    pub(super) normalise_observations: bool,
    pub(super) normalise_returns: bool,
    pub(super) normalise_advantages: bool,
    pub(super) loss: LossConfig,
}

#[derive(Clone)]
pub(super) enum PolicyModel {
    Retina { network: RamConfig, spatiotopic: bool },
    Whole { network: NetworkConfig, recurrent: bool },
}

#[derive(Clone, Copy)]
pub(super) struct LossConfig {
    /// PPO's ε. Without it, the loss is the plain policy gradient's.
    pub(super) clip: Option<f32>,
    pub(super) value_coef: f32,
    pub(super) entropy_coef: f32,
    /// The weight of the gaze's loss, beside the action's.
    pub(super) gaze_coef: f32,
    /// Whether a mean gaze outside the image is penalised.
    pub(super) bounds_gaze: bool,
}

impl PpoConfig {
    /// One update of an actor-critic with a retina on each batch of whole episodes.
    pub(super) fn read_catch(keys: &mut Keys) -> Result<Self> {
        let mut trainer = TrainerConfig::read(keys, Unit::Episodes)?;
        trainer.read_examples(keys)?;
        trainer.require_finite_for_gd(
            trainer.examples.is_some(),
            "these scenes are generated: use sgd, or a fixed set of `train.examples`",
        )?;
        let env = EnvConfig {
            game: GameSource::NumberedCatch,
            num_envs: trainer.batch,
            grey: false,
            resize: None,
            frame_stack: 1,
            difference: None,
            max_steps: MOVES,
        };
        let network = agent::read_ram(keys, 1, 64)?;
        footprint(network, MOVES).check(&mut trainer)?;
        let config = Self::read_actor_critic(keys, trainer, env, network)?;
        keys.unused_if(config.gaze != Gaze::Learned, "`train.gaze` is not learned", GAZE_KEYS);
        Ok(config)
    }

    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let (env, trainer) = EnvConfig::read(keys)?;
        Self::read_for(keys, env, trainer)
    }

    pub(super) fn read_camera(keys: &mut Keys) -> Result<Self> {
        let trainer = read_trainer(keys)?;
        let env = EnvConfig::read_camera(keys)?;
        Self::read_for(keys, env, trainer)
    }

    fn read_for(keys: &mut Keys, env: EnvConfig, trainer: TrainerConfig) -> Result<Self> {
        let kind = keys.network("model.kind", Architecture::Ram, ..).means(
            "Whole observations through convolutions (`conv`) or without them (`fc`), or the retina (`ram`).",
        )?;
        require!(kind != Architecture::Dram, "`model.kind` must be ram, conv or fc for PPO");
        let ram = RamConfig { relative: agent::read_relative(keys)?, ..agent::read_ram(keys, 1, 64)? };
        let spatiotopic = keys
            .network("model.spatiotopic", false, ..)
            .means("Whether a glimpse keeps the picture's coordinates.")?;
        let mut network = NetworkConfig::read(keys)?;
        network.convolutions = if kind == Architecture::Fc { Some(Vec::new()) } else { network.convolutions };
        let recurrent = keys
            .network("model.recurrent", false, ..)
            .means("Whether an LSTM follows the last hidden layer of a network on whole observations.")?;
        let is_ram = kind == Architecture::Ram;
        let memory = if is_ram {
            Some(ram.hidden_units)
        } else {
            network.hidden.last().copied().filter(|_| recurrent)
        };
        require!(
            memory.is_some() || !recurrent,
            "`model.recurrent` needs a layer in `model.hidden`, whose width the LSTM takes"
        );

        let plain = Self::read_actor_critic(keys, trainer, env, ram)?;
        let clip =
            keys.training("ppo.clip", 0.0, 0.0..=1.0)
                .means("The ε of the clipped ratio, or 0 for the plain policy gradient.")? as f32;
        let mut config = Self {
            model: if is_ram {
                PolicyModel::Retina { network: ram, spatiotopic }
            } else {
                PolicyModel::Whole { network, recurrent }
            },
            rollout_length: keys
                .training("ppo.rollout", 1, 1..=100_000)
                .means("The steps of each copy in a rollout. The budget is rounded up to rollouts.")?,
            epochs: keys.training("ppo.epochs", 1, 1..=1000).means("The passes over each rollout.")?,
            batch: plain.trainer.batch,
            discount: agent::read_discount(keys)?,
            motion_coef: keys
                .training("train.motion_weight", 0.0, WEIGHTS)
                .means("The weight, at the start, of the gaze's bonus for seeing motion.")?
                as f32,
            normalise_observations: keys
                .network("ppo.normalise_observations", false, ..)
                .means("Whether observations are standardised by their running moments.")?,
            normalise_returns: keys
                .training("ppo.normalise_returns", false, ..)
                .means("Whether rewards are divided by the running deviation of their discounted sum.")?,
            normalise_advantages: keys
                .training("ppo.normalise_advantages", false, ..)
                .means("Whether advantages are standardised over each rollout.")?,
            loss: LossConfig {
                clip: Some(clip).filter(|&epsilon| epsilon > 0.0),
                value_coef: keys
                    .training("ppo.value_weight", 1.0, WEIGHTS)
                    .means("The weight of the critic's squared error.")? as f32,
                bounds_gaze: plain.gaze == Gaze::Learned,
                ..plain.loss
            },
            ..plain
        };
        let widths = "model.patch_units model.gaze_units model.glimpse_units model.hidden_units";
        keys.unused_if(
            !is_ram,
            &kind.as_cause(),
            &format!("{RETINA_KEYS} {GAZE_KEYS} {widths} model.spatiotopic"),
        );
        keys.unused_if(is_ram, &kind.as_cause(), "model.hidden model.recurrent");
        keys.unused_if(kind != Architecture::Conv, &kind.as_cause(), "model.convolutions");
        keys.unused_if(config.gaze != Gaze::Learned, "`train.gaze` is not learned", GAZE_KEYS);
        keys.unused_if(config.env.frame_stack == 1, "`env.stack` is 1", "train.motion_weight");
        keys.unused_if(config.env.difference.is_none(), "`env.difference` is 0", "train.motion_weight");
        if let Some(width) = memory {
            require_memory(
                "`train.batch` or `ppo.rollout` with this model",
                16 * config.largest_batch() * width,
            )?;
            config.trainer.largest_buffer = 4 * config.largest_batch() * width;
        }
        Ok(config)
    }

    /// The keys of both tasks. All else is as in `catch`.
    fn read_actor_critic(
        keys: &mut Keys,
        trainer: TrainerConfig,
        env: EnvConfig,
        network: RamConfig,
    ) -> Result<Self> {
        let gaze = keys
            .key("train.gaze", Gaze::Learned, ..)
            .means("Who chooses the gazes, in training and in tests: `learned`, `fixed` or `random`.")?;
        let gaze_coef = agent::read_reinforce_weight(keys)?;
        Ok(Self {
            batch: trainer.batch * MOVES,
            trainer,
            env,
            model: PolicyModel::Retina { network, spatiotopic: false },
            gaze,
            location_std: StdSchedule::read(keys)?,
            rollout_length: MOVES,
            epochs: 1,
            discount: 1.0,
            lambda: keys
                .training("train.lambda", 1.0, 0.0..=1.0)
                .means("The λ of generalised advantage estimation.")? as f32,
            motion_coef: 0.0,
            normalise_observations: false,
            normalise_returns: false,
            normalise_advantages: false,
            loss: LossConfig {
                clip: None,
                value_coef: 1.0,
                entropy_coef: keys
                    .training("train.entropy_weight", 0.0, WEIGHTS)
                    .means("The weight of the bonus for varied actions.")?
                    as f32,
                gaze_coef: if gaze == Gaze::Learned { gaze_coef } else { 0.0 },
                bounds_gaze: false,
            },
        })
    }

    /// The arithmetic of one step of one game.
    pub(super) fn arithmetic(&self) -> Work {
        match &self.model {
            PolicyModel::Retina { network, .. } => footprint(*network, 1).arithmetic(1),
            PolicyModel::Whole { network, .. } => network.arithmetic(&self.env),
        }
    }

    pub(super) fn plays_whole_episodes(&self) -> bool {
        self.trainer.unit == Unit::Episodes
    }

    pub(crate) fn retina(&self) -> Option<RetinaConfig> {
        let PolicyModel::Retina { network, spatiotopic } = self.model else { return None };
        Some(RetinaConfig { retina: network.retina, spatiotopic })
    }

    /// The steps of all environments in a rollout.
    pub(super) fn rollout_size(&self) -> usize {
        self.env.num_envs * self.rollout_length
    }

    /// The parts of a rollout that are shuffled: each environment's steps if the policy is recurrent, or single steps.
    pub(super) fn sequences(&self) -> usize {
        match self.model {
            PolicyModel::Whole { recurrent: false, .. } => self.rollout_size(),
            _ => self.env.num_envs,
        }
    }

    /// The minibatches of one epoch.
    pub(super) fn minibatches(&self) -> usize {
        self.rollout_size().div_ceil(self.batch).min(self.sequences())
    }

    /// The most steps that a policy takes in at once: a minibatch, or one of each environment.
    pub(super) fn largest_batch(&self) -> usize {
        self.rollout_size().div_ceil(self.minibatches()).max(self.env.num_envs)
    }

    pub(super) fn updates_per_rollout(&self) -> u64 {
        (self.epochs * self.minibatches()) as u64
    }
}

fn footprint(agent: RamConfig, steps: usize) -> Footprint {
    Footprint { kind: Architecture::Ram, agent, stacks: Vec::new(), width: 0, steps, pixels: SHAPE.values() }
}
