//! Each agent in each scene: what carries over from the one that it learnt on.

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

/// A scene's name, its preset and its overrides.
const SCENES: [(&str, &str, &[&str]); 8] = [
    ("sides", "track-motions", &["env.motion=sides"]),
    ("circle", "track-motions", &["env.motion=circle"]),
    ("parabola", "track-motions", &["env.motion=parabola"]),
    ("walk", "track-motions", &["env.motion=walk"]),
    ("mixture", "track-motions", &[]),
    ("noise", "track-noisy", &["env.noise=0.25"]),
    ("occluders", "track-occluded", &[]),
    ("clutter", "track-cluttered", &[]),
];
const METHODS: [(&str, &[&str]); 2] = [
    ("distance", &[]),
    ("reinforce", &["train.method=reinforce", "train.discount=0.5", "optimizer.lr=4e-3"]),
];
/// A move from the last gaze follows from the glimpse alone, and so is far easier to learn than the next gaze itself.
const AGENT: [&str; 2] = ["model.relative=true", "model.gaze_scale=0.3"];
const BASELINES: [&str; 2] = ["reflex", "kalman"];

const CAPTION: &str = "Figures are percentages of frames held, and means over seeds. \
    A row is an agent and the scene that it learnt on, and a column is the scene of the test. \
    The reflex and the Kalman filter are tuned for each column, on its validation episodes.";

/// The cross table.
#[derive(Clone, Debug, Serialize)]
pub struct ScenesReproduction {
    /// The trained agents, then the baselines.
    pub rows: Vec<ScenesRow>,
    /// The number of seeds behind each mean.
    pub seeds: u64,
    /// The HTML report.
    pub report: PathBuf,
}

/// One way to choose gazes, tested in every scene.
#[derive(Clone, Debug, Serialize)]
pub struct ScenesRow {
    /// The method and the scene that it was trained on, or the baseline.
    pub name: String,
    /// The share of frames held in each scene, as a mean over seeds.
    pub held: BTreeMap<&'static str, f64>,
}

/// Trains both methods on each scene as a sweep in `out`, and tests each agent in every scene.
pub fn run(seeds: u64, overrides: &[String], out: &Path, launcher: &Launcher) -> Result<ScenesReproduction> {
    let scene = |(_, preset, changes)| Config::load(preset, overrides)?.with(changes);
    let scenes: Vec<Config> = SCENES.into_iter().map(scene).collect::<Result<_>>()?;
    let mut settings = Vec::new();
    for (method, changes) in METHODS {
        for ((name, ..), scene) in SCENES.iter().zip(&scenes) {
            settings.push(Setting::new(format!("{method}-{name}"), scene.with(&AGENT)?.with(changes)?));
        }
    }
    train_all(&settings, &[], seeds, out, launcher)?;
    let setup = test_setup(launcher)?;

    tracing::info!("testing each agent in every scene");
    let names = settings.iter().map(Setting::name).chain(BASELINES);
    let mut rows: Vec<ScenesRow> =
        names.map(|name| ScenesRow { name: name.to_owned(), held: BTreeMap::new() }).collect();
    for (seed, (number, setting)) in
        (0..seeds).flat_map(|seed| settings.iter().enumerate().map(move |row| (seed, row)))
    {
        let run = Run::open(&setting.trial(out, seed))?;
        for ((column, ..), scene) in SCENES.into_iter().zip(&scenes) {
            let changes =
                run.config().differences(scene).into_iter().filter(|change| change.key.starts_with("env."));
            let changes: Vec<String> =
                changes.map(|change| format!("{}={}", change.key, change.theirs)).collect();
            let test = run.evaluate(Weights::Last, &changes, None, None, &setup)?;
            let mut add =
                |row: usize, score: f64| *rows[row].held.entry(column).or_default() += score / seeds as f64;
            add(number, test.score);
            // Every agent meets the same test episodes, and so the same baselines.
            for (place, name) in BASELINES.iter().enumerate().filter(|_| number == 0) {
                add(settings.len() + place, test.baselines.get(*name).copied().unwrap_or(f64::NAN));
            }
        }
    }
    let reproduction = ScenesReproduction { rows, seeds, report: out.join("table.html") };
    Page::new("Scene against scene")
        .text(CAPTION)
        .table(&reproduction.table())
        .write(&reproduction.report)?;
    files::write_json(&out.join("table.json"), &reproduction)?;
    Ok(reproduction)
}

impl ScenesReproduction {
    fn table(&self) -> Table {
        let columns = SCENES.map(|(name, ..)| name);
        let mut table = Table::new([&["trained"], &columns[..]].concat());
        for row in &self.rows {
            table.push(
                [row.name.clone()]
                    .into_iter()
                    .chain(columns.map(|name| format!("{:.1}", 100.0 * row.held[name]))),
            );
        }
        table
    }
}

impl fmt::Display for ScenesReproduction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}\n{}", self.table(), CAPTION.replace(". ", ".\n"))
    }
}
