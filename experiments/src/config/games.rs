//! What the learners of games see of a config.

use foveate_env::data::DataRecord;
use foveate_env::games::{Exploration, GymOptions};
use foveate_models::Kernels;
use foveate_models::encoder::ConvSpec;
use foveate_models::policy::RamConfig;
use foveate_models::sensor::Retina;

use super::choices::{Explore, Gaze, Loss, TdTarget};
use super::shared::{EvalConfig, StdSchedule};

#[derive(Clone)]
pub(crate) enum GameConfig {
    Dqn(DqnConfig),
    Ppo(PpoConfig),
}

impl GameConfig {
    pub(crate) fn env(&self) -> &EnvConfig {
        let (Self::Dqn(DqnConfig { env, .. }) | Self::Ppo(PpoConfig { env, .. })) = self;
        env
    }

    /// With the preprocessing that a run was saved with.
    pub(crate) fn reading_as(mut self, data: &DataRecord) -> Self {
        let (Self::Dqn(DqnConfig { env, .. }) | Self::Ppo(PpoConfig { env, .. })) = &mut self;
        if let GameSource::Gymnasium { options, .. } = &mut env.game {
            options.format = data.format();
        }
        self
    }
}

#[derive(Clone)]
pub(crate) struct EnvConfig {
    pub(crate) game: GameSource,
    pub(crate) num_envs: usize,
    pub(crate) grey: bool,
    /// The side of the square that pictures become.
    pub(crate) resize: Option<usize>,
    pub(crate) frame_stack: usize,
    /// With it, older frames of a stack are shown as differences, times this gain.
    pub(crate) difference: Option<f32>,
    pub(crate) max_steps: usize,
}

impl EnvConfig {
    /// For drawing episodes of at most `max_steps`.
    pub(crate) fn for_rendering(&self, max_steps: usize) -> Self {
        let mut config = Self { max_steps: self.max_steps.min(max_steps), ..self.clone() };
        if let GameSource::Gymnasium { options, workers } = &mut config.game {
            options.render = true;
            *workers = 1;
        }
        config
    }
}

#[derive(Clone)]
pub(crate) enum GameSource {
    Catch,
    /// That of the task `catch`, whose episodes are numbered as a data set's examples are.
    NumberedCatch,
    Forage,
    /// The environment that a program brings.
    Custom,
    Gymnasium {
        options: GymOptions,
        workers: usize,
    },
}

/// A network that sees whole observations.
#[derive(Clone)]
pub(crate) struct NetworkConfig {
    /// `None` leaves them to the observations' shape.
    pub(crate) convolutions: Option<Vec<ConvSpec>>,
    pub(crate) hidden: Vec<usize>,
    pub(crate) kernels: Kernels,
}

#[derive(Clone)]
pub(crate) struct PpoConfig {
    pub(crate) env: EnvConfig,
    pub(crate) model: PolicyModel,
    pub(crate) gaze: Gaze,
    pub(crate) location_std: StdSchedule,
    /// Over all environments. Without it, the budget counts episodes, and each update plays its own.
    pub(crate) total_steps: Option<u64>,
    /// The steps of each environment in a rollout.
    pub(crate) rollout_length: usize,
    pub(super) epochs: usize,
    /// The steps in a minibatch, as nearly as a rollout divides.
    pub(super) batch: usize,
    pub(crate) discount: f32,
    pub(crate) lambda: f32,
    /// The weight of the gaze's bonus for the motion that it brings into view, at the start.
    pub(crate) motion_coef: f32,
    pub(crate) normalise_observations: bool,
    pub(crate) normalise_returns: bool,
    pub(crate) normalise_advantages: bool,
    pub(crate) loss: PpoLossConfig,
    pub(crate) eval: EvalConfig,
}

#[derive(Clone)]
pub(crate) enum PolicyModel {
    Retina { network: RamConfig, spatiotopic: bool },
    Whole { network: NetworkConfig, recurrent: bool },
}

