//! REINFORCE on a bandit (Williams 1992), where a baseline's effect shows at its plainest.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::games::Exploration;
use crate::rng::{Purpose, keyed_rng};

/// The mean reward of each arm. All lie far above 0, which only a baseline makes up for.
pub const ARMS: [f64; 10] = [4.2, 3.2, 5.5, 4.4, 5.0, 2.5, 3.8, 3.0, 4.8, 3.4];
const RUNS: usize = 500;

/// Means over 500 independent learners.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BanditResult {
    /// The policy's expected reward at each pull.
    pub rewards: Vec<f64>,
    /// Each arm's chance at the end.
    pub chances: [f64; 10],
}

/// `θ ← θ + α (r − b) ∇ log softmax(θ)[a]`, where `b` is the mean reward so far, or 0 without `baseline`.
pub fn reinforce(pulls: usize, alpha: f64, baseline: bool, seed: u64) -> BanditResult {
    let policy = Exploration::Softmax(1.0);
    let mut means = BanditResult { rewards: vec![0.0; pulls], chances: [0.0; 10] };
    for run in 0..RUNS {
        let (mut rng, mut theta, mut mean) = (keyed_rng(seed, Purpose::Train, run as u64), [0.0; 10], 0.0);
        for pull in 0..pulls {
            let (arm, chances) = (policy.choose(&theta, &mut rng), Vec::from_iter(policy.chances(&theta)));
            let reward = ARMS[arm] + rng.sample::<f64, _>(StandardNormal);
            mean += (reward - mean) / (pull + 1) as f64;
            let advantage = if baseline { reward - mean } else { reward };
            for (other, chance) in chances.into_iter().enumerate() {
                theta[other] += alpha * advantage * (f64::from(other == arm) - chance);
                means.rewards[pull] += chance * ARMS[other] / RUNS as f64;
            }
        }
        means
            .chances
            .iter_mut()
            .zip(policy.chances(&theta))
            .for_each(|(sum, chance)| *sum += chance / RUNS as f64);
    }
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_finds_the_best_arm_far_more_often() {
        let [with, without] = [true, false].map(|baseline| reinforce(1000, 0.1, baseline, 0));
        assert!((with.rewards[0] - 3.98).abs() < 1e-9, "the first policy is uniform");
        assert!(with.chances[2] > 0.9 && without.chances[2] < 0.7, "{:?}", [with.chances, without.chances]);
        assert!(without.rewards[999] > 4.5);
    }
}
