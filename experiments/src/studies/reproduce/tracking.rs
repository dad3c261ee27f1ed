//! The slides' tracking table beside ours.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::trials::{test_setup, train_all};
use crate::config::Config;
use crate::files;
use crate::report::{Page, Table};
use crate::run::{Run, Weights};
use crate::studies::sweep::{Launcher, Setting};
use crate::train::Evaluation;

const MOTIONS: [&str; 3] = ["constant", "variable", "static"];

/// A row's name, its preset, its overrides, and the percentages in Quan Gan's slides of 2015.
type Line = (&'static str, &'static str, &'static [&'static str], Option<[f64; 3]>);

const LINES: [Line; 7] = [
    ("lstm-constant", "track-lstm", &[], Some([92.22, 83.14, 50.3])),
    ("lstm-variable", "track-lstm", &["env.motion=variable"], Some([86.73, 84.87, 46.8])),
    ("ram-constant", "track-ram", &[], Some([72.10, 44.66, 71.0])),
    ("ram-variable", "track-ram", &["env.motion=variable"], Some([41.68, 61.04, 56.8])),
    ("pool-constant", "track-pool", &[], None),
    ("pool-variable", "track-pool", &["env.motion=variable"], None),
    ("ram-constant-std-0.07", "track-ram", &["model.location_std=0.07"], None),
];

const CAUTIONS: &str = "Figures are percentages and means over seeds; the slides' are in brackets. \
    A static ball counts as found after one hit, which rewards jitter, so see also the share of frames held. \
    The slides' code scored about 5×5 pixels and we score 6×6, so see also the distance.";

/// A value for each motion of the test ball.
pub type ByMotion = BTreeMap<&'static str, f64>;

/// The tracking table.
#[derive(Clone, Debug, Serialize)]
pub struct TrackingReproduction {
    /// The trained agents, then the baselines.
    pub rows: Vec<TrackingRow>,
    /// The number of seeds behind each mean.
    pub seeds: u64,
    /// The HTML report.
    pub report: PathBuf,
}

/// One way to choose gazes, tested on all three motions. Figures are means over seeds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TrackingRow {
    /// The method and the motion that it was trained on, or the baseline.
    pub name: String,
    /// Our scores.
    pub ours: ByMotion,
    /// The published ones.
    pub slides: Option<ByMotion>,
    /// Our scores with sampled gazes.
    pub(crate) sampled: Option<ByMotion>,
    /// The share of frames in which the ball is held.
    pub held: Option<ByMotion>,
    /// The distance from gaze to ball, in pixels.
    pub distance: Option<ByMotion>,
}

/// Trains the slides' methods as a sweep in `out`, and tests each agent on every motion.
pub fn run(
    seeds: u64,
    overrides: &[String],
    out: &Path,
    launcher: &Launcher,
) -> Result<TrackingReproduction> {
    let setting = |&(name, preset, changes, _): &Line| {
        Ok(Setting::new(name.to_owned(), Config::load(preset, overrides)?.with(changes)?))
    };
    let settings: Vec<Setting> = LINES.iter().map(setting).collect::<Result<_>>()?;
    train_all(&settings, &[], seeds, out, launcher)?;
    let setup = test_setup(launcher)?;

    tracing::info!("testing each agent on every motion");
    let mut rows = Vec::new();
    let mut baselines = Vec::new();
    for (setting, (name, _, _, slides)) in settings.iter().zip(LINES) {
        let mut tests = Vec::new();
        for (seed, motion) in (0..seeds).flat_map(|seed| MOTIONS.map(|motion| (seed, motion))) {
            let run = Run::open(&setting.trial(out, seed))?;
            tests.push((
                motion,
                run.evaluate(Weights::Last, &[format!("env.motion={motion}")], None, None, &setup)?,
            ));
        }
        let detail = |key: &str| means(&tests, |test| test.details.get(key).copied());
        rows.push(TrackingRow {
            name: name.to_owned(),
            ours: means(&tests, |test| Some(test.score)).unwrap_or_default(),
            slides: slides
                .map(|percents| MOTIONS.into_iter().zip(percents.map(|percent| percent / 100.0)).collect()),
            sampled: detail("sampled_score"),
            held: detail("tracking_rate"),
            distance: detail("mean_distance"),
        });
        // Every line meets the same test episodes, and so the same baselines.
        let baseline = |name: &str| TrackingRow {
            name: format!("{name} gaze"),
            ours: means(&tests, |test| test.baselines.get(name).copied()).unwrap_or_default(),
            ..TrackingRow::default()
        };
        baselines = ["fixed", "random", "reflex", "kalman"].map(baseline).into();
    }
    rows.append(&mut baselines);

    let reproduction = TrackingReproduction { rows, seeds, report: out.join("table.html") };
    Page::new("The tracking table")
        .text(CAUTIONS)
        .table(&reproduction.table())
        .write(&reproduction.report)?;
    files::write_json(&out.join("table.json"), &reproduction)?;
    Ok(reproduction)
}

fn means(tests: &[(&str, Evaluation)], value: impl Fn(&Evaluation) -> Option<f64>) -> Option<ByMotion> {
    let mean = |motion| {
        let values = tests.iter().filter(|(tested, _)| *tested == motion).map(|(_, test)| value(test));
        Some((motion, values.sum::<Option<f64>>()? * MOTIONS.len() as f64 / tests.len() as f64))
    };
    MOTIONS.into_iter().map(mean).collect()
}

impl TrackingReproduction {
    fn table(&self) -> Table {
        let three = |values: &Option<ByMotion>, scale: f64| {
            values
                .as_ref()
                .map(|values| MOTIONS.map(|motion| format!("{:.1}", scale * values[motion])).join(", "))
                .unwrap_or_default()
        };
        let mut table = Table::new(
            [&["trained"], &MOTIONS[..], &["static held", "sampled gaze", "distance, px"]].concat(),
        );
        for row in &self.rows {
            let published =
                |motion| row.slides.as_ref().map(|slides| format!(" ({:.2})", 100.0 * slides[motion]));
            let scores = MOTIONS.map(|motion| {
                format!("{:.2}{}", 100.0 * row.ours[motion], published(motion).unwrap_or_default())
            });
            let held =
                row.held.as_ref().map(|held| format!("{:.1}", 100.0 * held["static"])).unwrap_or_default();
            table.push([row.name.clone()].into_iter().chain(scores).chain([
                held,
                three(&row.sampled, 100.0),
                three(&row.distance, 1.0),
            ]));
        }
        table
    }
}

impl fmt::Display for TrackingReproduction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}\n{}", self.table(), CAUTIONS.replace(". ", ".\n"))
    }
}
