//! Holds one of our rules, or a program's own optimizer, against Burn's.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use burn::module::Module;
use foveate_env::metrics::Summary;
use foveate_models::nn::state_dict;
use foveate_models::optimizers::ModuleOptimizer;
use serde::Serialize;

use super::short_run::ShortRun;
use crate::config::Config;
use crate::error::require_within;
use crate::keys::Usage;
use crate::outputs::Inputs;
use crate::report::{Chart, Page, Series, Table};
use crate::train::{Metric, Setup};

/// The allowed difference, as a share of the largest parameter.
const TOLERANCE: f64 = 1e-5;
/// The seeds with which each side trains on its own. A short run's score depends more on its seed than on the side.
pub const DEFAULT_SEEDS: u64 = 5;

const CAUTION: &str = "Rounding can move a crop by a pixel, so equal rules still part ways in time. \
    A difference whose interval holds 0 is within the noise.";

/// How two implementations of a rule differ.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The rule's name.
    pub rule: String,
    /// The largest difference in any parameter at any step, given the same gradients.
    pub max_abs_diff: f64,
    /// 1e-5 of the largest parameter.
    pub tolerance: f64,
    /// Whether the difference is within the tolerance.
    pub pass: bool,
    /// The largest difference for our rule with the textbook's ε, if the rule has an ε.
    pub(crate) textbook_eps_diff: Option<f64>,
    /// The largest difference for Burn's rule with every option at its default.
    pub burn_defaults_diff: f64,
    /// Ours and Burn's, each training on its own.
    pub rows: Vec<Contender>,
    /// Of our score less Burn's with the same seed: the mean, and Student's interval.
    pub difference: Option<Summary>,
    /// The HTML report.
    pub report: PathBuf,
}

/// One side's own training.
#[derive(Clone, Debug, Serialize)]
pub struct Contender {
    /// `ours`, a custom optimizer's name, or `burn`.
    pub optimizer: &'static str,
    /// The mean loss over the last tenth of the steps, and over the seeds.
    pub loss: f64,
    /// The mean of `scores`.
    pub score: f64,
    /// The validation score at the end, for each seed.
    pub scores: Vec<f64>,
    /// What that score measures.
    pub metric: &'static str,
    /// The median time of the optimizer's step alone.
    pub(crate) ms_per_step: f64,
}

/// The config to compare `rule` on: `on`, under Burn's convention and at a constant rate, then `overrides`.
pub fn config(rule: &str, on: Option<&str>, overrides: &[String]) -> Result<Config> {
    let rule = format!("optimizer.rule={}", rule.to_lowercase());
    let mut changes =
        vec![&rule, "optimizer.convention=burn", "optimizer.schedule=constant", "optimizer.warmup=0"];
    if on.is_none() && rule.ends_with("=gd") {
        changes.push("train.examples=16");
    }
    changes.extend(overrides.iter().map(String::as_str));
    changes.push("optimizer.builtin=true");
    Config::load(on.unwrap_or("track-lstm"), &changes)
}

/// Compares over `steps` updates, and writes `report.html` into `out`.
///
/// Each side also trains on its own with so many `seeds`, from `seed` on. The optimizer of
/// [`Setup::with_optimizer`] takes the place of ours.
pub fn run(
    config: &Config,
    seed: u64,
    seeds: u64,
    steps: u64,
    out: &Path,
    setup: &Setup,
) -> Result<Comparison> {
    require_within("--seeds", seeds, 1..=1000)?;
    let (name, ours) = match &setup.optimizer {
        Some(custom) => (custom.name(), config.with(&["optimizer.builtin=false", "optimizer.rule=custom"])?),
        None => ("ours", config.with(&["optimizer.builtin=false"])?),
    };
    let burn = config.with(&["optimizer.builtin=true"])?;
    config.log_notices(Usage::Training);
    let report = Inputs::default().report_in(out)?;
    tracing::info!("giving both sides the same gradients");
    let (differences, largest) = step_on_same_gradients((name, &ours), &burn, seed, steps, setup)?;
    let worst =
        |index: usize| differences.get(index).map(|(_, steps)| steps.iter().copied().fold(0.0, f64::max));

    tracing::info!("training each side on its own");
    let mut rows = Vec::new();
    let mut curves = Vec::new();
    for (optimizer, config) in [(name, &ours), ("burn", &burn)] {
        let train = |offset| {
            ShortRun::run(config, seed.wrapping_add(offset), steps, setup)?
                .with_context(|| format!("{optimizer} diverged"))
        };
        let runs: Vec<ShortRun> = (0..seeds).map(train).collect::<Result<_>>()?;
        let mean = |value: fn(&ShortRun) -> f64| ShortRun::mean_of(&runs, value);
        rows.push(Contender {
            optimizer,
            loss: mean(ShortRun::final_loss),
            score: mean(|run| run.score),
            scores: runs.iter().map(|run| run.score).collect(),
            metric: runs[0].metric.name,
            ms_per_step: mean(|run| run.ms_per_step),
        });
        curves.push(ShortRun::curve(&runs, optimizer));
    }

    let max_abs_diff = worst(0).unwrap_or_default();
    let paired = Vec::from_iter(rows[0].scores.iter().zip(&rows[1].scores).map(|(ours, burn)| ours - burn));
    let tolerance = TOLERANCE * largest;
    let comparison = Comparison {
        rule: config.trainer().optimizer.rule.name(),
        max_abs_diff,
        tolerance,
        pass: max_abs_diff <= tolerance,
        burn_defaults_diff: worst(1).unwrap_or_default(),
        textbook_eps_diff: worst(2),
        difference: Summary::untrimmed(&paired),
        rows,
        report,
    };
    let logarithms = |(name, steps): &(&str, Vec<f64>)| {
        Series::new(
            *name,
            steps.iter().zip(1..).map(|(difference, step)| (f64::from(step), difference.max(1e-12).log10())),
        )
    };
    let limit = Series::new("tolerance", [1.0, steps as f64].map(|step| (step, tolerance.log10())));
    let drift = differences.iter().map(logarithms).chain([limit]).collect();
    Page::new(&format!("Burn's {} against {name}", comparison.rule))
        .heading("The same gradients")
        .text("Burn's rule trains the model. The others start from its weights and get its gradients. A difference of 0 is drawn at −12.")
        .table(&comparison.differences())
        .chart(&Chart::new("Largest difference from Burn's parameters", ["step", "log10 of the difference"], drift))?
        .heading("Each on its own")
        .text(&comparison.verdict())
        .table(&comparison.training())
        .chart(&Chart::new("Training loss", [config.trainer().unit.name(), "loss"], curves))?
        .heading("Config")
        .code(&ours.to_toml())
        .write_with_plots(&comparison.report)?;
    Ok(comparison)
}

