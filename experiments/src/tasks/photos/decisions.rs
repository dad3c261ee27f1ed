//! What a validation settles beside the weights: how to look, what is unknown, and what each miss rate takes.

use serde::{Deserialize, Serialize};

use super::episode::Episode;
use super::plan::Plan;

/// The threshold lies so many deviations above the mean distance, which 0.5% of a normal distribution exceed.
const DEVIATIONS: f32 = 2.6;
/// What the deviation is taken to be without evidence, as a share of the mean.
const PRIOR_DEVIATION: f32 = 0.2;
/// The share of the validation images that lie below the threshold, at least.
const KNOWN_SHARE: f32 = 0.99;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Decisions {
    pub(super) plan: Option<Plan>,
    /// The distance past which an image is unknown.
    novelty_threshold: Option<f32>,
    /// The commonest class of the training images.
    pub(crate) usual_class: usize,
    /// The [suspicion](Self::suspicion) of each validation image of another class, in ascending order.
    rare_suspicions: Vec<f32>,
}

impl Decisions {
    /// From the validation's `episodes` under `plan`, and their `labels`.
    pub(super) fn new(
        plan: Option<Plan>,
        usual_class: usize,
        episodes: &[Episode],
        labels: &[usize],
    ) -> Self {
        let examples = || episodes.iter().zip(labels.iter().copied());
        let known = examples().filter(|(episode, label)| *label < episode.probabilities().len());
        let novelty_threshold =
            novelty_threshold(known.filter_map(|(episode, _)| episode.distance).collect());
        let decisions = Self { plan, novelty_threshold, usual_class, rare_suspicions: Vec::new() };
        let rare = examples().filter(|&(_, label)| label != usual_class);
        let mut rare_suspicions = Vec::from_iter(rare.map(|(episode, _)| decisions.suspicion(episode)));
        rare_suspicions.sort_by(f32::total_cmp);
        Self { rare_suspicions, ..decisions }
    }

    /// Above 1, the image is unlike those that the agent has learnt from.
    pub(crate) fn novelty(&self, episode: &Episode) -> Option<f32> {
        Some(episode.distance? / self.novelty_threshold?)
    }

    /// The log odds against the usual class. An agent that knows no other class has its distance instead.
    pub(crate) fn suspicion(&self, episode: &Episode) -> f32 {
        let (before, rest) = episode.probabilities().split_at(self.usual_class);
        let log = |probability: f32| probability.max(f32::MIN_POSITIVE).ln();
        match (before, rest) {
            ([], [_]) => episode.distance.unwrap_or_default(),
            _ => log(before.iter().chain(&rest[1..]).sum()) - log(rest[0]),
        }
    }

    /// The highest suspicion below which at most this share of the validation's rarer images lie, if it had any.
    pub(crate) fn threshold_for(&self, miss_rate: f64) -> Option<f32> {
        let misses = (miss_rate * self.rare_suspicions.len() as f64 + 1e-9) as usize;
        self.rare_suspicions.get(misses).or(self.rare_suspicions.last()).copied()
    }

    /// How many validation images were of the rarer classes.
    pub(crate) fn rare_images(&self) -> usize {
        self.rare_suspicions.len()
    }
}

/// A quantile alone would be too low if the distances are few, and the deviation alone if they are skewed.
fn novelty_threshold(mut distances: Vec<f32>) -> Option<f32> {
    distances.sort_by(f32::total_cmp);
    let count = distances.len() as f32;
    let quantile = *distances.get((KNOWN_SHARE * count) as usize)?;
    let mean = distances.iter().sum::<f32>() / count;
    let squares: f32 = distances.iter().map(|distance| (distance - mean).powi(2)).sum();
    let deviation = ((squares + (PRIOR_DEVIATION * mean).powi(2)) / count).sqrt();
    Some(quantile.max(mean + DEVIATIONS * deviation))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_thresholds_match_a_case_worked_by_hand() {
        let episode = |(rare, distance): (f32, f32)| Episode {
            steps: vec![vec![rare, 1.0 - rare]],
            distance: Some(distance),
            ..Episode::default()
        };
        let episodes = [(0.8, 9.0), (0.2, 11.0), (0.5, 9.0), (0.1, 11.0)].map(episode);
        let decisions = Decisions::new(None, 1, &episodes, &[0, 0, 0, 1]);
        // The squares add up to 4, and the prior gives 4 more.
        assert_eq!(decisions.novelty(&episodes[0]), Some(9.0 / (10.0 + 2.6 * 2_f32.sqrt())));
        for (miss_rate, odds) in [(0.0, 0.25), (0.33, 0.25), (0.34, 1.0), (0.7, 4.0)] {
            assert!((decisions.threshold_for(miss_rate).unwrap().exp() - odds).abs() < 1e-5);
        }
    }
}
