//! A sweep as CSV and LaTeX.

use std::path::Path;

use anyhow::Result;
use foveate_env::metrics::Summary;

use super::comparison::{ComparisonRow, HEADER};
use super::results::Results;
use crate::files;
use crate::report::{Table, spreadsheet_text};

pub(super) fn write(all: &[Results], comparison: &[ComparisonRow], keys: &[&str], out: &Path) -> Result<()> {
    files::write(&out.join("trials.csv"), trials(all, keys).to_csv()?)?;
    files::write(&out.join("summary.csv"), summary(all, comparison, keys).to_csv()?)?;
    files::write(&out.join("summary.tex"), for_print(all, comparison, keys).to_latex())
}

/// A table whose first columns are those of [`labels`].
fn labelled_table(keys: &[&str], columns: &str) -> Table {
    Table::new(["setting"].iter().chain(keys).chain(&["metric"]).copied().chain(columns.split(',')))
}

fn labels(Results { setting, row, .. }: &Results, keys: &[&str]) -> Vec<String> {
    let values = keys.iter().map(|key| setting.value(key));
    let labels =
        [setting.name.as_str()].into_iter().chain(values).chain([row.metric.as_deref().unwrap_or_default()]);
    labels.map(spreadsheet_text).collect()
}

/// What is unknown stays empty.
fn cell(number: Option<f64>) -> String {
    number.filter(|number| !number.is_nan()).map(|number| number.to_string()).unwrap_or_default()
}

fn count(count: Option<usize>) -> String {
    count.map(|count| count.to_string()).unwrap_or_default()
}

fn interval(summary: Option<Summary>) -> [String; 3] {
    summary.map_or([None; 3], |Summary { iqm, low, high, .. }| [iqm, low, high].map(Some)).map(cell)
}

fn trials(all: &[Results], keys: &[&str]) -> Table {
    let mut table =
        labelled_table(keys, "seed,validation,test,parameters,multiply_adds,updates,seconds,run,failure");
    for results in all {
        for (seed, trial) in results.trials.iter().enumerate() {
            let result = trial.outcome.as_ref().ok();
            let cells = [
                seed.to_string(),
                cell(trial.validation),
                cell(result.map(|result| result.eval.score)),
                count(result.and_then(|result| result.eval.parameters)),
                count(result.and_then(|result| result.eval.multiply_adds)),
                count(result.map(|result| result.updates as usize)),
                cell(result.map(|result| result.seconds)),
                spreadsheet_text(&trial.run.display().to_string()),
                trial.outcome.as_ref().err().map(|cause| spreadsheet_text(cause)).unwrap_or_default(),
            ];
            table.push(labels(results, keys).into_iter().chain(cells));
        }
    }
    table
}

fn summary(all: &[Results], comparison: &[ComparisonRow], keys: &[&str]) -> Table {
    let columns = "seeds,validation,validation_low,validation_high,test,test_low,test_high,\
        difference,difference_low,difference_high,pairs,parameters,multiply_adds,seconds";
    let mut table = labelled_table(keys, columns);
    for (results @ Results { row, .. }, compared) in all.iter().zip(comparison) {
        let mut cells = labels(results, keys);
        cells.push(row.seeds.len().to_string());
        cells.extend([row.validation, row.summary, compared.difference].into_iter().flat_map(interval));
        cells.extend([Some(compared.pairs), compared.parameters, compared.multiply_adds].map(count));
        cells.push(cell(compared.seconds));
        table.push(cells);
    }
    table
}

fn for_print(all: &[Results], comparison: &[ComparisonRow], keys: &[&str]) -> Table {
    let label =
        all.iter().find(|results| results.row.metric.is_some()).unwrap_or(&all[0]).row.metric().label();
    let score = format!("{label} (95% interval)");
    let names = if keys.is_empty() { &["setting"] } else { keys };
    let mut table = Table::new([names, &["seeds", &score], &HEADER].concat());
    for (Results { setting, row, .. }, compared) in all.iter().zip(comparison) {
        let name =
            |key: &&str| if keys.is_empty() { setting.name.clone() } else { setting.value(key).to_owned() };
        let scores = [row.seeds.len().to_string(), row.metric().format_interval(row.summary)];
        table.push(names.iter().map(name).chain(scores).chain(compared.cells(row.metric())));
    }
    table
}
