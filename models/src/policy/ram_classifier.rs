//! [`Ram`] as a classifier: each image is an episode that shows it at every step.

use burn::prelude::*;

use super::classifier::{ClassifierNet, ClassifierOutput, GlimpsePlan, GlimpseTrace};
use super::ram::Ram;
use crate::nn::init::weight_count;
use crate::ops::RowTracer;
use crate::ops::episodes::{EpisodeBatch, LocationSource};

impl ClassifierNet for Ram {
    fn classify(&self, images: Tensor<4>, plan: &GlimpsePlan) -> ClassifierOutput {
        let on_policy = plan.locations.is_policy();
        let [batch, steps, _] = plan.locations.values().dims();

        // An episode's row holds the location of the next glimpse, and that of its last row is never used.
        let locations: Tensor<2> = plan.locations.values().flatten(1, 2);
        let tracer = RowTracer::new(self.config().kernels);
        let mut rows = tracer.scalars(locations.clone());
        rows.rotate_left(2);
        let rows = tracer.matrix(&rows).reshape([batch * steps, 2]);
        let hidden = self.forward(&EpisodeBatch {
            images,
            image_indices: (0..batch * steps).map(|row| (row / steps) as u32).collect(),
            lengths: vec![steps; batch],
            first_gaze: plan.first_gaze.clone(),
            locations: if on_policy { LocationSource::Policy(rows) } else { LocationSource::Given(rows) },
        }); // [B × T, hidden]
        let by_step = |rows: Tensor<2>| rows.reshape([batch as i32, steps as i32, -1]);
        let logits = by_step(self.logits(hidden.clone()));
        if steps == 1 {
            return ClassifierOutput::new(logits, None);
        }

        // The kernel returns only states, so the gazes are worked out again.
        let tracer = RowTracer::new(self.config().kernels);
        let by_image = |rows: Tensor<2>| tracer.scalars(rows.reshape([batch as i32, -1]));
        let mut means = by_image(self.mean_gaze(hidden.clone()));
        means.truncate(2 * (steps - 1));
        let mut gazes = tracer.scalars(plan.first_gaze.clone());
        for (at, &location) in tracer.scalars(locations)[2..].iter().enumerate() {
            if on_policy && self.config().relative {
                means[at] = means[at] + gazes[at];
            }
            let sample = if on_policy { means[at].detach() + location } else { location };
            gazes.push(sample.clamp(-1.0, 1.0));
        }
        let baselines = by_image(self.baseline(hidden));
        let [gazes, means, baselines] = tracer.outputs([&gazes, &means, &baselines[..steps - 1]]);
        let trace = GlimpseTrace {
            gazes: gazes.without_autodiff().reshape([batch, steps, 2]),
            means: means.reshape([batch, steps - 1, 2]),
            baselines: baselines.reshape([batch, steps - 1, 1]),
        };
        ClassifierOutput::new(logits, Some(trace))
    }

    fn multiply_adds(&self, steps: usize) -> usize {
        let layers = [&self.glimpse.patch, &self.glimpse.gaze, &self.glimpse.mix, &self.core, &self.location];
        steps * weight_count(layers.into_iter().chain(&self.action))
    }
}
