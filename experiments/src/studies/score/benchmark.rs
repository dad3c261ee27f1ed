//! Scores a tracker on a whole benchmark, and draws its success and precision plots.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::metrics::files::{self, SequenceFiles};
use foveate_env::metrics::sot::SotMetrics;
use serde::Serialize;

use crate::error::{bad_input, require};
use crate::outputs::Inputs;
use crate::report::{Chart, Page, Series, Table};

/// The most names that an error lists.
const MAX_NAMES: usize = 10;

/// A tracker's scores on a folder of sequences. Each sequence counts alike, as in OTB.
#[derive(Clone, Debug, Serialize)]
pub struct BenchmarkScores {
    /// One for each sequence that has a result.
    pub rows: Vec<SequenceScores>,
    /// The mean of their success AUCs.
    pub auc: f64,
    /// The mean of their precisions.
    pub precision: f64,
    /// The sequences without a result, which the means leave out.
    pub missing: Vec<String>,
    /// The HTML report, with both plots.
    pub report: PathBuf,
}

/// The scores of one sequence.
#[derive(Clone, Debug, Serialize)]
pub struct SequenceScores {
    /// Its name.
    pub sequence: String,
    /// Its scores.
    #[serde(flatten)]
    pub metrics: SotMetrics,
}

/// Scores each `results/NAME.txt` against the truth in `sequences/NAME`, and writes `report.html` into `out`.
pub fn benchmark(results: &Path, sequences: &Path, out: &Path) -> Result<BenchmarkScores> {
    let report = Inputs::default().report_in(out)?;
    let [mut success, mut precision] = [Vec::new(), Vec::new()];
    let mut rows = Vec::new();
    let mut missing = Vec::new();
    for SequenceFiles { name, result, truth, .. } in files::pair_sequences(results, sequences)? {
        let Some(result) = result else {
            missing.push(name);
            continue;
        };
        let (metrics, curves) = files::score_with_curves(&result, &truth)?;
        rows.push(SequenceScores { sequence: name, metrics });
        success.push(curves.success);
        precision.push(curves.precision);
    }
    require!(
        !rows.is_empty(),
        "{} has no result for any sequence, such as {}.txt",
        results.display(),
        missing[0]
    );

    let mean = |score: fn(&SotMetrics) -> f64| {
        rows.iter().map(|row| score(&row.metrics)).sum::<f64>() / rows.len() as f64
    };
    let scores = BenchmarkScores {
        auc: mean(|row| row.auc),
        precision: mean(|row| row.precision),
        rows,
        missing,
        report,
    };
    let plot = |title, axis, curves: &[Vec<(f64, f64)>], label: String| {
        let share = |at: usize| curves.iter().map(|curve| curve[at].1).sum::<f64>() / curves.len() as f64;
        let series = Series::new(label, curves[0].iter().enumerate().map(|(at, point)| (point.0, share(at))));
        let window = Some([0.0..curves[0][curves[0].len() - 1].0, 0.0..1.0]);
        Chart { window, ..Chart::new(title, [axis, "share of frames"], vec![series]) }
    };
    let mut page = Page::new(&format!("{} on {}", results.display(), sequences.display()));
    if let Some(error) = scores.error() {
        page.text(&format!("{error}."));
    }
    page.chart(&plot("Success", "overlap threshold", &success, format!("AUC {:.3}", scores.auc)))?
        .chart(&plot(
            "Precision",
            "centre error, in pixels",
            &precision,
            format!("{:.3} at 20", scores.precision),
        ))?
        .table(&scores.table())
        .write_with_plots(&scores.report)?;
    Ok(scores)
}

impl BenchmarkScores {
    /// The rows and their means, for people.
    pub fn table(&self) -> Table {
        let mut table = Table::new(["sequence", "frames", "AUC", "precision"]);
        let mut push = |name: &str, frames: usize, auc: f64, precision: f64| {
            table.push([name.to_owned(), frames.to_string(), format!("{auc:.3}"), format!("{precision:.3}")]);
        };
        for SequenceScores { sequence, metrics } in &self.rows {
            push(sequence, metrics.frames, metrics.auc, metrics.precision);
        }
        push("mean", self.rows.iter().map(|row| row.metrics.frames).sum(), self.auc, self.precision);
        table
    }

    /// Why the means are not those of the whole benchmark, if they are not.
    pub fn error(&self) -> Option<anyhow::Error> {
        let count = self.missing.len();
        let names =
            self.missing[..count.min(MAX_NAMES)].join(", ") + if count > MAX_NAMES { ", …" } else { "" };
        (count > 0).then(|| {
            bad_input!("The means leave out {count} of the sequences, which have no result: {names}")
        })
    }
}
