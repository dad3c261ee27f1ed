//! What a tracker's weights are worth for finding its object in still pictures.

use std::path::Path;

use anyhow::Result;
use foveate_env::rng::Purpose;
use serde::Serialize;

use super::train_all;
use crate::config::Config;
use crate::files;
use crate::inference::Tracker;
use crate::report::{Table, percent};
use crate::run::Weights;
use crate::studies::sweep::{Launcher, Setting};
use crate::tasks::tracking::loader::ClipLoader;

/// The small budget is this many times less than the preset's.
const SAVING: u64 = 16;

/// One way to come by a detector. Figures are means over seeds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DetectionRow {
    /// `frozen`, `fine-tuned` or `scratch`.
    pub name: &'static str,
    /// The still pictures that it learnt from.
    pub pictures: u64,
    /// The share of test pictures in which its box overlaps the object's by half.
    pub found: f64,
    /// The share in which it also names the object.
    pub named: f64,
    /// The mean intersection over union.
    pub mean_overlap: f64,
}

/// Trains one tracker in `out`, then detectors from its weights and from none, and tests each as `detect` runs it.
pub fn run(seeds: u64, overrides: &[String], out: &Path, launcher: &Launcher) -> Result<Vec<DetectionRow>> {
    let tracker = Setting::new("tracker".to_owned(), Config::load("track-digit", overrides)?);
    let (still, source) = (Config::load("detect-digit", overrides)?, tracker.trial(out, 0));
    train_all(&[tracker], 1, out, launcher)?;
    let (mut lines, mut settings) = (vec![("frozen", 0, vec![source.clone()])], Vec::new());
    for pictures in [still.0.train.episodes.div_ceil(SAVING), still.0.train.episodes] {
        for (name, init) in [("fine-tuned", source.as_path()), ("scratch", Path::new(""))] {
            let changes = [format!("train.episodes={pictures}"), format!("train.init={}", init.display())];
            let setting = Setting::new(format!("{name}-{pictures}"), still.with(&changes)?);
            lines.push((name, pictures, (0..seeds).map(|seed| setting.trial(out, seed)).collect()));
            settings.push(setting);
        }
    }
    let setup = train_all(&settings, seeds, out, launcher)?;

    let (loader, count) =
        (ClipLoader::new(&still.with(&["env.max_steps=1"])?.0, &setup)?, still.0.eval.episodes);
    let mut rows = Vec::new();
    for (name, pictures, runs) in lines {
        let (mut row, share) =
            (DetectionRow { name, pictures, ..DetectionRow::default() }, 1.0 / (count * runs.len()) as f64);
        for run in runs {
            let detector = Tracker::open(&run, Weights::Last, &[], &setup)?;
            for batch in loader.batches(0, Purpose::Test, count) {
                for take in batch?.episodes.iter().map(|episode| &episode.take) {
                    let Some(best) = detector.find(loader.frame(take, 0)).into_iter().next() else {
                        continue;
                    };
                    let overlap = best.pose.overlap(take.paths[0][0]);
                    row.mean_overlap += share * overlap;
                    row.found += share * f64::from(overlap >= 0.5);
                    row.named += share * f64::from(overlap >= 0.5 && best.class == Some(take.classes[0]));
                }
            }
        }
        rows.push(row);
    }
    files::write_json(&out.join("table.json"), &rows)?;
    Ok(rows)
}

/// The rows, for people.
pub fn table(rows: &[DetectionRow]) -> Table {
    let mut table = Table::new(["detector", "still pictures", "found", "found and named", "mean overlap"]);
    for row in rows {
        table.push([
            row.name.to_owned(),
            row.pictures.to_string(),
            percent(row.found),
            percent(row.named),
            percent(row.mean_overlap),
        ]);
    }
    table
}
