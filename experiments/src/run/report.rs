//! The report of one run.

use std::path::PathBuf;

use anyhow::Result;

use super::Run;
use crate::files;
use crate::report::{Chart, Page, Series, animation, axis};
use crate::train::{Evaluation, Experiment};

/// Writes `report.html` and `episodes.gif`, and returns their paths.
pub(crate) fn write(run: &Run, experiment: &dyn Experiment, evaluation: &Evaluation) -> Result<Vec<PathBuf>> {
    let (html, gif) = (run.path().join("report.html"), run.path().join("episodes.gif"));
    let films = experiment.films(4)?;
    let (animation, notes) = (animation::encode(&films)?, films.iter().map(|film| film.note.as_str()));
    files::write(&gif, &animation)?;

    let (rows, unit, (metric, scale)) = (run.metrics()?, run.config().0.unit(), axis(&evaluation.metric));
    let end = rows.last().map_or(0.0, |row| row.seen() as f64);
    let scores = rows.iter().filter_map(|row| Some((row.seen() as f64, scale * row.validation?)));
    let level = |(name, score): (&String, &f64)| {
        Series::new(format!("{} (test)", evaluation.describe(name)), [0.0, end].map(|x| (x, scale * score)))
    };
    let scores = std::iter::once(Series::new("agent (validation)", scores))
        .chain(evaluation.baselines.iter().map(level));
    let losses = Series::new("training loss", rows.iter().map(|row| (row.seen() as f64, row.loss)));

    let name = run.path().file_name().unwrap_or(run.path().as_os_str()).to_string_lossy();
    Page::new(&format!("foveate run: {name}"))
        .text(&format!("Seed {}, after {end} training {unit}.", run.seed()))
        .table(&evaluation.table())
        .heading("The first test episodes")
        .text(
            "The number is the score so far, or the current guess, and green is right. If the agent has a retina, \
             its squares or its boxes are drawn on the scene, and below is all that it sees: each square, pooled.",
        )
        .gif("Test episodes", &animation)
        .text(&format!("From the left: {}.", notes.collect::<Vec<_>>().join("; ")))
        .heading("Learning")
        .chart(&Chart::new("Score", [unit, &metric], scores.collect()))?
        .chart(&Chart::new("Loss", [unit, "loss"], vec![losses]))?
        .heading("Config")
        .code(&run.config().to_toml())
        .write(&html)?;
    Ok(vec![html, gif])
}
