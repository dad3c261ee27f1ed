//! All rules on one problem, each at its best of a few learning rates.

mod model;
mod surface;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::config::Config;
use crate::error::require;
use crate::report::{Page, Table, score};
use crate::train::Setup;
use surface::SURFACES;

/// The results of a race.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Race {
    /// A row for each problem and rule.
    pub rows: Vec<Entry>,
    /// The HTML report.
    pub report: PathBuf,
}

/// One rule at its best rate. Its figures are missing if it diverged at every rate.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The surface, or the heat on a model.
    pub problem: String,
    /// The rule's name.
    pub rule: String,
    /// The best learning rate.
    pub lr: Option<f64>,
    /// The surface's last value, or the mean loss over the last tenth of the updates.
    pub loss: Option<f64>,
    /// A model's validation score.
    pub score: Option<f64>,
    /// What that score measures.
    pub metric: Option<&'static str>,
    /// The norm of all a model's weights.
    pub weight_norm: Option<f64>,
}

/// Races on a surface by name, on a config, or on all surfaces. Writes `report.html` into `out`.
pub fn run(
    problem: Option<&str>,
    overrides: &[String],
    seed: u64,
    steps: u64,
    out: &Path,
    setup: &Setup,
) -> Result<Race> {
    for key in overrides.iter().filter_map(|text| Some(text.split_once('=')?.0.trim().to_lowercase())) {
        require!(key != "optimizer.rule" && key != "optimizer.lr", "a race tries its own values of `{key}`");
    }
    let (mut page, mut rows) = (Page::new("A race of optimizers"), Vec::new());
    for surface in
        SURFACES.iter().filter(|surface| problem.is_none_or(|name| name.eq_ignore_ascii_case(surface.name)))
    {
        rows.extend(surface.race(overrides, seed, steps, &mut page)?);
    }
    if let Some(source) = problem.filter(|_| rows.is_empty()) {
        rows = model::race(&Config::load(source, overrides)?, seed, steps, setup, &mut page)?;
    }
    let race = Race { rows, report: out.join("report.html") };
    page.write(&race.report)?;
    Ok(race)
}

impl Race {
    /// The rows, for people.
    pub fn table(&self) -> Table {
        table(&self.rows)
    }
}

fn table(rows: &[Entry]) -> Table {
    let columns = if rows.iter().any(|row| row.score.is_some()) { 6 } else { 4 };
    let mut table = Table::new(
        &["problem", "rule", "best rate", "final loss", "validation score", "norm of the weights"][..columns],
    );
    for row in rows {
        let cells = [
            Some(row.problem.clone()),
            Some(row.rule.clone()),
            row.lr.map(|lr| lr.to_string()),
            row.loss.map(|loss| format!("{loss:.3e}")),
            row.metric.zip(row.score).map(|(metric, value)| score(metric, value)),
            row.weight_norm.map(|norm| format!("{norm:.1}")),
        ];
        table.push(cells.into_iter().take(columns).map(|cell| cell.unwrap_or_else(|| "diverged".to_owned())));
    }
    table
}
