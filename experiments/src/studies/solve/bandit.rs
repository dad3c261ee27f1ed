//! REINFORCE on the bandit, with and without a baseline.

use anyhow::Result;
use foveate_env::mdp::bandit::{ARMS, reinforce};

use super::{Options, Solved, page};
use crate::config::within;
use crate::error::require;
use crate::report::{Chart, Page, Series};

pub(super) fn run(options: &Options, mut solved: Solved) -> Result<Solved> {
    require!(
        options.exploration.is_none(),
        "REINFORCE explores by its own policy, and takes no other exploration"
    );
    let (pulls, alpha) = (options.episodes.unwrap_or(1000), options.alpha.unwrap_or(0.1));
    within("--episodes", pulls, 1..=100_000)?;
    let largest = |values: &[f64; 10]| (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut rewards, mut chances) = (Vec::new(), Vec::new());
    for (name, baseline) in [("with_baseline", true), ("without_baseline", false)] {
        let means = reinforce(pulls, alpha, baseline, options.seed);
        if baseline {
            solved.policy = vec![largest(&means.chances)];
        }
        solved.figures.insert(format!("reward_{name}"), means.rewards[pulls - 1].into());
        solved
            .figures
            .insert(format!("best_arm_{name}"), largest(&ARMS).map(|arm| means.chances[arm]).into());
        let series = |values: &[f64]| {
            Series::new(name.replace('_', " "), (0..).map(f64::from).zip(values.iter().copied()))
        };
        rewards.push(series(&means.rewards));
        chances.push(series(&means.chances));
    }
    let figures = page::figures(&solved);
    Page::new("REINFORCE on a bandit")
        .text(&format!("Means over 500 learners. The arms pay {ARMS:?}, each with unit Gaussian noise."))
        .table(&figures)
        .chart(&Chart::new("Learning", ["pulls", "expected reward"], rewards))?
        .chart(&Chart::new("The policy at the end", ["arm", "chance"], chances))?
        .write(&solved.report)?;
    Ok(Solved { values: ARMS.to_vec(), summary: figures.to_string(), ..solved })
}
