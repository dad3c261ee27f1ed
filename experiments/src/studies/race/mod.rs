//! All rules on one problem, each at its best of a few learning rates.

mod entry;
mod model;
mod rules;
mod surface;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::config::Config;
use crate::error::{require, require_within};
use crate::outputs::Inputs;
use crate::report::{Page, Table};
use crate::train::Setup;
pub use entry::Entry;
use surface::SURFACES;

/// The results of a race.
#[derive(Clone, Debug, Serialize)]
pub struct Race {
    /// A row for each problem and rule.
    pub rows: Vec<Entry>,
    /// The HTML report.
    pub report: PathBuf,
}

/// Who takes part in a race, and how often.
#[derive(Clone, Debug)]
pub struct Field {
    /// The names of the rules. Without any, all take part.
    pub rules: Vec<String>,
    /// The seeds with which each rule trains a model.
    pub seeds: u64,
}

/// Races on a surface by name, on a config, or on all surfaces. Writes `report.html` into `out`.
///
/// The optimizer of [`Setup::with_optimizer`] takes part too.
pub fn run(
    problem: Option<&str>,
    overrides: &[String],
    seed: u64,
    steps: u64,
    out: &Path,
    setup: &Setup,
) -> Result<Race> {
    run_with(&Field { rules: Vec::new(), seeds: 1 }, problem, overrides, seed, steps, out, setup)
}

/// As [`run`], with the rules of a `field`, and with its seeds from `seed` on.
pub fn run_with(
    field: &Field,
    problem: Option<&str>,
    overrides: &[String],
    seed: u64,
    steps: u64,
    out: &Path,
    setup: &Setup,
) -> Result<Race> {
    require_within("--seeds", field.seeds, 1..=1000)?;
    let rules = rules::named(&field.rules, setup)?;
    for key in overrides.iter().filter_map(|text| Some(text.split_once('=')?.0.trim().to_lowercase())) {
        require!(key != "optimizer.rule" && key != "optimizer.lr", "a race tries its own values of `{key}`");
    }
    let report = Inputs::default().report_in(out)?;
    let mut page = Page::new("A race of optimizers");
    let mut rows = Vec::new();
    for surface in
        SURFACES.iter().filter(|surface| problem.is_none_or(|name| name.eq_ignore_ascii_case(surface.name)))
    {
        require!(
            field.seeds == 1,
            "`--seeds` needs a preset or a TOML file, since a surface has no data to draw"
        );
        rows.extend(surface.race(&rules, overrides, seed, steps, setup, &mut page)?);
    }
    if let Some(source) = problem.filter(|_| rows.is_empty()) {
        let seeds = Vec::from_iter((0..field.seeds).map(|offset| seed.wrapping_add(offset)));
        rows = model::race(&Config::load(source, overrides)?, &rules, &seeds, steps, setup, &mut page)?;
    }
    let race = Race { rows, report };
    page.write_with_plots(&race.report)?;
    Ok(race)
}

impl Race {
    /// The rows, for people.
    pub fn table(&self) -> Table {
        entry::table(&self.rows)
    }
}
