//! Draws training images so that rare classes come up more often.

use foveate_env::rng::KeyedRng;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

pub(super) struct BalancedSampler(WeightedIndex<f64>);

impl BalancedSampler {
    /// An image weighs `count^−balance`, where its class has `count`. At 1, all classes are equally likely.
    pub(super) fn new(labels: &[usize], balance: f64) -> Self {
        let counts = class_counts(labels);
        let weights = labels.iter().map(|&label| (counts[label] as f64).powf(-balance));
        Self(WeightedIndex::new(weights).expect("a split has an image"))
    }

    pub(super) fn draw(&self, rng: &mut KeyedRng) -> usize {
        rng.sample(&self.0)
    }
}

/// Up to the last class that occurs.
pub(super) fn class_counts(labels: &[usize]) -> Vec<usize> {
    let mut counts = vec![0; labels.iter().max().map_or(0, |last| last + 1)];
    labels.iter().for_each(|&label| counts[label] += 1);
    counts
}

#[cfg(test)]
mod tests {
    use foveate_env::rng::{Purpose, keyed_rng};

    use super::*;

    #[test]
    fn the_one_image_of_a_rare_class_gets_its_share() {
        let labels = [2, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        for (balance, share) in [(0.0, 0.1), (0.5, 0.25), (1.0, 0.5)] {
            let sampler = BalancedSampler::new(&labels, balance);
            let rng = &mut keyed_rng(0, Purpose::Train, 0);
            let drawn = (0..10_000).filter(|_| sampler.draw(rng) == 0).count();
            assert!((drawn as f64 / 10_000.0 - share).abs() < 0.015);
        }
    }
}
