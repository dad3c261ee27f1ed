//! What the trials of one setting have left in their folders, and its statistics.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::metrics::Summary;
use serde::Serialize;

use super::launcher::LOG;
use super::setting::Setting;
use crate::report::Series;
use crate::run::{Run, RunResult};
use crate::train::Metric;

/// One setting over its seeds.
#[derive(Clone, Debug, Default, Serialize)]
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
pub struct Failure {
    /// Its run folder.
    pub run: PathBuf,
    /// The last line of its log.
    pub cause: String,
}

pub(super) struct Results<'a> {
    pub(super) setting: &'a Setting,
    pub(super) row: SweepRow,
    /// One for each seed, from 0.
    pub(super) trials: Vec<TrialResult>,
    /// The validation score against the episodes or steps seen.
    pub(super) curve: Series,
}

pub(super) struct TrialResult {
    pub(super) run: PathBuf,
    /// Or else the last line of its log.
    pub(super) outcome: Result<RunResult, String>,
    /// The last one.
    pub(super) validation: Option<f64>,
}

impl<'a> Results<'a> {
    pub(super) fn read(setting: &'a Setting, seeds: u64, out: &Path) -> Result<Self> {
        let mut row = SweepRow { setting: setting.name.clone(), ..SweepRow::default() };
        let mut trials = Vec::new();
        let mut validations: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for seed in 0..seeds {
            let run = Run::open(&setting.trial(out, seed))?;
            let outcome = run.outcome()?.ok_or_else(|| last_words(&run));
            let mut validation = None;
            match &outcome {
                Err(cause) => row.failed.push(Failure { run: run.path().to_owned(), cause: cause.clone() }),
                Ok(result) => {
                    row.seeds.push(seed);
                    row.scores.push(result.eval.score);
                    row.metric = Some(result.eval.metric.clone());
                    for (seen, score) in
                        run.metrics()?.iter().filter_map(|row| Some((row.seen(), row.validation?)))
                    {
                        validations.entry(seen).or_default().push(score);
                        validation = Some(score);
                    }
                }
            }
            trials.push(TrialResult { run: run.path().to_owned(), outcome, validation });
        }
        let metric = row.metric();
        let summarise = |scores: &[f64]| Summary::of(scores).map(|summary| metric.bounded(summary));
        row.summary = summarise(&row.scores);
        row.validation = summarise(&Vec::from_iter(trials.iter().filter_map(|trial| trial.validation)));
        let point = |(&seen, scores): (&u64, &Vec<f64>)| {
            Some((seen as f64, metric.interval_on_axis(summarise(scores)?)))
        };
        let curve =
            Series::with_intervals(&setting.name, &Vec::from_iter(validations.iter().filter_map(point)));
        Ok(Self { setting, row, trials, curve })
    }

    pub(super) fn finished(&self) -> impl Iterator<Item = &RunResult> {
        self.trials.iter().flat_map(|trial| &trial.outcome)
    }
}

impl SweepRow {
    pub(super) fn metric(&self) -> Metric {
        Metric::named(self.metric.as_deref().unwrap_or_default())
    }
}

fn last_words(run: &Run) -> String {
    let log = std::fs::read_to_string(run.path().join(LOG)).unwrap_or_default();
    log.lines().last().unwrap_or("it did not start").trim().to_owned()
}
