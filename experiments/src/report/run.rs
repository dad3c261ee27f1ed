//! The report of one run.

use std::path::PathBuf;

use anyhow::Result;

use super::{Chart, Page, Series, animation};
use crate::evaluation::Evaluation;
use crate::experiment::Experiment;
use crate::files;
use crate::run::Run;

/// Writes `report.html` and `episodes.gif`, and returns their paths.
pub(crate) fn write(run: &Run, experiment: &dyn Experiment, evaluation: &Evaluation) -> Result<Vec<PathBuf>> {
    let (html, gif) = (run.path().join("report.html"), run.path().join("episodes.gif"));
    let animation = animation::encode(&experiment.films(4)?)?;
    files::write(&gif, &animation)?;

    let rows = run.metrics()?;
    let end = rows.last().map_or(0.0, |row| row.episodes as f64);
    let scores = rows.iter().filter_map(|row| Some((row.episodes as f64, 100.0 * row.validation?)));
    let level = |(name, score): (&String, &f64)| {
        Series::new(format!("{name} gaze (test)"), [0.0, end].map(|x| (x, 100.0 * score)))
    };
    let scores = std::iter::once(Series::new("agent (validation)", scores))
        .chain(evaluation.baselines.iter().map(level));
    let losses = Series::new("training loss", rows.iter().map(|row| (row.episodes as f64, row.loss)));
    let metric = format!("{}, %", evaluation.metric.replace('_', " "));

    let name = run.path().file_name().unwrap_or(run.path().as_os_str()).to_string_lossy();
    Page::new(&format!("foveate run: {name}"))
        .text(&format!("Seed {}, after {end} training episodes.", run.seed()))
        .table(&evaluation.table())
        .heading("The first test episodes")
        .text(
            "Above, the scene with the retina's squares. Below, all that the agent sees: each square, pooled. \
             The number is hits per scored frames in tracking, and the current guess for a digit. Green is right.",
        )
        .gif("Test episodes with the retina's squares", &animation)
        .heading("Learning")
        .chart(&Chart::new("Score", ["episodes", &metric], scores.collect()))?
        .chart(&Chart::new("Loss", ["episodes", "loss"], vec![losses]))?
        .heading("Config")
        .code(&run.config().to_toml())
        .write(&html)?;
    Ok(vec![html, gif])
}
