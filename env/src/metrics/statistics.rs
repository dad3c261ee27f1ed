//! The interquartile mean over seeds, with a bootstrap confidence interval (Agarwal et al. 2021).

use rand::RngExt;
use serde::Serialize;

use crate::rng::{KeyedRng, Purpose, keyed_rng};

const NUM_RESAMPLES: usize = 2000;
/// The resamples in each 2.5% tail of a 95% interval.
const TAIL: usize = NUM_RESAMPLES / 40;

/// Aggregate statistics of the scores of several runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The arithmetic mean.
    pub mean: f64,
    /// The interquartile mean: the mean without the lowest and the highest `⌊n/4⌋` values.
    pub iqm: f64,
    /// The lower end of the 95% percentile-bootstrap confidence interval of `iqm`.
    pub low: f64,
    /// The upper end of that interval.
    pub high: f64,
}

impl Summary {
    /// Summarises `values`, if there are any. The bootstrap has a fixed seed, so the result is reproducible.
    pub fn of(values: &[f64]) -> Option<Self> {
        if values.is_empty() {
            return None;
        }
        let mut rng = keyed_rng(0, Purpose::Bootstrap, 0);
        let mut estimates: Vec<f64> =
            (0..NUM_RESAMPLES).map(|_| interquartile_mean(resample(values, &mut rng))).collect();
        estimates.sort_by(f64::total_cmp);
        Some(Self {
            mean: mean(values),
            iqm: interquartile_mean(values.to_vec()),
            low: estimates[TAIL],
            high: estimates[NUM_RESAMPLES - 1 - TAIL],
        })
    }
}

/// As many values again, drawn with replacement.
fn resample(values: &[f64], rng: &mut KeyedRng) -> Vec<f64> {
    (0..values.len()).map(|_| values[rng.random_range(0..values.len())]).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn interquartile_mean(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let quarter = values.len() / 4;
    mean(&values[quarter..values.len() - quarter])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outliers_move_the_mean_but_not_the_interquartile_mean() {
        let summary = Summary::of(&[4.0, -90.0, 3.0, 2.0, 5.0, 1.0, 6.0, 869.0]).unwrap();
        assert_eq!(summary.iqm, 3.5);
        assert_eq!(summary.mean, 100.0);
        assert_eq!(Summary::of(&[]), None);
    }

    #[test]
    fn the_interval_covers_the_true_value_about_95_times_in_100() {
        let covers = |&trial: &u64| {
            let mut rng = keyed_rng(trial, Purpose::Test, 0);
            let values: Vec<f64> = (0..30).map(|_| rng.random()).collect();
            let summary = Summary::of(&values).unwrap();
            (summary.low..summary.high).contains(&0.5)
        };
        let covered = (0..200).filter(covers).count();
        assert!((180..=197).contains(&covered), "{covered} of 200");
    }
}
