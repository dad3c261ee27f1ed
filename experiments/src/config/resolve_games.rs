//! From the flat keys of a file to the configs of games.

use std::time::Duration;

use foveate_env::games::GymOptions;
use foveate_env::games::catch::MOVES;

use super::choices::{Architecture, GameName, Gaze, TaskKind};
use super::file::ConfigFile;
use super::games::{
    DqnConfig, EnvConfig, ExplorationSchedule, GameSource, NetworkConfig, PolicyModel, PpoConfig,
    PpoLossConfig,
};

impl ConfigFile {
    pub(super) fn ppo(&self) -> PpoConfig {
        let Self { model, train, ppo, .. } = self;
        let learns_gaze = train.gaze == Gaze::Learned;
        PpoConfig {
            env: self.game(),
            model: match model.kind {
                Architecture::Ram => {
                    PolicyModel::Retina { network: self.ram(), spatiotopic: model.spatiotopic }
                }
                _ => PolicyModel::Whole { network: self.network(), recurrent: model.recurrent },
            },
            gaze: train.gaze,
            location_std: self.location_std(),
            total_steps: Some(train.steps),
            rollout_length: ppo.rollout,
            epochs: ppo.epochs,
            batch: train.batch,
            discount: train.discount as f32,
            lambda: train.lambda as f32,
            motion_coef: train.motion_weight as f32,
            normalise_observations: ppo.normalise_observations,
            normalise_returns: ppo.normalise_returns,
            normalise_advantages: ppo.normalise_advantages,
            loss: PpoLossConfig {
                clip: Some(ppo.clip as f32).filter(|&epsilon| epsilon > 0.0),
                value_coef: ppo.value_weight as f32,
                entropy_coef: train.entropy_weight as f32,
                gaze_coef: if learns_gaze { train.reinforce_weight as f32 } else { 0.0 },
                bounds_gaze: learns_gaze && self.task == TaskKind::Ppo,
            },
            eval: self.evaluation(),
        }
    }

    /// The plainest case, which the section `ppo` has by default: one update on each batch of whole episodes.
    pub(super) fn catch(&self) -> PpoConfig {
        let env = EnvConfig { game: GameSource::NumberedCatch, num_envs: self.train.batch, ..self.game() };
        let batch = env.num_envs * MOVES;
        PpoConfig { env, total_steps: None, rollout_length: MOVES, batch, discount: 1.0, ..self.ppo() }
    }

    pub(super) fn dqn(&self) -> DqnConfig {
        let Self { train, dqn, .. } = self;
        DqnConfig {
            env: self.game(),
            network: self.network(),
            total_steps: train.steps,
            learning_starts: dqn.learning_starts(),
            train_interval: dqn.every,
            target_interval: dqn.target_every,
            buffer_size: dqn.replay,
            batch: train.batch,
            discount: train.discount as f32,
            n_step: dqn.n_step,
            td_target: dqn.backup,
            double: dqn.double,
            loss: dqn.loss,
            clip_reward: dqn.clip_reward,
            exploration: ExplorationSchedule {
                kind: dqn.explore,
                start: dqn.explore_from,
                end: dqn.explore_to,
                steps: dqn.explore_steps,
                test: dqn.explore_test,
            },
            eval: self.evaluation(),
        }
    }

    fn game(&self) -> EnvConfig {
        let env = &self.env;
        EnvConfig {
            game: match env.game {
                _ if !env.gym.is_empty() => {
                    GameSource::Gymnasium { options: self.gym_options(), workers: env.workers }
                }
                GameName::Catch => GameSource::Catch,
                GameName::Forage => GameSource::Forage,
                GameName::Custom => GameSource::Custom,
            },
            num_envs: env.copies,
            grey: env.grey,
            resize: Some(env.resize).filter(|&side| side > 0),
            frame_stack: env.stack,
            difference: Some(env.difference as f32).filter(|&gain| gain > 0.0 && env.stack > 1),
            max_steps: env.max_steps,
        }
    }

    pub(super) fn gym_options(&self) -> GymOptions {
        let env = &self.env;
        let mut options = GymOptions::new(&env.gym);
        options.kwargs =
            env.kwargs.iter().map(|(name, value)| (name.clone(), serde_json::json!(value))).collect();
        options.sticky = env.sticky;
        options.timeout = Duration::from_secs(env.timeout);
        options
    }

    fn network(&self) -> NetworkConfig {
        let model = &self.model;
        let convolutions =
            if model.kind == Architecture::Fc { Some(Vec::new()) } else { model.convolutions.0.clone() };
        NetworkConfig { convolutions, hidden: model.hidden.clone(), kernels: model.kernels }
    }
}
