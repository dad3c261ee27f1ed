//! Gathers a sweep's trials into statistics and a report.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::metrics::Summary;
use serde::Serialize;

use super::launcher::LOG;
use super::setting::Setting;
use crate::files;
use crate::report::{Chart, Page, Series, Table};
use crate::run::Run;
use crate::train::Metric;

/// The results of a sweep.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// A row for each setting.
    pub rows: Vec<SweepRow>,
    /// The HTML report.
    pub report: PathBuf,
}

/// One setting over its seeds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SweepRow {
    /// Its point of the grid, such as `optimizer.lr=0.001,train.batch=8`.
    pub setting: String,
    /// What the scores measure.
    pub metric: Option<String>,
    /// The seeds that finished.
    pub seeds: Vec<u64>,
    /// Their test scores.
    pub scores: Vec<f64>,
    /// Statistics of the scores, if there are any.
    #[serde(flatten)]
    pub summary: Option<Summary>,
    /// Statistics of the last validation scores. Choose settings by these.
    pub validation: Option<Summary>,
    /// The trials that did not finish.
    pub failed: Vec<Failure>,
}

/// A trial without a result.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// Its run folder.
    pub run: PathBuf,
    /// The last line of its log.
    pub cause: String,
}

impl Sweep {
    pub(super) fn gather(
        settings: &[Setting],
        seeds: u64,
        warnings: &BTreeSet<String>,
        out: &Path,
    ) -> Result<Self> {
        let (rows, curves) =
            settings.iter().map(|setting| gather(setting, seeds, out)).collect::<Result<(_, Vec<_>)>>()?;
        let sweep = Self { rows, report: out.join("report.html") };
        let mut page = Page::new("A foveate sweep");
        page.text(
            "Each figure and curve is the interquartile mean over seeds, with its 95% confidence interval. \
             Scores without a spread, as from one seed, give no interval.",
        );
        for warning in warnings {
            page.text(warning);
        }
        page.table(&sweep.table());
        if let Some(failure) = sweep.failure() {
            page.code(&failure);
        }
        let label =
            Metric::named(sweep.rows.iter().find_map(|row| row.metric.as_deref()).unwrap_or_default())
                .axis_label();
        // More curves than colours could not be told apart.
        for curves in curves.chunks(Chart::MAX_SERIES) {
            page.chart(&Chart::new(
                "Validation",
                [settings[0].config.resolve().runner.unit, &label],
                curves.to_vec(),
            ))?;
        }
        page.write(&sweep.report)?;
        files::write_json(&out.join("sweep.json"), &sweep)?;
        Ok(sweep)
    }

    /// The rows, for people.
    pub fn table(&self) -> Table {
        let show = |metric: Metric, summary: Option<Summary>| {
            let Some(Summary { iqm, low, high, .. }) = summary else { return "-".to_owned() };
            if low.is_nan() {
                return format!("{} (no interval)", metric.format(iqm));
            }
            format!("{} ({} to {})", metric.format(iqm), metric.format(low), metric.format(high))
        };
        let mut table = Table::new([
            "setting",
            "seeds",
            "metric",
            "validation: IQM (95% interval)",
            "test: IQM (95% interval)",
        ]);
        for row in &self.rows {
            let seeds = format!("{} of {}", row.seeds.len(), row.seeds.len() + row.failed.len());
            let metric = Metric::named(row.metric.as_deref().unwrap_or_default());
            let label = if row.metric.is_some() { metric.label() } else { "-".to_owned() };
            table.push([
                row.setting.clone(),
                seeds,
                label,
                show(metric, row.validation),
                show(metric, row.summary),
            ]);
        }
        table
    }

    /// Which trials failed and why, if any did.
    pub fn failure(&self) -> Option<String> {
        let failed = self.rows.iter().flat_map(|row| &row.failed);
        let lines: String =
            failed.map(|failure| format!("\n  {}: {}", failure.run.display(), failure.cause)).collect();
        (!lines.is_empty())
            .then(|| format!("these trials did not finish, and the same command tries them again:{lines}"))
    }
}

fn gather(setting: &Setting, seeds: u64, out: &Path) -> Result<(SweepRow, Series)> {
    let mut row = SweepRow { setting: setting.name.clone(), ..SweepRow::default() };
    let mut validations: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
    for seed in 0..seeds {
        let run = Run::open(&setting.trial(out, seed))?;
        let Some(result) = run.outcome()? else {
            let log = std::fs::read_to_string(run.path().join(LOG)).unwrap_or_default();
            let cause = log.lines().last().unwrap_or("it did not start").trim().to_owned();
            row.failed.push(Failure { run: run.path().to_owned(), cause });
            continue;
        };
        row.seeds.push(seed);
        row.scores.push(result.eval.score);
        row.metric = Some(result.eval.metric);
        for (seen, score) in run.metrics()?.iter().filter_map(|row| Some((row.seen(), row.validation?))) {
            validations.entry(seen).or_default().push(score);
        }
    }
    let metric = Metric::named(row.metric.as_deref().unwrap_or_default());
    let summarise = |scores: &[f64]| Summary::of(scores).map(|summary| metric.bounded(summary));
    row.summary = summarise(&row.scores);
    let curve: Vec<(f64, Summary)> =
        validations.iter().filter_map(|(&x, scores)| Some((x as f64, summarise(scores)?))).collect();
    row.validation = curve.last().map(|&(_, summary)| summary);
    let line = |value: fn(&Summary) -> f64| {
        curve.iter().map(move |(x, summary)| (*x, metric.on_axis(value(summary))))
    };
    let outline = line(|summary| summary.low).chain(line(|summary| summary.high).rev());
    let band = outline.filter(|(_, y)| y.is_finite()).collect();
    Ok((row, Series { band, ..Series::new(&setting.name, line(|summary| summary.iqm)) }))
}
