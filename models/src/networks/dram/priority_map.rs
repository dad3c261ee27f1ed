//! A map of where it pays to look, from which DRAM draws its first gaze for each symbol.
//!
//! The same filter scores every cell. So what one rewarded gaze teaches holds everywhere in the image,
//! which is not so for a head that outputs coordinates.

use burn::prelude::*;

use crate::ops::{RowTracer, upload};

/// Inhibition of return: what a cell that has been seen loses from its logit.
const INHIBITION: f32 = 20.0;

pub(super) struct PriorityMap {
    /// `[B, cells]`.
    logits: Tensor<2>,
    /// `[B, cells]`. The maxima of logits with Gumbel noise are samples without replacement.
    noise: Tensor<2>,
    /// The x of each cell's gaze, and then the y: `[1, 2 × cells]`.
    centres: Tensor<2>,
}

/// A draw from a [`PriorityMap`].
pub(super) struct Choice {
    /// `[B, 2]`.
    pub(super) gaze: Tensor<2>,
    /// `[B, 1]`.
    pub(super) log_prob: Tensor<2>,
    /// `[B, 1]`.
    pub(super) entropy: Tensor<2>,
}

impl PriorityMap {
    /// With Gumbel `noise` it samples its cells, and without any it takes the best.
    pub(super) fn new(logits: Tensor<2>, centres: &[[f32; 2]], noise: Option<Tensor<2>>) -> Self {
        let device = logits.device().without_autodiff();
        let [batch, cells] = logits.dims();
        let noise = noise.unwrap_or_else(|| Tensor::zeros([batch, cells], &device));
        let centres = [0, 1].into_iter().flat_map(|axis| centres.iter().map(move |centre| centre[axis]));
        let centres = upload(centres.collect(), [1, 2 * cells], &device);
        Self { logits, noise, centres }
    }

    pub(super) fn choose(&self) -> Choice {
        let tracer = RowTracer::default();
        let logits = tracer.vector(self.logits.clone());
        let cell = (logits + tracer.vector(self.noise.clone())).argmax();
        let gaze = tracer.vectors::<2>(self.centres.clone()).map(|axis| axis.gather(cell));
        let log_probs = logits.log_softmax();
        let entropy = -(log_probs.exp() * log_probs).sum();
        let [gaze, log_prob, entropy] = tracer.outputs([&gaze, &[log_probs.gather(cell)], &[entropy]]);
        Choice { gaze: gaze.without_autodiff(), log_prob, entropy }
    }

    /// Suppresses the cells that are nearer to `gaze` than `reach`, along both axes.
    pub(super) fn inhibit(&mut self, gaze: Tensor<2>, reach: [f32; 2]) {
        let tracer = RowTracer::default();
        let [gaze, centres] = [gaze, self.centres.clone()].map(|points| tracer.vectors::<2>(points));
        let is_near = |axis: usize| (gaze[axis] - centres[axis]).abs().less(reach[axis]);
        self.logits =
            tracer.output(tracer.vector(self.logits.clone()) - is_near(0) * is_near(1) * INHIBITION);
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::ops::backend::flex;
    use crate::ops::values;

    const CENTRES: [[f32; 2]; 3] = [[-0.5, 0.0], [-0.25, 0.0], [-0.5, 0.5]];

    /// Its cells have the probabilities ½, ⅓ and ⅙.
    fn map(batch: usize, noise: Option<Tensor<2>>) -> PriorityMap {
        let logits = [3.0, 2.0, 1.0].map(f32::ln).repeat(batch);
        PriorityMap::new(upload(logits, [batch, 3], &flex()), &CENTRES, noise)
    }

    #[test]
    fn the_best_cell_comes_first_and_its_neighbour_is_then_passed_over() {
        let mut map = map(1, None);
        let Choice { gaze, log_prob, entropy } = map.choose();
        assert_eq!(values(gaze.clone()), CENTRES[0]);
        assert!((values(log_prob)[0] + 2_f32.ln()).abs() < 1e-6);
        assert!((values(entropy)[0] - (2_f32.ln() / 2.0 + 3_f32.ln() / 3.0 + 6_f32.ln() / 6.0)).abs() < 1e-6);
        map.inhibit(gaze, [0.3; 2]);
        assert_eq!(values(map.choose().gaze), CENTRES[2]);
    }

    #[test]
    fn samples_follow_the_softmax() {
        let mut rng = StdRng::seed_from_u64(0);
        let noise = (0..18_000).map(|_| -(-rng.random::<f32>().ln()).ln()).collect();
        let gazes = values(map(6000, Some(upload(noise, [6000, 3], &flex()))).choose().gaze);
        for (centre, expected) in CENTRES.into_iter().zip([3000, 2000, 1000]) {
            assert!(gazes.chunks(2).filter(|gaze| *gaze == centre).count().abs_diff(expected) < 120);
        }
    }
}
