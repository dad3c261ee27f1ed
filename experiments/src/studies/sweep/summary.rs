//! Gathers a sweep's trials into statistics and a report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::comparison::{self, ComparisonRow};
use super::results::{Results, SweepRow};
use super::setting::{Setting, file_name};
use super::{plots, tables};
use crate::files;
use crate::report::{Chart, Page, Table};
use crate::train::Metric;

/// The results of a sweep.
#[derive(Clone, Debug, Serialize)]
pub struct Sweep {
    /// A row for each setting.
    pub rows: Vec<SweepRow>,
    /// Each setting against the first.
    pub comparison: Vec<ComparisonRow>,
    /// The HTML report.
    pub report: PathBuf,
}

impl Sweep {
    pub(super) fn gather(
        settings: &[Setting],
        seeds: u64,
        warnings: &BTreeSet<String>,
        out: &Path,
    ) -> Result<Self> {
        let all: Vec<_> =
            settings.iter().map(|setting| Results::read(setting, seeds, out)).collect::<Result<_>>()?;
        let sweep = Self {
            rows: all.iter().map(|results| results.row.clone()).collect(),
            comparison: all.iter().map(|results| ComparisonRow::new(results, &all[0])).collect(),
            report: out.join("report.html"),
        };
        let mut page = Page::new("A foveate sweep");
        page.text(
            "Each score and curve is the interquartile mean over seeds, with its 95% confidence interval. \
             Scores without a spread, as from one seed, give no interval. \
             A difference is the mean over seeds of a setting's test score less the first's.",
        );
        for warning in warnings {
            page.text(warning);
        }
        page.table(&sweep.table()).table(&sweep.comparison_table());
        if let Some(failure) = sweep.failure() {
            page.code(&failure);
        }
        if !all.is_empty() {
            sweep.write_figures(&all, &mut page, out)?;
        }
        page.write_with_plots(&sweep.report)?;
        files::write_json(&out.join("sweep.json"), &sweep)?;
        Ok(sweep)
    }

    /// The charts of `page`, and the files for a paper.
    fn write_figures(&self, all: &[Results], page: &mut Page, out: &Path) -> Result<()> {
        let first = all[0].setting;
        let keys = Vec::from_iter(first.point.iter().map(|(key, _)| key.as_str()));
        let metric =
            Metric::named(self.rows.iter().find_map(|row| row.metric.as_deref()).unwrap_or_default());
        for key in &keys {
            for (chart, number) in plots::against(key, all, metric).iter().zip(1..) {
                let suffix = if number > 1 { format!("-{number}") } else { String::new() };
                files::write(&out.join(file_name(&format!("{key}{suffix}")) + ".svg"), chart.svg()?)?;
                page.chart(chart)?;
            }
        }
        // More curves than colours could not be told apart.
        for some in all.chunks(Chart::MAX_SERIES) {
            let curves = some.iter().map(|results| results.curve.clone()).collect();
            page.chart(&Chart::new(
                "Validation",
                [first.config.trainer().unit.name(), &metric.axis_label()],
                curves,
            ))?;
        }
        tables::write(all, &self.comparison, &keys, out)
    }

    /// The rows, for people.
    pub fn table(&self) -> Table {
        let mut table = Table::new([
            "setting",
            "seeds",
            "metric",
            "validation: IQM (95% interval)",
            "test: IQM (95% interval)",
        ]);
        for row in &self.rows {
            let seeds = format!("{} of {}", row.seeds.len(), row.seeds.len() + row.failed.len());
            let metric = row.metric();
            let label = if row.metric.is_some() { metric.label() } else { "-".to_owned() };
            let [validation, test] =
                [row.validation, row.summary].map(|summary| metric.format_interval(summary));
            table.push([row.setting.clone(), seeds, label, validation, test]);
        }
        table
    }

    /// The comparison, for people.
    pub fn comparison_table(&self) -> Table {
        comparison::table(&self.comparison, self.rows.iter().map(SweepRow::metric))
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