type Differences = Vec<(&'static str, Vec<f64>)>;

/// Trains with Burn's rule while others step on its gradients. Also returns the largest parameter.
fn step_on_same_gradients(
    (name, ours): (&'static str, &Config),
    burn: &Config,
    seed: u64,
    steps: u64,
    setup: &Setup,
) -> Result<(Differences, f64)> {
    let mut experiment = burn.build(seed, setup)?;
    experiment.set_updates(steps);
    let mut options = burn.trainer().optimizer;
    let device = &setup.device;
    options.builtin = false;
    let mut optimizers = vec![
        (name, ModuleOptimizer::with_custom(&ours.trainer().optimizer, setup.optimizer.as_ref(), device)?),
        ("Burn's defaults", ModuleOptimizer::burn_defaults(&options, device)?),
    ];
    if options.rule.is_adaptive() && setup.optimizer.is_none() {
        options.eps = Some(0.0);
        options.eps_root = Some(1e-8);
        optimizers.push(("the textbook's ε", ModuleOptimizer::new(&options, device)?));
    }
    let mut copies = Vec::new();
    let mut differences: Differences = optimizers.iter().map(|(name, _)| (*name, Vec::new())).collect();
    let mut largest = 0.0_f32;
    for step in 0..steps {
        let (_, gradient) = experiment.gradient(step)?;
        // Not sooner, since the first gradient sets the weights that come from the data.
        if step == 0 {
            copies = vec![experiment.parameters(); optimizers.len()];
        }
        experiment.step(step, gradient.clone());
        experiment.check(step + 1)?;
        let reference = weights(&experiment.parameters())?;
        largest = reference.iter().fold(largest, |largest, value| largest.max(value.abs()));
        for (((_, optimizer), copy), (_, differences)) in
            optimizers.iter_mut().zip(&mut copies).zip(&mut differences)
        {
            optimizer.step(options.rate(step, steps), copy, gradient.clone());
            // `max` would pass over a NaN, which must count as the worst of all.
            let gaps = weights(copy)?.into_iter().zip(&reference).map(|(a, b)| (a - b).abs().min(f32::MAX));
            differences.push(gaps.fold(0.0, f32::max).into());
        }
    }
    Ok((differences, largest.into()))
}

fn weights(model: &impl Module) -> Result<Vec<f32>> {
    Ok(state_dict::save(model)
        .into_values()
        .map(|data| data.try_into_vec())
        .collect::<Result<Vec<_>, _>>()?
        .concat())
}

impl Comparison {
    fn differences(&self) -> Table {
        let verdict = format!(
            "{} the tolerance of {:.2e}",
            if self.pass { "within" } else { "BEYOND" },
            self.tolerance
        );
        let mut table = Table::new(["same gradients", "largest difference from Burn's"]);
        table.push([self.rows[0].optimizer.to_owned(), format!("{:.2e}, {verdict}", self.max_abs_diff)]);
        table.push(["Burn's, with its defaults".to_owned(), format!("{:.2e}", self.burn_defaults_diff)]);
        if let Some(difference) = self.textbook_eps_diff {
            table.push(["ours, with the textbook's ε".to_owned(), format!("{difference:.2e}")]);
        }
        table
    }

    fn verdict(&self) -> String {
        let interval = Metric::named(self.rows[0].metric).format_interval(self.difference);
        format!(
            "Seed by seed, the first score less the second is {interval}, with its 95% interval. {CAUTION}"
        )
    }

    fn training(&self) -> Table {
        let mut table = Table::new([
            "each on its own",
            "final loss",
            "validation score",
            "range over seeds",
            "ms per step",
        ]);
        for row in &self.rows {
            let show = |score| Metric::named(row.metric).format(score);
            let end = |pick: fn(f64, f64) -> f64| show(row.scores.iter().copied().fold(row.score, pick));
            let range = match row.scores.len() {
                1 => "unknown, from one seed".to_owned(),
                seeds => format!("{} to {}, over {seeds}", end(f64::min), end(f64::max)),
            };
            table.push([
                row.optimizer.to_owned(),
                format!("{:.4}", row.loss),
                show(row.score),
                range,
                format!("{:.3}", row.ms_per_step),
            ]);
        }
        table
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}\n{}\n{}", self.differences(), self.training(), self.verdict())
    }
}
