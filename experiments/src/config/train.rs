//! The section `[train]`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrainSection {
    pub(crate) method: Method,
    pub(crate) episodes: u64,
    pub(crate) steps: u64,
    pub(crate) batch: usize,
    pub(crate) examples: usize,
    pub(crate) discount: f64,
    pub(crate) reward: Reward,
    pub(crate) reinforce_weight: f64,
    pub(crate) spread_weight: f64,
    pub(crate) spread_reach: f64,
    pub(crate) guide_weight: f64,
    pub(crate) pool: usize,
    pub(crate) gaze: Gaze,
    pub(crate) early_weight: f64,
    pub(crate) stop_at_error: bool,
    pub(crate) std_decay: f64,
    pub(crate) lambda: f64,
    pub(crate) entropy_weight: f64,
    pub(crate) jitter: f64,
    pub(crate) init: String,
}

/// These fill the keys of other tasks, and those that are newer than a saved run.
impl Default for TrainSection {
    fn default() -> Self {
        Self {
            method: Method::Distance,
            episodes: 1,
            steps: 1,
            batch: 1,
            examples: 0,
            discount: 0.0,
            reward: Reward::Correct,
            reinforce_weight: 1.0,
            spread_weight: 0.0,
            spread_reach: 0.0,
            guide_weight: 0.0,
            pool: 0,
            gaze: Gaze::Learned,
            early_weight: 0.0,
            stop_at_error: false,
            std_decay: 1.0,
            lambda: 1.0,
            entropy_weight: 0.0,
            jitter: 0.0,
            init: String::new(),
        }
    }
}

/// Who chooses a classifier's gazes, in training and in tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gaze {
    Learned,
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    Distance,
    Reinforce,
    Pool,
}

/// What a classifier's gazes are rewarded with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reward {
    /// 1 for the right class, as in the paper.
    Correct,
    /// The probability given to the right class, which is far less noisy.
    Probability,
    /// The rise in that probability with each glimpse, which credits the gaze that caused it.
    Progress,
}
