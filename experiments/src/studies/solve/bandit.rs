//! REINFORCE on the bandit, with and without a baseline.

use anyhow::Result;
use foveate_env::mdp::bandit::{ARMS, reinforce};

use super::page;
use super::types::{Options, Solved};
use crate::error::{require, require_within};
use crate::report::{Chart, Page, Series};

pub(super) fn run(options: &Options, mut solved: Solved) -> Result<Solved> {
    require!(
        options.exploration.is_none(),
        "REINFORCE explores by its own policy, and takes no other exploration"
    );
    let pulls = options.episodes.unwrap_or(1000);
    let alpha = options.alpha.unwrap_or(0.1);
    require_within("--episodes", pulls, 1..=100_000)?;
    let argmax = |values: &[f64; 10]| (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut rewards = Vec::new();
    let mut policies = Vec::new();
    for (name, baseline) in [("with_baseline", true), ("without_baseline", false)] {
        let means = reinforce(pulls, alpha, baseline, options.seed);
        if baseline {
            solved.policy = vec![argmax(&means.chances)];
        }
        solved.figures.insert(format!("reward_{name}"), means.rewards[pulls - 1].into());
        solved.figures.insert(format!("best_arm_{name}"), argmax(&ARMS).map(|arm| means.chances[arm]).into());
        let series = |values: &[f64]| {
            Series::new(name.replace('_', " "), (0..).map(f64::from).zip(values.iter().copied()))
        };
        rewards.push(series(&means.rewards));
        policies.push(series(&means.chances));
    }
    let figures = page::figures(&solved);
    Page::new("REINFORCE on a bandit")
        .text(&format!("Means over 500 learners. The arms pay {ARMS:?}, each with unit Gaussian noise."))
        .table(&figures)
        .chart(&Chart::new("Learning", ["pulls", "expected reward"], rewards))?
        .chart(&Chart::new("The policy at the end", ["arm", "probability"], policies))?
        .write_with_plots(&solved.report)?;
    Ok(Solved { values: ARMS.to_vec(), summary: figures.to_string(), ..solved })
}
