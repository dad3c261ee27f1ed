//! The keys of a retina's gaze: who chooses it, and what teaches it.

use anyhow::Result;

use super::bonus::GazeBonus;
use super::model_config::Kind;
use crate::keys::Keys;
use crate::tasks::agent::{Gaze, StdSchedule, WEIGHTS, read_reinforce_weight};
use crate::tasks::games::EnvConfig;

/// The keys that only a gaze which learns reads.
const LEARNING_KEYS: &str = "model.location_std model.relative train.reinforce_weight train.std_decay \
    train.motion_weight train.surprise_weight train.influence_weight train.gaze_entropy_weight";

/// The default is that of a policy without a retina.
#[derive(Clone, Copy, Default)]
pub(super) struct GazeConfig {
    pub(super) chooser: Gaze,
    pub(super) location_std: StdSchedule,
    /// The weights of what it earns beside the game's reward.
    pub(super) bonus: GazeBonus,
    /// The first weight of what it earns for an unlikely place.
    pub(super) entropy_bonus: f32,
    /// The weight of its loss, beside the action's.
    pub(super) coef: f32,
    /// Whether a mean outside the picture is penalised.
    pub(super) is_bounded: bool,
    /// Whether it is one of some places, and not a Gaussian's sample.
    pub(super) is_place: bool,
}

impl GazeConfig {
    /// A Gaussian gaze that learns from the game's reward alone.
    pub(super) fn read_plain(keys: &mut Keys) -> Result<Self> {
        let chooser = keys
            .key("train.gaze", Gaze::Learned, ..)
            .means("Who chooses the gazes, in training and in tests: `learned`, `fixed` or `random`.")?;
        let weight = read_reinforce_weight(keys)?;
        let coef = if chooser == Gaze::Learned { weight } else { 0.0 };
        Ok(Self { chooser, coef, location_std: StdSchedule::read(keys)?, ..Self::default() })
    }

    /// The gaze of a model of this `kind`, with the bonuses that it can earn.
    pub(super) fn read(keys: &mut Keys, kind: Kind) -> Result<Self> {
        let (plain, bonus) = (Self::read_plain(keys)?, GazeBonus::read(keys)?);
        let entropy_bonus = keys.training("train.gaze_entropy_weight", 0.0, WEIGHTS).means(
            "The weight, at the start, of the gaze's bonus for an unlikely place. It is gone after half the budget.",
        )? as f32;
        let config = Self { is_place: kind == Kind::Memory, ..plain };
        Ok(match (config.chooser, kind) {
            (Gaze::Learned, Kind::Memory) => {
                Self { bonus: GazeBonus { motion: 0.0, ..bonus }, entropy_bonus, ..config }
            }
            (Gaze::Learned, Kind::Ram) => {
                let bonus = GazeBonus { motion: bonus.motion, ..GazeBonus::default() };
                Self { bonus, is_bounded: true, ..config }
            }
            _ => config,
        })
    }

    /// Call it once all keys are declared.
    pub(super) fn mark_unused(self, keys: &mut Keys, env: &EnvConfig) {
        keys.unused_if(self.chooser != Gaze::Learned, "`train.gaze` is not learned", LEARNING_KEYS);
        keys.unused_if(env.frame_stack == 1, "`env.stack` is 1", "train.motion_weight");
        keys.unused_if(env.difference.is_none(), "`env.difference` is 0", "train.motion_weight");
    }
}
