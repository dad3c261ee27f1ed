//! The report of one run.

use std::path::PathBuf;

use anyhow::Result;

use super::folder::Run;
use crate::files;
use crate::report::{Chart, Page, Series, animation};
use crate::train::{Evaluation, Experiment};

const ANIMATED_EPISODES: usize = 4;

/// Writes `report.html` and `episodes.gif`, and returns their paths.
pub(super) fn write(run: &Run, experiment: &dyn Experiment, evaluation: &Evaluation) -> Result<Vec<PathBuf>> {
    let html = run.path().join("report.html");
    let gif = run.path().join("episodes.gif");
    let videos = experiment.videos(ANIMATED_EPISODES)?;
    let notes: Vec<&str> = videos.iter().map(|video| video.note.as_str()).collect();
    let animation = animation::encode(&videos)?;
    files::write(&gif, &animation)?;

    let rows = run.metrics()?;
    let unit = run.config().resolve().runner.unit;
    let metric = experiment.metric();
    let end = rows.last().map_or(0.0, |row| row.seen() as f64);
    let validation = rows.iter().filter_map(|row| Some((row.seen() as f64, metric.on_axis(row.validation?))));
    let mut scores = vec![Series::new("agent (validation)", validation)];
    for (name, &score) in &evaluation.baselines {
        let level = [0.0, end].map(|x| (x, metric.on_axis(score)));
        scores.push(Series::new(format!("{} (test)", evaluation.describe(name)), level));
    }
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
        .text(&format!("From the left: {}.", notes.join("; ")))
        .heading("Learning")
        .chart(&Chart::new("Score", [unit, &metric.axis_label()], scores))?
        .chart(&Chart::new("Loss", [unit, "loss"], vec![losses]))?
        .heading("Config")
        .code(&run.config().to_toml())
        .write(&html)?;
    Ok(vec![html, gif])
}
