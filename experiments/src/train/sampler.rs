//! Which examples each update trains on.

use foveate_env::rng::{Purpose, keyed_rng};
use rand::seq::SliceRandom;

/// Numbers examples: each anew where scenes are generated, and in shuffled epochs over a finite set.
pub(crate) struct Sampler {
    seed: u64,
    count: Option<usize>,
    epoch: Option<u64>,
    shuffled: Vec<u64>,
}

impl Sampler {
    pub(crate) fn new(seed: u64, count: Option<usize>) -> Self {
        Self { seed, count, epoch: None, shuffled: Vec::new() }
    }

    /// The example at `position` since the start of training.
    pub(crate) fn at(&mut self, position: u64) -> u64 {
        let Some(count) = self.count.map(|count| count as u64) else { return position };
        if self.epoch.replace(position / count) != Some(position / count) {
            self.shuffled = (0..count).collect();
            self.shuffled.shuffle(&mut keyed_rng(self.seed, Purpose::Shuffle, position / count));
        }
        self.shuffled[(position % count) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_epoch_visits_every_example_once_in_a_new_order() {
        let mut sampler = Sampler::new(3, Some(20));
        let [mut first, mut second] =
            [0, 20].map(|start| (start..start + 20).map(|at| sampler.at(at)).collect::<Vec<_>>());
        assert_ne!(first, second);
        assert_eq!(Sampler::new(3, Some(20)).at(27), second[7]);
        first.sort();
        second.sort();
        assert_eq!(first, (0..20).collect::<Vec<_>>());
        assert_eq!(first, second);
    }
}
