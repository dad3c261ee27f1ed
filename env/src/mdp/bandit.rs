//! REINFORCE (Williams 1992) on a ten-armed bandit, with and without a baseline.
//!
//! This is the gradient bandit of Sutton and Barto 2018, section 2.8.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::games::Exploration;
use crate::rng::{Purpose, keyed_rng};

const NUM_ARMS: usize = 10;
const NUM_RUNS: usize = 500;

/// The mean reward of each arm; the standard deviation is 1. All are far above 0, so a baseline matters.
pub const ARMS: [f64; NUM_ARMS] = [4.2, 3.2, 5.5, 4.4, 5.0, 2.5, 3.8, 3.0, 4.8, 3.4];

/// Means over 500 independent runs.
#[derive(Clone, Debug)]
pub struct BanditResult {
    /// The policy's expected reward at each step.
    pub rewards: Vec<f64>,
    /// The final policy's probability of each arm.
    pub chances: [f64; NUM_ARMS],
}

/// `θ ← θ + α (r − b) ∇ log softmax(θ)[a]`, where `b` is the mean reward so far, or 0 without `baseline`.
pub fn reinforce(pulls: usize, alpha: f64, baseline: bool, seed: u64) -> BanditResult {
    let softmax = Exploration::Softmax(1.0);
    let mut result = BanditResult { rewards: vec![0.0; pulls], chances: [0.0; NUM_ARMS] };
    for run in 0..NUM_RUNS {
        let mut rng = keyed_rng(seed, Purpose::Train, run as u64);
        let mut logits = [0.0; NUM_ARMS];
        let mut mean_reward = 0.0;
        for step in 0..pulls {
            let probabilities: Vec<f64> = softmax.chances(&logits).collect();
            let action = softmax.choose(&logits, &mut rng);
            let reward = ARMS[action] + rng.sample::<f64, _>(StandardNormal);
            mean_reward += (reward - mean_reward) / (step + 1) as f64;
            let advantage = if baseline { reward - mean_reward } else { reward };
            for (arm, probability) in probabilities.into_iter().enumerate() {
                let grad_log_prob = f64::from(arm == action) - probability;
                logits[arm] += alpha * advantage * grad_log_prob;
                result.rewards[step] += probability * ARMS[arm] / NUM_RUNS as f64;
            }
        }
        for (mean, probability) in result.chances.iter_mut().zip(softmax.chances(&logits)) {
            *mean += probability / NUM_RUNS as f64;
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_finds_the_best_arm_far_more_often() {
        const BEST_ARM: usize = 2;
        let with = reinforce(1000, 0.1, true, 0);
        let without = reinforce(1000, 0.1, false, 0);
        assert!((with.rewards[0] - 3.98).abs() < 1e-9, "the first policy is uniform");
        assert!(with.chances[BEST_ARM] > 0.9, "{:?}", with.chances);
        assert!(without.chances[BEST_ARM] < 0.7, "{:?}", without.chances);
        assert!(without.rewards[999] > 4.5);
    }
}
