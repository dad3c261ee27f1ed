//! What a tracker's weights are worth for finding its object in still pictures.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::DataRecord;
use foveate_env::rng::Purpose;
use serde::Serialize;

use super::trials::{test_setup, train_all};
use crate::config::Config;
use crate::files;
use crate::inference::Tracker;
use crate::report::{Table, percent};
use crate::run::Weights;
use crate::studies::sweep::{Launcher, Setting};
use crate::tasks::scenes::{ClipLoader, TrackConfig};

/// The small budget is this many times less than the preset's.
const SMALL_BUDGET_DIVISOR: u64 = 16;

/// One way to come by a detector. Figures are means over seeds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DetectionRow {
    /// `frozen`, `fine-tuned` or `scratch`.
    pub name: &'static str,
    /// The still pictures that it learnt from.
    pub pictures: u64,
    /// The share of test pictures in which its box overlaps the object's by half.
    pub found: f64,
    /// The share in which it also names the object.
    pub(crate) named: f64,
    /// The mean intersection over union.
    pub mean_overlap: f64,
}

/// Trains one tracker in `out`, then detectors from its weights and from none, and tests each as `detect` runs it.
pub fn run(seeds: u64, overrides: &[String], out: &Path, launcher: &Launcher) -> Result<Vec<DetectionRow>> {
    let tracker = Setting::new("tracker".to_owned(), Config::load("track-digit", overrides)?);
    let still = Config::load("detect-digit", overrides)?;
    let source = tracker.trial(out, 0);
    let mut lines = vec![("frozen", 0, vec![source.clone()])];
    let mut settings = Vec::new();
    let budget = still.trainer().budget;
    for pictures in [budget.div_ceil(SMALL_BUDGET_DIVISOR), budget] {
        for (name, init) in [("fine-tuned", source.as_path()), ("scratch", Path::new(""))] {
            let changes = [format!("train.episodes={pictures}"), format!("train.init={}", init.display())];
            let setting = Setting::new(format!("{name}-{pictures}"), still.with(&changes)?);
            lines.push((name, pictures, (0..seeds).map(|seed| setting.trial(out, seed)).collect()));
            settings.push(setting);
        }
    }
    let names = Vec::from_iter(settings.iter().chain([&tracker]).map(|setting| setting.name().to_owned()));
    train_all(&[tracker], &names, 1, out, launcher)?;
    train_all(&settings, &names, seeds, out, launcher)?;
    let setup = test_setup(launcher)?;

    let single_frames =
        still.with(&["env.max_steps=1"])?.task::<TrackConfig>().expect("overrides keep the task").clone();
    let count = single_frames.trainer.eval.test_episodes;
    let loader = ClipLoader::new(single_frames, &setup, &mut DataRecord::default())?;
    let mut rows = Vec::new();
    for (name, pictures, runs) in lines {
        let mut row = DetectionRow { name, pictures, ..DetectionRow::default() };
        let weight = 1.0 / (count * runs.len()) as f64;
        for run in runs {
            let detector = Tracker::open(&run, Weights::Last, &[], &setup)?;
            for batch in loader.batches(0, Purpose::Test, count) {
                for clip in batch?.episodes.iter().map(|episode| &episode.clip) {
                    let Some(best) = detector.candidates(loader.frame(clip, 0))?.into_iter().next() else {
                        continue;
                    };
                    let iou = best.bbox.iou(clip.paths[0][0]);
                    row.mean_overlap += weight * iou;
                    row.found += weight * f64::from(iou >= 0.5);
                    row.named += weight * f64::from(iou >= 0.5 && best.class == Some(clip.classes[0]));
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
