//! The running mean and variance by which observations and rewards are normalised.

/// Keeps a constant from being divided by 0.
const MIN_VARIANCE: f64 = 1e-8;
/// In standard deviations, as in Stable-Baselines3's `VecNormalize`.
const CLIP: f32 = 10.0;

/// The mean and the variance of all values so far. Before the first, they are 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunningMeanStd {
    count: f64,
    mean: f64,
    variance: f64,
}

impl Default for RunningMeanStd {
    fn default() -> Self {
        Self { count: 0.0, mean: 0.0, variance: 1.0 }
    }
}

impl RunningMeanStd {
    /// Takes in a batch of at least one value (Chan et al. 1979).
    pub fn update(&mut self, batch: impl Iterator<Item = f32>) {
        let (count, sum, squares) = batch.fold((0.0, 0.0, 0.0), |(count, sum, squares), value| {
            let deviation = f64::from(value) - self.mean;
            (count + 1.0, sum + deviation, squares + deviation * deviation)
        });
        let total = self.count + count;
        let shift = sum / total;
        self.variance = ((self.count * self.variance + squares) / total - shift * shift).max(0.0);
        self.mean += shift;
        self.count = total;
    }

    /// Subtracts the mean, then [scales](Self::scale).
    pub fn standardise(&self, values: &mut [f32]) {
        values.iter_mut().for_each(|value| *value -= self.mean as f32);
        self.scale(values);
    }

    /// Divides by the standard deviation, and clips to ±10.
    pub fn scale(&self, values: &mut [f32]) {
        let factor = (self.variance + MIN_VARIANCE).sqrt().recip() as f32;
        values.iter_mut().for_each(|value| *value = (*value * factor).clamp(-CLIP, CLIP));
    }
}

impl From<RunningMeanStd> for [f64; 3] {
    /// The count, the mean and the variance.
    fn from(RunningMeanStd { count, mean, variance }: RunningMeanStd) -> Self {
        [count, mean, variance]
    }
}

impl From<[f64; 3]> for RunningMeanStd {
    fn from([count, mean, variance]: [f64; 3]) -> Self {
        Self { count, mean, variance }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_of_any_size_give_the_moments_of_all_values() {
        let mut stats = RunningMeanStd::default();
        for batch in [&[1002.0][..], &[1004.0, 1004.0, 1004.0, 1005.0], &[1005.0, 1007.0, 1009.0]] {
            stats.update(batch.iter().copied());
        }
        let [count, mean, variance] = stats.into();
        assert!(count == 8.0 && (mean - 1005.0).abs() < 1e-9 && (variance - 4.0).abs() < 1e-9, "{stats:?}");

        let mut values = [1009.0, 1004.0, 0.0];
        stats.standardise(&mut values);
        assert_eq!(values, [2.0, -0.5, -10.0]);
    }
}
