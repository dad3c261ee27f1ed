//! The rows of a race.

use serde::Serialize;

use crate::report::Table;
use crate::train::Metric;

/// One rule at its best rate. Its figures are missing if it diverged at every rate.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Entry {
    /// The surface, or the round on a model.
    pub problem: String,
    /// The rule's name.
    pub rule: String,
    /// The best learning rate.
    pub lr: Option<f64>,
    /// The surface's last value, or the mean loss over the last tenth of the updates.
    pub loss: Option<f64>,
    /// A model's validation score.
    pub score: Option<f64>,
    /// What that score measures.
    pub metric: Option<&'static str>,
    /// The norm of all a model's weights.
    pub(crate) weight_norm: Option<f64>,
}

pub(super) fn table(rows: &[Entry]) -> Table {
    let columns = if rows.iter().any(|row| row.score.is_some()) { 6 } else { 4 };
    let mut table = Table::new(
        &["problem", "rule", "best rate", "final loss", "validation score", "norm of the weights"][..columns],
    );
    for row in rows {
        let cells = [
            Some(row.problem.clone()),
            Some(row.rule.clone()),
            row.lr.map(|lr| lr.to_string()),
            row.loss.map(|loss| format!("{loss:.3e}")),
            row.metric.zip(row.score).map(|(metric, value)| Metric::named(metric).format(value)),
            row.weight_norm.map(|norm| format!("{norm:.1}")),
        ];
        table.push(cells.into_iter().take(columns).map(|cell| cell.unwrap_or_else(|| "diverged".to_owned())));
    }
    table
}
