//! Solves a finite problem with a tabular method, or a bandit with REINFORCE.

mod bandit;
mod file;
mod page;
mod types;

use std::path::Path;

use anyhow::Result;
use foveate_env::games::Exploration;
use foveate_env::mdp::{LearnConfig, Mdp, Method, NAMES, Solution};

pub use types::{Options, Solved};

use crate::error::{bad_input, require, require_within};
use crate::outputs::Inputs;

/// The most steps that learning may come to.
const MAX_STEPS: usize = 10_000_000_000;

/// Solves a named problem or a JSON file, and writes `report.html` into `out`.
pub fn run(problem: &str, options: &Options, out: &Path) -> Result<Solved> {
    let is_bandit = problem.eq_ignore_ascii_case("bandit");
    let default_method = if is_bandit { "reinforce" } else { "value-iteration" };
    let method = options.method.as_deref().unwrap_or(default_method).to_lowercase().replace('_', "-");
    require!(
        is_bandit == (method == "reinforce"),
        "`bandit` is solved by `--method reinforce`, and nothing else is"
    );
    let config = learn_config(options)?;
    let report = Inputs { files: vec![problem.as_ref()], ..Inputs::default() }.report_in(out)?;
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
        let result = mdp.learn(method, config);
        let training = result.solution.curve.iter().sum::<f64>() / config.episodes as f64;
        let returns = [
            ("training", training),
            ("exploring", result.exploring_return),
            ("greedy", result.greedy_return),
        ];
        figures.extend(returns.map(|(name, value)| (format!("{name}_return"), value.into())));
        Ok(result.solution)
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

fn learn_config(options: &Options) -> Result<LearnConfig> {
    let mut config = LearnConfig::default();
    config.episodes = options.episodes.unwrap_or(config.episodes);
    config.max_steps = options.max_steps.unwrap_or(config.max_steps);
    config.exploration = options.exploration.unwrap_or(config.exploration);
    config.alpha = options.alpha;
    config.seed = options.seed;
    require_within("--episodes", config.episodes, 1..=10_000_000)?;
    require_within("--max-steps", config.max_steps, 1..=1_000_000.min(MAX_STEPS / config.episodes))?;
    require_within("--alpha", config.alpha.unwrap_or(1.0), 1e-9..=1.0)?;
    match config.exploration {
        Exploration::Epsilon(epsilon) => require_within("--epsilon", epsilon, 0.0..=1.0)?,
        Exploration::Softmax(temperature) => require_within("--temperature", temperature, 0.0..=1e15)?,
    }
    Ok(config)
}
