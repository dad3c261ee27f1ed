//! Solves a finite problem with a tabular method, or a bandit with REINFORCE.

mod bandit;
mod file;
mod page;

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::games::Exploration;
use foveate_env::mdp::{LearnConfig, Mdp, Method, NAMES, Solution};
use serde::Serialize;

use crate::config::within;
use crate::error::{bad_input, require};

/// The most steps that learning may come to.
const MAX_STEPS: usize = 10_000_000_000;

/// How to solve. Only the methods that learn take more than `method`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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
#[non_exhaustive]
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

/// Solves a named problem or a JSON file, and writes `report.html` into `out`.
pub fn run(problem: &str, options: &Options, out: &Path) -> Result<Solved> {
    let is_bandit = problem.eq_ignore_ascii_case("bandit");
    let usual = if is_bandit { "reinforce" } else { "value-iteration" };
    let method = options.method.as_deref().unwrap_or(usual).to_lowercase().replace('_', "-");
    require!(
        is_bandit == (method == "reinforce"),
        "`bandit` is solved by `--method reinforce`, and nothing else is"
    );
    let (practice, report) = (practice(options)?, out.join("report.html"));
    if is_bandit {
        return bandit::run(options, Solved { method, report, ..Solved::default() });
    }
    let mdp = match Mdp::named(problem) {
        Some(mdp) => mdp,
        None if Path::new(problem).exists() => file::read(problem.as_ref())?,
        None => return Err(bad_input!("{problem} is no file, and none of {} and bandit", NAMES.join(", "))),
    };

    let mut figures = serde_json::Map::new();
    let mut learn = |method| {
        let learnt = mdp.learn(method, practice);
        let training = learnt.solution.curve.iter().sum::<f64>() / practice.episodes as f64;
        let returns = [
            ("training", training),
            ("exploring", learnt.exploring_return),
            ("greedy", learnt.greedy_return),
        ];
        figures.extend(returns.map(|(name, value)| (format!("{name}_return"), value.into())));
        Ok(learnt.solution)
    };
    let solution = match method.as_str() {
        "value-iteration" => mdp.value_iteration(),
        "policy-iteration" => mdp.policy_iteration(),
        "random-policy" => mdp.random_policy(),
        "monte-carlo" => learn(Method::MonteCarlo),
        "q-learning" => learn(Method::QLearning),
        "sarsa" => learn(Method::Sarsa),
        _ => {
            return Err(bad_input!(
                "there is no method `{method}`: take value-iteration, policy-iteration, random-policy, \
                 monte-carlo, q-learning or sarsa"
            ));
        }
    };
    let Solution { values, policy, curve, .. } =
        solution.map_err(|error| bad_input!("{problem}: {error}"))?;
    let round = if figures.is_empty() { "iterations" } else { "episodes" };
    figures.insert(round.to_owned(), curve.len().into());
    let mut solved =
        Solved { path: mdp.path(&policy), method, values, policy, figures, report, summary: String::new() };
    solved.summary = page::write(problem, &solved, mdp.columns(), round, &curve)?;
    Ok(solved)
}

fn practice(options: &Options) -> Result<LearnConfig> {
    let mut practice = LearnConfig::default();
    practice.episodes = options.episodes.unwrap_or(practice.episodes);
    practice.max_steps = options.max_steps.unwrap_or(practice.max_steps);
    practice.exploration = options.exploration.unwrap_or(practice.exploration);
    (practice.alpha, practice.seed) = (options.alpha, options.seed);
    within("--episodes", practice.episodes, 1..=10_000_000)?;
    within("--max-steps", practice.max_steps, 1..=1_000_000.min(MAX_STEPS / practice.episodes))?;
    within("--alpha", practice.alpha.unwrap_or(1.0), 1e-9..=1.0)?;
    match practice.exploration {
        Exploration::Epsilon(epsilon) => within("--epsilon", epsilon, 0.0..=1.0)?,
        Exploration::Softmax(temperature) => within("--temperature", temperature, 0.0..=1e15)?,
    }
    Ok(practice)
}
