//! The error rates of the attention papers beside ours.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::trials::train_all;
use crate::config::Config;
use crate::error::require;
use crate::files;
use crate::report::{Page, Table, percent};
use crate::run::Run;
use crate::studies::sweep::{Launcher, Setting};

/// A row's preset, its model, its overrides, and the paper's error in percent.
type Line = (&'static str, &'static str, &'static [&'static str], Option<f64>);

const FC: &[&str] =
    &["model.kind=fc", "model.hidden_units=256", "train.episodes=1650000", "optimizer.lr=2e-3"];
const CONV: &[&str] =
    &["model.kind=conv", "model.hidden_units=256", "train.episodes=1650000", "optimizer.lr=2e-3"];
const RANDOM: &[&str] = &["train.gaze=random", "train.episodes=550000"];

const DIGITS: &[Line] = &[
    ("mnist", "ram", &[], Some(1.07)),
    ("mnist", "fc", FC, Some(1.69)),
    ("mnist", "conv", CONV, Some(1.21)),
    ("mnist", "random-gaze", RANDOM, None),
    ("mnist-translated", "ram", &[], Some(1.20)),
    ("mnist-translated", "fc", FC, Some(2.63)),
    ("mnist-translated", "conv", CONV, Some(1.62)),
    ("mnist-translated", "random-gaze", RANDOM, None),
    ("mnist-cluttered", "ram", &[], Some(4.04)),
    ("mnist-cluttered", "fc", FC, Some(11.96)),
    ("mnist-cluttered", "conv", CONV, Some(8.09)),
    ("mnist-cluttered", "random-gaze", RANDOM, Some(14.4)),
    ("mnist-cluttered-100", "ram", &[], Some(8.11)),
    ("mnist-cluttered-100", "fc", FC, None),
    ("mnist-cluttered-100", "conv", CONV, None),
    ("mnist-cluttered-100", "random-gaze", RANDOM, None),
];

const DRAM: &[Line] = &[
    ("mnist-pairs", "dram", &[], Some(5.0)),
    ("mnist-sums", "dram", &[], Some(2.5)),
    ("svhn", "dram", &[], Some(5.1)),
    ("svhn-conv", "conv", &[], None),
];

const CAUTIONS: &str = "Errors are means over seeds, on whole test sets with one rollout. \
    The papers' figures are second-hand. Multiply-adds are those of one image with the longest answer.";

/// A paper whose table can be reproduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paper {
    /// RAM on four kinds of MNIST (Mnih et al. 2014).
    Digits,
    /// DRAM on pairs, sums and house numbers (Ba et al. 2014).
    Dram,
}

/// A paper's table.
#[derive(Clone, Debug, Serialize)]
pub struct Errors {
    /// A row for each task and model.
    pub rows: Vec<PaperRow>,
    /// The number of seeds behind each mean.
    pub seeds: u64,
    /// The HTML report.
    pub report: PathBuf,
}

/// One model on one task.
#[derive(Clone, Debug, Serialize)]
pub struct PaperRow {
    /// The preset and the model, such as `mnist-cluttered.conv`.
    pub name: String,
    /// Our test error.
    pub ours: f64,
    /// The published one.
    pub paper: Option<f64>,
    /// Images shown in training.
    pub episodes: u64,
    /// Weights and biases.
    pub parameters: usize,
    /// For one image.
    pub multiply_adds: usize,
}

/// Trains the rows whose names contain `only` as a sweep in `out`.
pub fn run(
    paper: Paper,
    only: &str,
    seeds: u64,
    overrides: &[String],
    out: &Path,
    launcher: &Launcher,
) -> Result<Errors> {
    let name = |(preset, model, ..): &Line| format!("{preset}.{model}");
    let all = if paper == Paper::Digits { DIGITS } else { DRAM };
    let lines: Vec<&Line> = all.iter().filter(|line| name(line).contains(&only.to_lowercase())).collect();
    require!(
        !lines.is_empty(),
        "no row's name contains `{only}`: {}",
        Vec::from_iter(all.iter().map(name)).join(", ")
    );
    let setting = |&line @ &(preset, _, changes, _): &&Line| {
        Ok(Setting::new(name(line), Config::load(preset, changes)?.with(overrides)?))
    };
    let settings: Vec<Setting> = lines.iter().map(setting).collect::<Result<_>>()?;
    let sweep = train_all(&settings, &Vec::from_iter(all.iter().map(name)), seeds, out, launcher)?;

    let mut rows = Vec::new();
    for ((line, setting), trials) in lines.into_iter().zip(&settings).zip(sweep.rows) {
        let first = Run::open(&setting.trial(out, 0))?;
        let eval = first.outcome()?.context("a finished trial has a result")?.eval;
        rows.push(PaperRow {
            name: trials.setting,
            ours: trials.scores.iter().sum::<f64>() / seeds as f64,
            paper: line.3.map(|percent| percent / 100.0),
            episodes: first.config().trainer().budget,
            parameters: eval.parameters.unwrap_or_default(),
            multiply_adds: eval.multiply_adds.unwrap_or_default(),
        });
    }
    let errors = Errors { rows, seeds, report: out.join("table.html") };
    Page::new("Test errors beside the paper's")
        .text(CAUTIONS)
        .table(&errors.table())
        .write(&errors.report)?;
    files::write_json(&out.join("table.json"), &errors)?;
    Ok(errors)
}

impl Errors {
    fn table(&self) -> Table {
        let millions = |count: f64| format!("{:.2}M", count / 1e6);
        let mut table =
            Table::new(["task and model", "ours", "paper", "images shown", "parameters", "multiply-adds"]);
        for row in &self.rows {
            let counts = [row.episodes as f64, row.parameters as f64, row.multiply_adds as f64].map(millions);
            let errors = [row.name.clone(), percent(row.ours), row.paper.map(percent).unwrap_or_default()];
            table.push(errors.into_iter().chain(counts));
        }
        table
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}\n{}", self.table(), CAUTIONS.replace(". ", ".\n"))
    }
}
