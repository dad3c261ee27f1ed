//! The keys of PPO, of the task `camera`, and of PPO's plainest case, the task `catch`.

use anyhow::Result;
use foveate_env::games::catch::{MOVES, SHAPE};
use foveate_models::networks::RamConfig;
use foveate_models::sensor::Retina;

use super::gaze_config::GazeConfig;
use super::model_config::PolicyModel;
use crate::keys::Keys;
use crate::tasks::agent::{self, Architecture, WEIGHTS};
use crate::tasks::footprint::{Footprint, require_memory};
use crate::tasks::games::{EnvConfig, GameSource, read_trainer};
use crate::train::{TrainerConfig, Unit};
use crate::work::Work;

/// If its budget counts episodes, each update plays a batch of whole ones. If it counts steps, rollouts are of fixed length.
#[derive(Clone)]
pub(crate) struct PpoConfig {
    pub(crate) trainer: TrainerConfig,
    pub(super) env: EnvConfig,
    pub(super) model: PolicyModel,
    pub(super) gaze: GazeConfig,
    /// The steps of each environment in a rollout.
    pub(super) rollout_length: usize,
    pub(super) epochs: usize,
    /// The steps in a minibatch, as nearly as a rollout divides.
    batch: usize,
    pub(super) discount: f32,
    pub(super) lambda: f32,
    /// Whether a test draws its actions and gazes as training does.
    pub(super) samples_in_tests: bool,
    pub(super) subtract_background: bool,
    pub(super) normalise_observations: bool,
    pub(super) normalise_returns: bool,
    pub(super) normalise_advantages: bool,
    pub(super) loss: LossConfig,
}

#[derive(Clone, Copy)]
pub(super) struct LossConfig {
    /// PPO's ε. Without it, the loss is the plain policy gradient's.
    pub(super) clip: Option<f32>,
    pub(super) value_coef: f32,
    pub(super) entropy_coef: f32,
    pub(super) bounds_coef: f32,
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
        let gaze = GazeConfig::read_plain(keys)?;
        gaze.mark_unused(keys, &env);
        let model = PolicyModel::Ram { network, spatiotopic: false };
        Ok(Self { gaze, ..Self::read_actor_critic(keys, trainer, env, model)? })
    }

    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let (env, trainer) = EnvConfig::read(keys)?;
        let (model, kind) = PolicyModel::read(keys)?;
        let gaze = GazeConfig::read(keys, kind)?;
        kind.mark_unused(keys);
        gaze.mark_unused(keys, &env);
        Ok(Self { gaze, ..Self::read_ppo(keys, trainer, env, model)? })
    }

    pub(super) fn read_camera(keys: &mut Keys) -> Result<Self> {
        let trainer = read_trainer(keys)?;
        let env = EnvConfig::read_camera(keys)?;
        let model = PolicyModel::read_for_vectors(keys)?;
        Self::read_ppo(keys, trainer, env, model)
    }

    /// What PPO adds to the plain actor-critic.
    fn read_ppo(keys: &mut Keys, trainer: TrainerConfig, env: EnvConfig, model: PolicyModel) -> Result<Self> {
        let plain = Self::read_actor_critic(keys, trainer, env, model)?;
        let clip =
            keys.training("ppo.clip", 0.0, 0.0..=1.0)
                .means("The ε of the clipped ratio, or 0 for the plain policy gradient.")? as f32;
        let mut config = Self {
            rollout_length: keys
                .training("ppo.rollout", 1, 1..=100_000)
                .means("The steps of each copy in a rollout. The budget is rounded up to rollouts.")?,
            epochs: keys.training("ppo.epochs", 1, 1..=1000).means("The passes over each rollout.")?,
            batch: plain.trainer.batch,
            discount: agent::read_discount(keys)?,
            subtract_background: keys
                .network("ppo.subtract_background", false, ..)
                .means("Whether each value of an observation first loses its own running mean, so that what never changes vanishes.")?,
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
                bounds_coef: keys
                    .training("ppo.bounds_weight", 0.0, WEIGHTS)
                    .means("The weight of the penalty on a continuous action's mean beyond ±1, where no sample tells the way back.")?
                    as f32,
                ..plain.loss
            },
            ..plain
        };
        if let Some(width) = config.model.state_width() {
            require_memory(
                "`train.batch` or `ppo.rollout` with this model",
                16 * config.largest_batch() * width,
            )?;
            config.trainer.largest_buffer = 4 * config.largest_batch() * width;
        }
        Ok(config)
    }

    /// The keys of all three tasks. It has no gaze yet, and all else is as in `catch`.
    fn read_actor_critic(
        keys: &mut Keys,
        trainer: TrainerConfig,
        env: EnvConfig,
        model: PolicyModel,
    ) -> Result<Self> {
        Ok(Self {
            batch: trainer.batch * MOVES,
            trainer,
            env,
            model,
            gaze: GazeConfig::default(),
            rollout_length: MOVES,
            epochs: 1,
            discount: 1.0,
            lambda: keys
                .training("train.lambda", 1.0, 0.0..=1.0)
                .means("The λ of generalised advantage estimation.")? as f32,
            samples_in_tests: keys.inference("eval.sample", false, ..).free_on_resume().means(
                "Whether tests draw actions and Gaussian gazes as training does, and do not take the likeliest.",
            )?,
            subtract_background: false,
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
                bounds_coef: 0.0,
            },
        })
    }

    /// The arithmetic of one step of one game.
    pub(super) fn arithmetic(&self) -> Work {
        match &self.model {
            PolicyModel::Ram { network, .. } => footprint(*network, 1).arithmetic(1),
            PolicyModel::Planes { network, .. } => network.arithmetic(&self.env),
        }
    }

    pub(super) fn plays_whole_episodes(&self) -> bool {
        self.trainer.unit == Unit::Episodes
    }

    pub(crate) fn squares(&self) -> Option<Retina> {
        let PolicyModel::Ram { network, .. } = self.model else { return None };
        Some(network.retina)
    }

    /// The steps of all environments in a rollout.
    pub(super) fn rollout_size(&self) -> usize {
        self.env.num_envs * self.rollout_length
    }

    /// The parts of a rollout that are shuffled: each environment's steps if the policy is recurrent, or single steps.
    pub(super) fn sequences(&self) -> usize {
        match self.model {
            PolicyModel::Planes { recurrent: false, .. } => self.rollout_size(),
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
