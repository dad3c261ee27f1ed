//! From what each view says of the classes to the logits of the image, as in multiple-instance learning.

use burn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::ops::upload;

/// A logit this far below the others counts for nothing.
const MASKED: f32 = -1e4;

/// How the evidence of several glimpses is joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EvidencePooling {
    /// Log-sum-exp, a smooth maximum: one glimpse of a defect is enough (Pinheiro and Collobert 2015).
    Max,
    /// Each glimpse has a vote, so things can be counted.
    Sum,
}

impl EvidencePooling {
    /// The `[B, 1 + T, classes]` logits after the glance and after each glimpse.
    ///
    /// `glance` is `[B, classes]`, and `glimpses` is `[B, T, classes]`.
    pub fn logits(self, glance: Tensor<2>, glimpses: Tensor<3>) -> Tensor<3> {
        let [_, steps, _] = glimpses.dims();
        let causal_mask = |seen: f32, unseen: f32| {
            let entries = (0..steps * steps).map(|at| if at % steps <= at / steps { seen } else { unseen });
            upload(entries.collect(), [1, steps, steps, 1], &glimpses.device())
        };
        let evidence: Tensor<4> = glimpses.clone().unsqueeze_dim(1);
        // [B, T, 1, classes]
        let pooled = match self {
            Self::Sum => (evidence * causal_mask(1.0, 0.0)).sum_dim(2),
            Self::Max => {
                let evidence = evidence + causal_mask(0.0, MASKED);
                let peak = evidence.clone().without_autodiff().max_dim(2);
                (evidence - peak.clone()).exp().sum_dim(2).log() + peak
            }
        };
        let glance: Tensor<3> = glance.unsqueeze_dim(1);
        Tensor::cat(vec![glance.clone(), glance + pooled.squeeze_dim(2)], 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::backend::flex;
    use crate::ops::values;

    #[test]
    fn each_step_pools_only_the_glimpses_so_far() {
        let logits = |pooling: EvidencePooling| {
            let glimpses = upload(vec![0.0, 3_f32.ln(), 500.0], [1, 3, 1], &flex());
            values(pooling.logits(upload(vec![1.0], [1, 1], &flex()), glimpses))
        };
        let close = |actual: Vec<f32>, expected: [f32; 4]| {
            assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{actual:?}");
        };
        close(logits(EvidencePooling::Max), [1.0, 1.0, 1.0 + 4_f32.ln(), 501.0]);
        close(logits(EvidencePooling::Sum), [1.0, 1.0, 1.0 + 3_f32.ln(), 501.0 + 3_f32.ln()]);
    }
}
