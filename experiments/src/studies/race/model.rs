//! Races on a real model.

use anyhow::Result;
use foveate_models::optimizers::Rule;

use super::entry::{Entry, table};
use super::rules;
use crate::config::Config;
use crate::error::require;
use crate::keys::Usage;
use crate::report::{Chart, Page, Series};
use crate::studies::short_run::ShortRun;
use crate::train::Setup;

/// The batches in the fixed set on which `gd` meets `sgd`.
const SET_BATCHES: u64 = 8;
const DECAY: f64 = 0.01;

fn rates(rule: Rule) -> &'static [f64] {
    match rule {
        Rule::Gd | Rule::Sgd => &[0.03, 0.1, 0.3],
        Rule::Momentum | Rule::Nesterov | Rule::AdaGrad => &[0.01, 0.03, 0.1],
        Rule::Lion => &[1e-4, 3e-4, 1e-3],
        // Nothing is known of its scale.
        Rule::Custom => &[1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3],
        _ => &[3e-4, 1e-3, 3e-3],
    }
}

/// Rules that meet on one config, each with its number of updates.
struct Round {
    name: &'static str,
    about: String,
    config: Config,
    rules: Vec<(Rule, u64)>,
}

pub(super) fn race(
    config: &Config,
    rules: &[Rule],
    seeds: &[u64],
    steps: u64,
    setup: &Setup,
    page: &mut Page,
) -> Result<Vec<Entry>> {
    config.log_notices(Usage::AllRules);
    let examples = SET_BATCHES * config.trainer().batch as u64;
    let passes = steps.div_ceil(SET_BATCHES);
    let fixed = fixed_set(config, examples)?;
    let mut rounds = [
        Round {
            name: "mini-batches",
            about: format!("{steps} updates. gd needs a finite data set, and so a round of its own."),
            config: config.clone(),
            rules: rules.iter().filter(|&&rule| rule != Rule::Gd).map(|&rule| (rule, steps)).collect(),
        },
        Round {
            name: "full batch or stochastic",
            about: format!(
                "{passes} passes over {examples} fixed examples. gd steps once a pass, and sgd {SET_BATCHES} times."
            ),
            config: fixed.clone().unwrap_or_else(|| config.clone()),
            rules: fixed.map_or(Vec::new(), |_| vec![(Rule::Gd, passes), (Rule::Sgd, passes * SET_BATCHES)]),
        },
        Round {
            name: "AdamW or Adam with L2",
            about: format!(
                "Both with λ = {DECAY}. AdamW shrinks the weights by ηλ; Adam adds λθ to the gradient that it rescales."
            ),
            config: config.with(&[format!("optimizer.weight_decay={DECAY}")])?,
            rules: vec![(Rule::AdamW, steps), (Rule::Adam, steps)],
        },
    ];

    // A duel needs both of its sides, except that gd has no other round.
    for round in &mut rounds {
        let is_whole = round.rules.iter().all(|(rule, _)| rules.contains(rule));
        round.rules.retain(|&(rule, _)| is_whole || (rule == Rule::Gd && rules.contains(&rule)));
    }
    require!(
        rounds.iter().any(|round| !round.rules.is_empty()),
        "gd needs a finite data set, and this task has none"
    );

    page.text("Each rule runs at three learning rates, or a custom one at eight, and the one with the best validation score is shown.");
    page.text(&match seeds.len() {
        1 => "That is one seed, so a gap of a few points can be noise: `--seeds` gives intervals.".to_owned(),
        count => format!("Each figure is a mean over {count} seeds, and a band is its 95% interval."),
    });
    let mut rows = Vec::new();
    for round in rounds.into_iter().filter(|round| !round.rules.is_empty()) {
        let results = round.rules.iter().map(|&(rule, updates)| best(&round, rule, updates, seeds, setup));
        let (entries, curves): (Vec<_>, Vec<_>) = results.collect::<Result<_>>()?;
        page.heading(round.name).text(&round.about).chart(&Chart::new(
            &format!("Training loss: {}", round.name),
            [config.trainer().unit.name(), "loss"],
            curves,
        ))?;
        page.table(&table(&entries));
        rows.extend(entries);
    }
    page.heading("Config").code(&config.to_toml());
    Ok(rows)
}

/// `config` on a fixed set of plain examples. A game has none, and neither have photographs or scenes of two digits.
fn fixed_set(config: &Config, examples: u64) -> Result<Option<Config>> {
    let Some(plain) = config.task.plain_examples() else { return Ok(None) };
    config.with(plain)?.with(&[format!("train.examples={examples}")]).map(Some)
}

fn best(round: &Round, rule: Rule, updates: u64, seeds: &[u64], setup: &Setup) -> Result<(Entry, Series)> {
    let name = rules::name(rule, setup);
    tracing::info!("{}: {name}", round.name);
    let mut trials = Vec::new();
    for &lr in rates(rule) {
        let config =
            round.config.with(&[format!("optimizer.rule={}", rule.name()), format!("optimizer.lr={lr}")])?;
        let runs = seeds.iter().map(|&seed| ShortRun::run(&config, seed, updates, setup));
        trials.extend(runs.collect::<Result<Option<Vec<_>>>>()?.map(|runs| (lr, runs)));
    }
    let entry = Entry { problem: round.name.to_owned(), rule: name.clone(), ..Entry::default() };
    let objective = |runs: &[ShortRun]| ShortRun::mean_of(runs, |run| run.metric.objective(run.score));
    let Some((lr, runs)) = trials.into_iter().max_by(|a, b| objective(&a.1).total_cmp(&objective(&b.1)))
    else {
        return Ok((entry, Series::new(format!("{name}, diverged"), [])));
    };
    let entry = Entry {
        lr: Some(lr),
        metric: Some(runs[0].metric.name),
        loss: Some(ShortRun::mean_of(&runs, ShortRun::final_loss)),
        score: Some(ShortRun::mean_of(&runs, |run| run.score)),
        weight_norm: Some(ShortRun::mean_of(&runs, |run| run.weight_norm)),
        ..entry
    };
    Ok((entry, ShortRun::curve(&runs, &format!("{name}, rate {lr}"))))
}
