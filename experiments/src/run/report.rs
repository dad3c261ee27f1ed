//! The report of one run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::folder::Run;
use crate::files;
use crate::report::{Chart, Image, Page, Series, animation};
use crate::train::{
    ClassReport, DetectionError, DetectionReport, DetectionScores, Evaluation, Experiment, LogRow, Metric,
    MissRatePoint,
};

const ANIMATED_EPISODES: usize = 4;
/// The most classes whose confusion matrix is drawn.
const MAX_DRAWN_CLASSES: usize = 60;

/// Writes `report.html` and `episodes.gif`, and returns their paths. If the episodes fail, the page goes without.
pub(super) fn write(run: &Run, experiment: &dyn Experiment, evaluation: &Evaluation) -> Result<Vec<PathBuf>> {
    let rows = run.metrics()?;
    let unit = run.config().trainer().unit.name();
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
    let mut page = Page::new(&format!("foveate run: {name}"));
    page.text(&format!("Seed {}, after {end} training {unit}.", run.seed())).table(&evaluation.table());
    for remark in evaluation.plan.iter().chain(&evaluation.warnings) {
        page.text(remark);
    }
    if let Some(advice) = advice_on_best(&rows, metric) {
        tracing::warn!("{advice}");
        page.text(&advice);
    }
    let gif = add_episodes(run, experiment, &mut page)
        .inspect_err(|error| tracing::warn!("the report has no pictures of episodes: {error:#}"));
    if let Err(error) = add_gazes(experiment, &mut page) {
        tracing::warn!("the report has no scan paths: {error:#}");
    }
    if let Some(report) = &evaluation.by_class {
        add_classes(report, experiment, &mut page)?;
    }
    if !evaluation.miss_rates.is_empty() {
        add_miss_rates(&evaluation.miss_rates, &mut page)?;
    }
    if let Some(report) = &evaluation.detection {
        add_detections(report, experiment, &mut page)?;
    }
    let html = run.path().join("report.html");
    page.heading("Learning")
        .chart(&Chart::new("Score", [unit, &metric.axis_label()], scores))?
        .chart(&Chart::new("Loss", [unit, "loss"], vec![losses]))?;
    for name in BTreeSet::from_iter(rows.iter().flat_map(|row| row.stats.keys())) {
        let label = name.replace('_', " ");
        let points = rows.iter().filter_map(|row| Some((row.seen() as f64, *row.stats.get(name)?)));
        page.chart(&Chart::new(
            &format!("In training: {label}"),
            [unit, &label],
            vec![Series::new(&label, points)],
        ))?;
    }
    page.heading("Config").code(&run.config().to_toml()).write_with_plots(&html)?;
    Ok(std::iter::once(html).chain(gif.into_iter().flatten()).collect())
}

/// Also writes `episodes.gif`, and returns its path.
fn add_episodes(run: &Run, experiment: &dyn Experiment, page: &mut Page) -> Result<Option<PathBuf>> {
    let gif = run.path().join("episodes.gif");
    let videos = experiment.draw_episodes(ANIMATED_EPISODES)?;
    if videos.is_empty() {
        return Ok(None);
    }
    let notes: Vec<&str> = videos.iter().map(|video| video.note.as_str()).collect();
    let animation = animation::encode(&videos)?;
    files::write(&gif, &animation)?;
    page.heading("The first test episodes")
        .text(
            "The number is the score so far, or the current guess, and green is right. If the agent has a retina, \
             its squares or its boxes are drawn on the scene, and below is all that it sees: each square, pooled.",
        )
        .gif("Test episodes", &animation)
        .text(&format!("From the left: {}.", notes.join("; ")));
    Ok(Some(gif))
}

fn add_gazes(experiment: &dyn Experiment, page: &mut Page) -> Result<()> {
    let figures = experiment.draw_gazes()?;
    if !figures.is_empty() {
        page.heading("Where it looks");
    }
    for (caption, picture) in figures {
        page.figure(&caption, &picture.to_jpeg(90));
    }
    Ok(())
}

