//! [`Ram`] as a classifier: each image is an episode that shows it at every step.

use burn::prelude::*;

use super::classifier::{ClassifierNet, ClassifierOutput, GlimpsePlan, GlimpseTrace};
use super::contract::Policy;
use super::ram::Ram;
use crate::ops::RowTracer;
use crate::ops::{EpisodeBatch, LocationSource};

impl ClassifierNet for Ram {
    fn classify(&self, images: Tensor<4>, plan: &GlimpsePlan) -> ClassifierOutput {
        let on_policy = plan.locations.is_policy();
        let [batch, steps, _] = plan.locations.values().dims();

        // An episode's row holds the location of the next glimpse, and that of its last row is never used.
        let tracer = RowTracer::default();
        let mut rows = tracer.scalars(plan.locations.values().flatten(1, 2));
        rows.rotate_left(2);
        let rows = tracer.matrix(&rows).reshape([batch * steps, 2]);
        let (hidden, gazes) = self.play(&EpisodeBatch {
            images,
            image_indices: (0..batch * steps).map(|row| (row / steps) as u32).collect(),
            lengths: vec![steps; batch],
            first_gaze: plan.first_gaze.clone(),
            locations: if on_policy { LocationSource::Policy(rows) } else { LocationSource::Given(rows) },
        }); // [B × T, …]
        let by_step = |rows: Tensor<2>| rows.reshape([batch as i32, steps as i32, -1]);
        let logits = by_step(self.logits(hidden.clone()));
        if steps == 1 {
            return ClassifierOutput::new(logits, None);
        }

        // No gaze follows the last step.
        let tracer = RowTracer::default();
        let [means, baselines] = [self.next_mean(hidden.clone(), gazes.clone()), self.baseline(hidden)]
            .map(|rows| tracer.scalars(rows.reshape([batch as i32, -1])));
        let [means, baselines] = tracer.outputs([&means[..2 * (steps - 1)], &baselines[..steps - 1]]);
        let trace = GlimpseTrace {
            gazes: by_step(gazes),
            means: means.reshape([batch, steps - 1, 2]),
            baselines: baselines.reshape([batch, steps - 1, 1]),
        };
        ClassifierOutput::new(logits, Some(trace))
    }

    fn multiply_adds(&self, steps: usize) -> usize {
        steps * self.multiply_adds_per_step()
    }
}