#[derive(Clone, Copy)]
pub(crate) struct RetinaConfig {
    pub(crate) retina: Retina,
    pub(crate) spatiotopic: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct PpoLossConfig {
    /// PPO's ε. Without it, the loss is the plain policy gradient's.
    pub(crate) clip: Option<f32>,
    pub(crate) value_coef: f32,
    pub(crate) entropy_coef: f32,
    /// The weight of the gaze's loss, beside the action's.
    pub(crate) gaze_coef: f32,
    /// Whether a mean gaze outside the image is penalised.
    pub(crate) bounds_gaze: bool,
}

impl PpoConfig {
    pub(crate) fn retina(&self) -> Option<RetinaConfig> {
        let PolicyModel::Retina { network, spatiotopic } = self.model else { return None };
        Some(RetinaConfig { retina: network.retina, spatiotopic })
    }

    /// The steps of all environments in a rollout.
    pub(crate) fn rollout_size(&self) -> usize {
        self.env.num_envs * self.rollout_length
    }

    /// The parts of a rollout that are shuffled: each environment's steps if the policy is recurrent, or single steps.
    pub(crate) fn sequences(&self) -> usize {
        match self.model {
            PolicyModel::Whole { recurrent: false, .. } => self.rollout_size(),
            _ => self.env.num_envs,
        }
    }

    /// Those of one epoch.
    pub(crate) fn minibatches(&self) -> usize {
        self.rollout_size().div_ceil(self.batch).min(self.sequences())
    }

    /// The most steps that a policy takes in at once: a minibatch, or one of each environment.
    pub(crate) fn largest_batch(&self) -> usize {
        self.rollout_size().div_ceil(self.minibatches()).max(self.env.num_envs)
    }

    pub(crate) fn updates_per_rollout(&self) -> u64 {
        (self.epochs * self.minibatches()) as u64
    }
}

#[derive(Clone)]
pub(crate) struct DqnConfig {
    pub(crate) env: EnvConfig,
    pub(crate) network: NetworkConfig,
    /// Steps over all environments, as are the next two.
    pub(crate) total_steps: u64,
    pub(crate) learning_starts: u64,
    pub(crate) train_interval: u64,
    /// Updates between copies to the target network. With 0 there is none.
    pub(crate) target_interval: u64,
    /// In frames. With 0 it learns from the newest steps alone.
    pub(crate) buffer_size: usize,
    pub(crate) batch: usize,
    pub(crate) discount: f32,
    /// The rewards in a target, before it bootstraps.
    pub(crate) n_step: usize,
    pub(crate) td_target: TdTarget,
    pub(crate) double: bool,
    pub(crate) loss: Loss,
    pub(crate) clip_reward: bool,
    pub(crate) exploration: ExplorationSchedule,
    pub(crate) eval: EvalConfig,
}

/// ε or the temperature, which falls linearly over `steps`.
#[derive(Clone, Copy)]
pub(crate) struct ExplorationSchedule {
    pub(super) kind: Explore,
    pub(super) start: f64,
    pub(super) end: f64,
    pub(super) steps: u64,
    pub(super) test: f64,
}

impl ExplorationSchedule {
    /// It goes by steps and not by the budget, so that extending a run does not restart it.
    pub(crate) fn after(self, steps: u64) -> Exploration {
        self.with_amount(self.amount_after(steps))
    }

    pub(crate) fn amount_after(self, steps: u64) -> f64 {
        let progress = (steps as f64 / self.steps as f64).min(1.0);
        self.start + progress * (self.end - self.start)
    }

    pub(crate) fn at_end(self) -> Exploration {
        self.with_amount(self.end)
    }

    pub(crate) fn in_tests(self) -> Exploration {
        self.with_amount(self.test)
    }

    fn with_amount(self, amount: f64) -> Exploration {
        match self.kind {
            Explore::Epsilon => Exploration::Epsilon(amount),
            Explore::Softmax => Exploration::Softmax(amount),
        }
    }
}
