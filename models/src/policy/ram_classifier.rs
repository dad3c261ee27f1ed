//! [`Ram`] as a classifier: each image is an episode that shows it at every step.

use burn::prelude::*;

use super::classifier::{ClassifierNet, ClassifierOutput, GlimpsePlan, GlimpseTrace};
use super::ram::Ram;
use crate::nn::init::weight_count;
use crate::ops::episodes::{EpisodeBatch, LocationSource};

impl ClassifierNet for Ram {
    fn classify(&self, images: Tensor<4>, plan: &GlimpsePlan) -> ClassifierOutput {
        let on_policy = plan.locations.is_policy();
        let [batch, steps, _] = plan.locations.values().dims();

        // An episode's row holds the location of the next glimpse, and that of its last row is never used.
        let unused = plan.locations.values().narrow(1, 0, 1);
        let later = (steps > 1).then(|| plan.locations.values().narrow(1, 1, steps - 1));
        let rows =
            Tensor::cat(later.iter().cloned().chain([unused]).collect(), 1).reshape([batch * steps, 2]);
        let hidden = self.forward(&EpisodeBatch {
            images,
            image_indices: (0..batch * steps).map(|row| (row / steps) as u32).collect(),
            lengths: vec![steps; batch],
            first_gaze: plan.first_gaze.clone(),
            locations: if on_policy { LocationSource::Policy(rows) } else { LocationSource::Given(rows) },
        }); // [B × T, hidden]
        let by_step = |rows: Tensor<2>| rows.reshape([batch as i32, steps as i32, -1]);
        let logits = by_step(self.logits(hidden.clone()));
        let Some(later) = later else { return ClassifierOutput::new(logits, None) };
        let mut means = by_step(self.mean_gaze(hidden.clone())).narrow(1, 0, steps - 1);

        // The kernel returns only states, so the gazes are worked out again.
        let samples = if on_policy { means.clone().without_autodiff() + later } else { later };
        let mut gazes = vec![plan.first_gaze.clone().unsqueeze_dim(1)];
        if on_policy && self.config().relative {
            for t in 0..steps - 1 {
                gazes.push((gazes[t].clone() + samples.clone().narrow(1, t, 1)).clamp(-1.0, 1.0));
            }
            means = means + Tensor::cat(gazes[..steps - 1].to_vec(), 1);
        } else {
            gazes.push(samples.clamp(-1.0, 1.0));
        }
        let baselines = by_step(self.baseline(hidden)).narrow(1, 0, steps - 1);
        ClassifierOutput::new(logits, Some(GlimpseTrace { gazes: Tensor::cat(gazes, 1), means, baselines }))
    }

    fn multiply_adds(&self, steps: usize) -> usize {
        let layers = [&self.glimpse.patch, &self.glimpse.gaze, &self.glimpse.mix, &self.core, &self.location];
        steps * weight_count(layers.into_iter().chain(&self.action))
    }
}
