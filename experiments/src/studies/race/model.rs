//! Races on a real model.

use anyhow::Result;
use foveate_env::data::DigitTask;
use foveate_models::optimizers::Rule;

use super::{Entry, table};
use crate::config::{Config, TaskKind};
use crate::report::{Chart, Page, Series};
use crate::studies::short_run::ShortRun;
use crate::train::Setup;

/// The batches in the fixed set on which `gd` meets `sgd`.
const SET_BATCHES: u64 = 8;
const DECAY: f64 = 0.01;

fn rates(rule: Rule) -> [f64; 3] {
    match rule {
        Rule::Gd | Rule::Sgd => [0.03, 0.1, 0.3],
        Rule::Momentum | Rule::Nesterov | Rule::AdaGrad => [0.01, 0.03, 0.1],
        _ => [3e-4, 1e-3, 3e-3],
    }
}

/// Rules that meet on one config, each with its number of updates.
struct Heat {
    name: &'static str,
    about: String,
    config: Config,
    rules: Vec<(Rule, u64)>,
}

pub(super) fn race(
    config: &Config,
    seed: u64,
    steps: u64,
    setup: &Setup,
    page: &mut Page,
) -> Result<Vec<Entry>> {
    let (examples, passes) = (SET_BATCHES * config.0.train.batch as u64, steps.div_ceil(SET_BATCHES));
    let fixed = fixed_set(config, examples)?;
    let heats = [
        Heat {
            name: "mini-batches",
            about: format!("{steps} updates. gd needs a finite data set, and so a heat of its own."),
            config: config.clone(),
            rules: Rule::ALL.iter().filter(|&&rule| rule != Rule::Gd).map(|&rule| (rule, steps)).collect(),
        },
        Heat {
            name: "full batch or stochastic",
            about: format!(
                "{passes} passes over {examples} fixed examples. gd steps once a pass, and sgd {SET_BATCHES} times."
            ),
            config: fixed.clone().unwrap_or_else(|| config.clone()),
            rules: fixed.map_or(Vec::new(), |_| vec![(Rule::Gd, passes), (Rule::Sgd, passes * SET_BATCHES)]),
        },
        Heat {
            name: "AdamW or Adam with L2",
            about: format!(
                "Both with λ = {DECAY}. AdamW shrinks the weights by ηλ; Adam adds λθ to the gradient that it rescales."
            ),
            config: config.with(&[format!("optimizer.weight_decay={DECAY}")])?,
            rules: vec![(Rule::AdamW, steps), (Rule::Adam, steps)],
        },
    ];

    page.text("Each rule runs at three learning rates, and the one with the best validation score is shown.");
    let mut rows = Vec::new();
    for heat in heats.into_iter().filter(|heat| !heat.rules.is_empty()) {
        let results = heat.rules.iter().map(|&(rule, updates)| best(&heat, rule, updates, seed, setup));
        let (entries, curves): (Vec<_>, Vec<_>) = results.collect::<Result<_>>()?;
        page.heading(heat.name).text(&heat.about).chart(&Chart::new(
            "Training loss",
            [config.0.unit(), "loss"],
            curves,
        ))?;
        page.table(&table(&entries));
        rows.extend(entries);
    }
    page.heading("Config").code(&config.to_toml());
    Ok(rows)
}

/// `config` on a fixed set of plain examples. A game has none, and neither have scenes of two digits.
fn fixed_set(config: &Config, examples: u64) -> Result<Option<Config>> {
    let plain: &[&str] = match config.0.task {
        TaskKind::Dqn => return Ok(None),
        TaskKind::Digits if config.0.env.puzzle != DigitTask::Single => return Ok(None),
        TaskKind::Digits => &["env.canvas=28", "env.clutter=0", "env.shift=0", "env.distort=0"],
        TaskKind::Svhn | TaskKind::Images => &["env.shift=0", "env.distort=0"],
        _ => &[],
    };
    config.with(plain)?.with(&[format!("train.examples={examples}")]).map(Some)
}

fn best(heat: &Heat, rule: Rule, updates: u64, seed: u64, setup: &Setup) -> Result<(Entry, Series)> {
    tracing::info!("{}: {}", heat.name, rule.name());
    let mut tries = Vec::new();
    for lr in rates(rule) {
        let config =
            heat.config.with(&[format!("optimizer.rule={}", rule.name()), format!("optimizer.lr={lr}")])?;
        tries.extend(ShortRun::run(&config, seed, updates, setup)?.map(|short_run| (lr, short_run)));
    }
    let entry = Entry { problem: heat.name.to_owned(), rule: rule.name(), ..Entry::default() };
    Ok(match tries.into_iter().max_by(|a, b| a.1.merit.total_cmp(&b.1.merit)) {
        Some((lr, short_run)) => {
            let (loss, score, weight_norm) =
                (Some(short_run.final_loss()), Some(short_run.score), Some(short_run.weight_norm));
            (
                Entry { lr: Some(lr), metric: Some(short_run.metric), loss, score, weight_norm, ..entry },
                short_run.curve(&format!("{}, rate {lr}", rule.name())),
            )
        }
        None => (entry, Series::new(format!("{}, diverged", rule.name()), [])),
    })
}
