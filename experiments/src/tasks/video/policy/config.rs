//! The keys of training a tracker's policy.

use std::path::PathBuf;

use anyhow::Result;

use crate::error::require;
use crate::keys::Keys;
use crate::tasks::footprint::require_memory;
use crate::tasks::video::config::{INIT_MEANING, STEPS_MEANING};
use crate::tasks::video::data::DataConfig;
use crate::tracker::POLICY;
use crate::train::{TrainerConfig, Unit};

#[derive(Clone)]
pub(crate) struct PolicyConfig {
    pub(super) trainer: TrainerConfig,
    pub(super) data: DataConfig,
    pub(super) trackers: Vec<PathBuf>,
    pub(super) crowds: f64,
    pub(super) steps: usize,
    pub(super) round: usize,
    pub(super) updates: u64,
    pub(super) replay: usize,
    pub(super) guided: u64,
    pub(super) cue_noise: f32,
    pub(super) reward: RewardConfig,
    pub(super) loss: LossConfig,
}

#[derive(Clone, Copy)]
pub(super) struct RewardConfig {
    pub(super) penalty: f32,
    pub(super) discount: f32,
    pub(super) lambda: f32,
}

#[derive(Clone, Copy)]
pub(super) struct LossConfig {
    pub(super) ppo_coef: f32,
    pub(super) clip: f32,
    pub(super) imitation_coef: f32,
}

impl PolicyConfig {
    pub(crate) fn read(keys: &mut Keys) -> Result<Self> {
        let mut trainer = TrainerConfig::read(keys, Unit::Episodes)?;
        trainer.require_finite_for_gd(false, "these episodes are drawn at random: use sgd")?;
        trainer.initial_weights = TrainerConfig::read_weights(keys, "train.init", INIT_MEANING)?;
        trainer.shares_networks = true;
        let data = DataConfig::read(keys, &mut trainer)?;
        let trackers: Vec<PathBuf> = keys.key("env.trackers", Vec::new(), ..).means(
            "The networks that play the episodes in turns: `pretrained`, `builtin`, or files that `export` wrote. Each pays its own `tracker.pixel_price`.",
        )?;
        require!(!trackers.is_empty(), "`env.trackers` is empty");
        let config = Self {
            trainer,
            data,
            trackers,
            crowds: keys.key("env.crowds", 0.0, 0.0..=1.0).free_on_resume().means("The share of the generated episodes that are crowds.")?,
            steps: keys.key("env.max_steps", 78, 1..=10_000).means(STEPS_MEANING)?,
            round: keys.training("train.round", 1, 1..=65_536).means("The episodes that are played at a time.")?,
            updates: keys.training("train.updates", 1, 1..=1_000_000).means("The updates after each round.")?,
            replay: keys
                .training("train.replay", 1, 1..=1_000_000)
                .means("A batch is drawn from the latest so many episodes.")?,
            guided: keys.training("train.guided", 0, 0..=1_000_000).means(
                "The teacher plays the first episode, and an ever smaller share until so many have been played.",
            )?,
            cue_noise: keys.training("train.cue_noise", 0.0, 0.0..=10.0).free_on_resume().means(
                "The largest offset that a cue gets throughout a replayed episode, so that none is learnt by heart.",
            )?,
            reward: RewardConfig {
                penalty: keys
                    .key("env.penalty", 2.0, 0.0..=100.0)
                    .means("What a claim costs whose box is off the object. One that is on it earns its overlap.")?,
                discount: keys.training("ppo.discount", 0.9375, 0.0..=0.999).means("The discount of the next frame.")?,
                lambda: keys.training("ppo.lambda", 0.875, 0.0..=1.0).means("The λ of the advantages.")?,
            },
            loss: LossConfig {
                ppo_coef: keys
                    .training("ppo.coef", 0.0, 0.0..=100.0)
                    .means("The weight of PPO's loss. Above 0, the policy samples its actions in training.")?,
                clip: keys.training("ppo.clip", 0.25, 0.0..=1.0).means("The ε of PPO's ratio.")?,
                imitation_coef: keys
                    .training("ppo.imitation_coef", 1.0, 0.0..=100.0)
                    .means("The weight of the teacher's actions in the loss.")?,
            },
        };
        require!(
            config.trainer.batch <= config.round.min(config.replay),
            "`train.batch` exceeds `train.round` or `train.replay`"
        );
        require_memory(
            "`train.replay` episodes",
            config.replay.max(config.round) * config.steps * POLICY.options * 2 * POLICY.cues,
        )?;
        Ok(config)
    }
}
