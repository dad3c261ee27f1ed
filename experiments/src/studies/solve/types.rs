//! What `solve` is told, and what it finds.

use std::path::PathBuf;

use foveate_env::games::Exploration;
use serde::Serialize;

/// How to solve. Only the methods that learn take more than `method`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `value-iteration`, `policy-iteration`, `random-policy`, `monte-carlo`, `q-learning`, `sarsa` or `reinforce`.
    pub method: Option<String>,
    /// Episodes, or a bandit's pulls.
    pub episodes: Option<usize>,
    /// The steps after which an episode is cut.
    pub max_steps: Option<usize>,
    /// ε-greedy at 0.1, unless it is set.
    pub exploration: Option<Exploration>,
    /// A constant step size.
    pub alpha: Option<f64>,
    /// The seed of all episodes.
    pub seed: u64,
}

/// What a method found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Solved {
    /// The method.
    pub method: String,
    /// The value of each state, or the mean reward of each arm.
    pub values: Vec<f64>,
    /// The greedy action in each state that is not terminal.
    pub policy: Vec<Option<usize>>,
    /// The states along the greedy policy and the likeliest outcomes, where there is one start.
    pub path: Option<Vec<usize>>,
    /// Further figures by name, such as `iterations` or `greedy_return`.
    #[serde(flatten)]
    pub figures: serde_json::Map<String, serde_json::Value>,
    /// The HTML report.
    pub report: PathBuf,
    /// The result in words and tables.
    #[serde(skip)]
    pub summary: String,
}