fn add_classes(report: &ClassReport, experiment: &dyn Experiment, page: &mut Page) -> Result<()> {
    page.heading("Each class").table(&report.table()).heading("Confusion matrix");
    if report.classes.len() <= MAX_DRAWN_CLASSES {
        page.table(&report.confusion_table());
    } else {
        page.text("It is too large for this page. result.json holds it.");
    }
    if report.mistakes.is_empty() {
        return Ok(());
    }
    page.heading("The worst mistakes")
        .text("These are the wrong answers that it was surest of. Check their labels too.");
    let images =
        experiment.test_images(&Vec::from_iter(report.mistakes.iter().map(|mistake| mistake.index)))?;
    add_pictures("Misclassified images", &images, page)?;
    page.table(&report.mistake_table());
    Ok(())
}

fn add_miss_rates(points: &[MissRatePoint], page: &mut Page) -> Result<()> {
    let curve =
        Series::new("test", points.iter().map(|point| (100.0 * point.missed, 100.0 * point.false_alarms)));
    page.heading("Misses against false alarms")
        .text("A miss is an image of a rarer class that passes for the commonest. Validation set each threshold.")
        .chart(&Chart::new("As the miss rate rises", ["missed, %", "false alarms, %"], vec![curve]))?
        .table(&MissRatePoint::table(points));
    Ok(())
}

fn add_detections(report: &DetectionReport, experiment: &dyn Experiment, page: &mut Page) -> Result<()> {
    page.heading("Each class").table(&report.table());
    let curve = |scores: &DetectionScores| {
        let points =
            (0..).zip(&scores.precisions).map(|(recall, precision)| (f64::from(recall), 100.0 * precision));
        Series::new(&scores.class, points)
    };
    let curves = Vec::from_iter(report.classes.iter().filter(|scores| scores.objects > 0).map(curve));
    for curves in curves.chunks(Chart::MAX_SERIES) {
        page.chart(&Chart::new("Precision against recall", ["recall, %", "precision, %"], curves.to_vec()))?;
    }
    let costs = report.costs.iter().map(|point| (point.macs_per_image / 1e9, 100.0 * point.ap50));
    let axes = ["multiply-adds an image, G", "AP50, %"];
    page.heading("Accuracy against cost")
        .chart(&Chart::new("As glimpses get cheaper", axes, vec![Series::new("test", costs)]))?
        .table(&report.cost_table());
    for (title, errors) in
        [("The worst misses", &report.misses), ("The worst false alarms", &report.false_alarms)]
    {
        if !errors.is_empty() {
            page.heading(title)
                .text("Each is red, and other labelled objects are green. Check their labels too.");
            add_pictures(title, &experiment.close_ups(errors)?, page)?;
            page.table(&DetectionError::table(errors));
        }
    }
    Ok(())
}

/// In rows, and numbered from 1.
fn add_pictures(description: &str, images: &[Image], page: &mut Page) -> Result<()> {
    for (row, images) in images.chunks(ANIMATED_EPISODES).enumerate() {
        page.gif(description, &animation::encode_still(images, row * ANIMATED_EPISODES + 1)?);
    }
    Ok(())
}

/// A pointer to `--best`, if the last validation score is far worse than the best.
fn advice_on_best(rows: &[LogRow], metric: Metric) -> Option<String> {
    let scores = || rows.iter().filter_map(|row| row.validation);
    let best = scores().max_by(|&a, &b| metric.objective(a).total_cmp(&metric.objective(b)))?;
    let last = scores().next_back()?;
    metric.is_far(best, last).then(|| {
        let [best, last] = [best, last].map(|score| metric.format(score));
        format!(
            "The validation {} was {best} at its best, and {last} at the end. The test is of the last weights: \
             `--best` takes the best ones.",
            metric.label()
        )
    })
}
