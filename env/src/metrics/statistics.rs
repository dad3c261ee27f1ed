//! The interquartile mean over seeds (Agarwal et al. 2021), with a confidence interval.

use serde::Serialize;

/// Student's t at 97.5%, for 1 to 8 degrees of freedom.
const T_QUANTILES: [f64; 8] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306];
/// The 97.5% quantile of the normal distribution.
const Z_QUANTILE: f64 = 1.959_964;

/// Aggregate statistics of the scores of several runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The arithmetic mean.
    pub mean: f64,
    /// The interquartile mean: the mean without the lowest and the highest `⌊n/4⌋` values.
    pub iqm: f64,
    /// The lower end of the 95% confidence interval of `iqm`. NaN if the values show no spread, as one does.
    pub low: f64,
    /// The upper end of that interval.
    pub high: f64,
}

impl Summary {
    /// Summarises `values`, if there are any.
    ///
    /// The interval is the t interval of a trimmed mean (Tukey and McLaughlin 1963). Below four values that is
    /// Student's. A bootstrap would be far too narrow for a few seeds, since it never leaves their range.
    pub fn of(values: &[f64]) -> Option<Self> {
        Self::trimmed(values, values.len() / 4)
    }

    /// A summary with nothing trimmed: `iqm` is the mean, and the interval Student's.
    pub fn untrimmed(values: &[f64]) -> Option<Self> {
        Self::trimmed(values, 0)
    }

    /// Without so many values at each end.
    fn trimmed(values: &[f64], dropped: usize) -> Option<Self> {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let middle = &sorted[dropped..values.len() - dropped];
        let (&least, &greatest) = middle.first().zip(middle.last())?;
        let iqm = mean(middle);

        let winsorised: Vec<f64> = sorted.iter().map(|value| value.max(least).min(greatest)).collect();
        let centre = mean(&winsorised);
        let sum_of_squares: f64 = winsorised.iter().map(|value| (value - centre).powi(2)).sum();
        let degrees = middle.len() - 1;
        let standard_error = (sum_of_squares / (middle.len() * degrees) as f64).sqrt();
        let half_width = if least < greatest { t_quantile(degrees) * standard_error } else { f64::NAN };
        Some(Self { mean: mean(values), iqm, low: iqm - half_width, high: iqm + half_width })
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Past the table, Fisher's expansion in 1 / `degrees` is good to 0.004.
fn t_quantile(degrees: usize) -> f64 {
    let z = Z_QUANTILE;
    let n = degrees as f64;
    let expansion =
        z + (z.powi(3) + z) / (4.0 * n) + (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * n * n);
    T_QUANTILES.get(degrees - 1).copied().unwrap_or(expansion)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    #[test]
    fn outliers_move_the_mean_but_not_the_interquartile_mean() {
        let summary = Summary::of(&[4.0, -90.0, 3.0, 2.0, 5.0, 1.0, 6.0, 869.0]).unwrap();
        assert_eq!(summary.iqm, 3.5);
        assert_eq!(summary.mean, 100.0);
        assert_eq!(Summary::of(&[]), None);
    }

    #[test]
    fn three_values_give_students_interval_and_one_gives_none() {
        // The standard error is 1 / √3.
        let summary = Summary::of(&[1.0, 2.0, 3.0]).unwrap();
        assert!((summary.high - 4.484).abs() < 1e-3 && (summary.low + 0.484).abs() < 1e-3);
        assert!([&[0.5][..], &[0.1; 3]].iter().all(|values| Summary::of(values).unwrap().low.is_nan()));
        assert!((t_quantile(9) - 2.262).abs() < 4e-3 && (t_quantile(30) - 2.042).abs() < 1e-3);
    }

    #[test]
    fn the_interval_covers_the_true_value_about_95_times_in_100() {
        let mut rng = keyed_rng(0, Purpose::Test, 0);
        for seeds in [2, 3, 4, 5, 8, 30] {
            let covers = |_: &_| {
                let values: Vec<f64> = (0..seeds).map(|_| rng.sample(StandardNormal)).collect();
                let summary = Summary::of(&values).unwrap();
                (summary.low..summary.high).contains(&0.0)
            };
            let covered = (0..2000).filter(covers).count();
            assert!((1820..=1950).contains(&covered), "{covered} of 2000, for {seeds} seeds");
        }
    }
}
