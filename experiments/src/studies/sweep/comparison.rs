//! Each setting against the first, seed by seed, and what it costs.

use foveate_env::metrics::Summary;
use serde::Serialize;

use super::results::Results;
use crate::report::Table;
use crate::train::Metric;

pub(super) const HEADER: [&str; 4] = ["difference (95% interval)", "parameters", "multiply-adds", "seconds"];

/// How a setting compares with the first of its sweep.
#[derive(Clone, Debug, Serialize)]
pub struct ComparisonRow {
    /// Its point of the grid.
    pub setting: String,
    /// The seeds that both finished.
    pub pairs: usize,
    /// Of its test score less the first's with the same seed: the mean, and Student's interval. The first has none.
    pub difference: Option<Summary>,
    /// As in [`Evaluation`](crate::Evaluation).
    pub parameters: Option<usize>,
    /// The multiply-adds, as in [`Evaluation`](crate::Evaluation).
    pub multiply_adds: Option<usize>,
    /// The mean time of a trial's training and validation.
    pub seconds: Option<f64>,
}

impl ComparisonRow {
    pub(super) fn new(results: &Results, first: &Results) -> Self {
        let compares = results.setting.name != first.setting.name && results.row.metric == first.row.metric;
        let pairs = results.trials.iter().zip(&first.trials).filter(|_| compares);
        let differences = Vec::from_iter(pairs.filter_map(|(ours, theirs)| {
            Some(ours.outcome.as_ref().ok()?.eval.score - theirs.outcome.as_ref().ok()?.eval.score)
        }));
        let seconds = Vec::from_iter(results.finished().map(|result| result.seconds));
        Self {
            setting: results.setting.name.clone(),
            pairs: differences.len(),
            difference: Summary::untrimmed(&differences),
            parameters: results.finished().find_map(|result| result.eval.parameters),
            multiply_adds: results.finished().find_map(|result| result.eval.multiply_adds),
            seconds: Summary::of(&seconds).map(|summary| summary.mean),
        }
    }

    /// Under [`HEADER`].
    pub(super) fn cells(&self, metric: Metric) -> [String; 4] {
        let cells = [
            Some(metric.format_interval(self.difference)),
            self.parameters.map(with_prefix),
            self.multiply_adds.map(with_prefix),
            self.seconds.map(|seconds| format!("{seconds:.1}")),
        ];
        cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned()))
    }
}

pub(super) fn table(rows: &[ComparisonRow], metrics: impl Iterator<Item = Metric>) -> Table {
    let mut table = Table::new(["against the first setting"].into_iter().chain(HEADER));
    for (row, metric) in rows.iter().zip(metrics) {
        table.push([row.setting.clone()].into_iter().chain(row.cells(metric)));
    }
    table
}

/// As in `603.6 k`.
fn with_prefix(count: usize) -> String {
    let prefix = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|&(unit, _)| count as f64 >= unit);
    prefix.map_or(count.to_string(), |(unit, prefix)| format!("{:.1} {prefix}", count as f64 / unit))
}
