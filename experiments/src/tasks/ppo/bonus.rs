//! What a gaze earns beside the game's reward, which tells little about a gaze until the agent plays well.

use std::collections::BTreeMap;

use anyhow::Result;
use foveate_env::games::RunningMeanStd;

use super::rollout::{Draws, Rollout};
use crate::keys::Keys;
use crate::tasks::agent::WEIGHTS;

/// The share of the budget after which the bonus for entropy is gone. In the rest, the gaze can grow precise.
const EXPLORING_SHARE: f64 = 0.5;

/// Three measures of a glimpse, or their weights.
#[derive(Clone, Copy, Default)]
pub(super) struct GazeBonus {
    /// The differences between stacked frames that nested squares took in.
    pub(super) motion: f32,
    /// The error that the memory of the scene had under the fovea.
    pub(super) surprise: f32,
    /// How far the fovea moved the distribution of the action from where the periphery alone leaves it.
    pub(super) influence: f32,
}

impl GazeBonus {
    /// The weights.
    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        let mut weight = |name, meaning| anyhow::Ok(keys.training(name, 0.0, WEIGHTS).means(meaning)? as f32);
        Ok(Self {
            motion: weight(
                "train.motion_weight",
                "The weight, at the start, of the gaze's bonus for seeing motion.",
            )?,
            surprise: weight(
                "train.surprise_weight",
                "The weight, at the start, of the gaze's bonus for a greater error of the memory than is usual at its place.",
            )?,
            influence: weight(
                "train.influence_weight",
                "The weight, at the start, of the gaze's bonus for seeing what changes the action.",
            )?,
        })
    }

    /// The actions' advantages, plus these weights times the standardised measures of the glimpse that each gaze led to.
    ///
    /// There is a glimpse for each step, in sequences of `length`. The bonus fades as `progress` nears 1.
    pub(super) fn advantages(
        self,
        rollout: &Rollout,
        glimpses: &[Self],
        length: usize,
        progress: f64,
    ) -> Vec<f32> {
        let mut advantages = rollout.action.advantages.clone();
        let mut add = |weight: f32, mut measures: Vec<f32>| {
            standardise(&mut measures);
            for row in (0..measures.len()).filter(|&row| row % length > 0 && rollout.starts[row] == 0.0) {
                advantages[row - 1] += weight * (1.0 - progress) as f32 * measures[row];
            }
        };
        let measures = |measure: fn(&Self) -> f32| Vec::from_iter(glimpses.iter().map(measure));
        if self.motion > 0.0 {
            add(self.motion, measures(|glimpse| glimpse.motion));
        }
        if self.surprise > 0.0 {
            add(self.surprise, habituated(&measures(|glimpse| glimpse.surprise), rollout));
        }
        if self.influence > 0.0 {
            add(self.influence, measures(|glimpse| glimpse.influence));
        }
        advantages
    }
}

/// Favours the places that were unlikely. Otherwise the gaze settles on the first that pay, and never finds the others.
pub(super) fn add_entropy_bonus(gazes: &mut Draws, first_weight: f32, progress: f64) {
    let weight = first_weight * (1.0 - progress / EXPLORING_SHARE).max(0.0) as f32;
    let mean = gazes.log_probs.iter().sum::<f32>() / gazes.log_probs.len() as f32;
    for (advantage, log_prob) in gazes.advantages.iter_mut().zip(&gazes.log_probs) {
        *advantage -= weight * (log_prob - mean);
    }
}

/// Each step's surprise, less the mean at its place. Otherwise a flicker, which always surprises, would hold the gaze.
///
/// The first glimpses of episodes meet an empty memory, and so have a mean of their own.
fn habituated(surprises: &[f32], rollout: &Rollout) -> Vec<f32> {
    let gazes = rollout.gazes.as_chunks().0.iter().zip(&rollout.starts);
    let places = gazes.map(|(&[x, y], &start)| [x, y, start].map(f32::to_bits));
    let mut totals = BTreeMap::<_, (f32, f32)>::new();
    for (place, surprise) in places.clone().zip(surprises) {
        let (sum, count) = totals.entry(place).or_default();
        *sum += surprise;
        *count += 1.0;
    }
    let means = places.map(|place| totals[&place]).map(|(sum, count)| sum / count);
    surprises.iter().zip(means).map(|(surprise, mean)| surprise - mean).collect()
}

pub(super) fn standardise(values: &mut [f32]) {
    let mut moments = RunningMeanStd::default();
    moments.update(values.iter().copied());
    moments.standardise(values);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gaze_earns_the_next_glimpse_of_its_own_episode() {
        let mut rollout = Rollout { starts: vec![1.0, 0.0, 1.0, 0.0, 0.0, 0.0], ..Rollout::default() };
        rollout.action.advantages = vec![10.0; 6];
        rollout.gazes = vec![0.0; 12];
        // Both measures become ±1, with opposite signs.
        let glimpse = |high: f32| GazeBonus { motion: 9.0, surprise: 5.0 * high, influence: -high };
        let glimpses = [0.0, 1.0, 1.0, 1.0, 0.0, 0.0].map(glimpse);
        let weights = GazeBonus { motion: 0.0, surprise: 6.0, influence: 2.0 };
        let advantages = weights.advantages(&rollout, &glimpses, 3, 0.5);
        let expected = [12.0, 10.0, 10.0, 8.0, 8.0, 10.0];
        assert!(advantages.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{advantages:?}");
    }

    #[test]
    fn an_unlikely_place_earns_more_until_half_the_budget_is_spent() {
        for (progress, expected) in [(0.0, [6.0, 14.0]), (0.25, [8.0, 12.0]), (0.75, [10.0, 10.0])] {
            let mut gazes =
                Draws { log_probs: vec![-1.0, -5.0], advantages: vec![10.0; 2], samples: Vec::new() };
            add_entropy_bonus(&mut gazes, 2.0, progress);
            assert_eq!(gazes.advantages, expected);
        }
    }

    #[test]
    fn a_place_that_always_surprises_earns_nothing() {
        let [centre, flicker] = [[0.0, 0.0], [-1.0, 1.0]];
        let gazes = [centre, flicker, centre, flicker, centre].concat();
        let rollout = Rollout { starts: vec![1.0, 0.0, 0.0, 0.0, 0.0], gazes, ..Rollout::default() };
        assert_eq!(habituated(&[30.0, 90.0, 0.0, 90.0, 8.0], &rollout), [0.0, 0.0, -4.0, 0.0, 4.0]);
    }
}
