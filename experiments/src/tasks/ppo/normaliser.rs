//! The running statistics of a policy's inputs. They are saved among the weights, which mean nothing without them.

use anyhow::{Result, ensure};
use burn::tensor::TensorData;
use foveate_env::games::RunningMeanStd;
use foveate_models::nn::state_dict::StateDict;

use super::config::PpoConfig;

const BACKGROUND: &str = "observations.background";
const MOMENTS: &str = "observations.moments";

/// Subtracts the background, and then standardises each plane. A part that a config leaves out is empty.
#[derive(Clone)]
pub(super) struct Normaliser {
    /// The mean of each value, over `count` inputs.
    background: Vec<f32>,
    count: f64,
    moments: Vec<RunningMeanStd>,
    plane_size: usize,
}

impl Normaliser {
    pub(super) fn new(config: &PpoConfig, [planes, plane_size]: [usize; 2]) -> Self {
        Self {
            background: vec![0.0; if config.subtract_background { planes * plane_size } else { 0 }],
            count: 0.0,
            moments: vec![RunningMeanStd::default(); if config.normalise_observations { planes } else { 0 }],
            plane_size,
        }
    }

    pub(super) fn normalise(&self, mut inputs: Vec<f32>) -> Vec<f32> {
        self.subtract_background(&mut inputs);
        self.standardise(inputs)
    }

    /// Takes a batch of inputs into the statistics, and normalises it by the new ones.
    pub(super) fn update_and_normalise(&mut self, mut inputs: Vec<f32>) -> Vec<f32> {
        self.update_background(&inputs);
        self.subtract_background(&mut inputs);
        let planes = self.moments.len();
        for (plane, moments) in self.moments.iter_mut().enumerate() {
            moments.update(inputs.chunks(self.plane_size).skip(plane).step_by(planes).flatten().copied());
        }
        self.standardise(inputs)
    }

    fn update_background(&mut self, inputs: &[f32]) {
        if self.background.is_empty() {
            return;
        }
        for input in inputs.chunks(self.background.len()) {
            self.count += 1.0;
            let share = self.count.recip() as f32;
            self.background.iter_mut().zip(input).for_each(|(mean, value)| *mean += share * (value - *mean));
        }
    }

    fn subtract_background(&self, inputs: &mut [f32]) {
        if self.background.is_empty() {
            return;
        }
        for input in inputs.chunks_mut(self.background.len()) {
            input.iter_mut().zip(&self.background).for_each(|(value, mean)| *value -= mean);
        }
    }

    fn standardise(&self, mut inputs: Vec<f32>) -> Vec<f32> {
        for (plane, moments) in inputs.chunks_mut(self.plane_size).zip(self.moments.iter().cycle()) {
            moments.standardise(plane);
        }
        inputs
    }

    pub(super) fn save(&self, weights: &mut StateDict) {
        if !self.background.is_empty() {
            let means = self.background.iter().map(|&mean| f64::from(mean));
            let values = std::iter::once(self.count).chain(means).collect();
            weights.insert(BACKGROUND.to_owned(), TensorData::new(values, [1 + self.background.len()]));
        }
        if !self.moments.is_empty() {
            let moments = self.moments.iter().flat_map(|&moments| <[f64; 3]>::from(moments)).collect();
            weights.insert(MOMENTS.to_owned(), TensorData::new(moments, [self.moments.len(), 3]));
        }
    }

    /// Takes its own tensors out of `weights`.
    pub(super) fn restore(&mut self, weights: &mut StateDict) -> Result<()> {
        let mut take =
            |name: &str| Vec::<f64>::from_iter(weights.remove(name).iter().flat_map(TensorData::iter));
        let (background, moments) = (take(BACKGROUND), take(MOMENTS));
        let (&count, means) = background.split_first().unwrap_or((&0.0, &[]));
        ensure!(
            means.len() == self.background.len(),
            "its `{BACKGROUND}` does not fit `ppo.subtract_background` and this environment's observations"
        );
        ensure!(
            moments.len() == 3 * self.moments.len(),
            "its `{MOMENTS}` do not fit this environment's observations"
        );
        (self.count, self.background) = (count, means.iter().map(|&mean| mean as f32).collect());
        self.moments = moments.as_chunks().0.iter().map(|&moments| moments.into()).collect();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    /// For one plane of two values.
    fn normaliser(keys: &[&str]) -> Normaliser {
        Normaliser::new(Config::load("ppo-retina", keys).unwrap().task().unwrap(), [1, 2])
    }

    #[test]
    fn what_never_changes_vanishes_and_takes_no_part_in_the_scale() {
        let mut first = normaliser(&[]);
        // The background is 100 and 4, which leaves 0, −3, 0 and 3, with a deviation of 3 / √2.
        let root = 2.0_f32.sqrt();
        let inputs = first.update_and_normalise(vec![100.0, 1.0, 100.0, 7.0]);
        assert!(inputs.iter().zip([0.0, -root, 0.0, root]).all(|(a, b)| (a - b).abs() < 1e-6), "{inputs:?}");

        let (mut weights, mut second) = (StateDict::default(), normaliser(&[]));
        first.save(&mut weights);
        second.restore(&mut weights.clone()).unwrap();
        second.update_and_normalise(vec![100.0, 10.0]);
        assert_eq!(second.background, [100.0, 6.0]);

        let error = normaliser(&["ppo.subtract_background=false"]).restore(&mut weights).unwrap_err();
        assert!(error.to_string().contains("`ppo.subtract_background`"), "{error}");
    }
}
