//! The distributions of a policy's actions.

use burn::module::Param;
use burn::prelude::*;

use crate::ops::{RowTracer, cat};

/// `½ ln 2π`.
const LOG_NORMALISER: f32 = 0.918_938_5;

/// For each of `N` rows, a categorical distribution over discrete actions, or a Gaussian over continuous ones.
#[derive(Clone, Debug)]
pub struct ActionDistribution {
    /// The logit of each action, or the mean of each dimension: `[N, outputs]`.
    pub(crate) rows: Tensor<2>,
    /// A Gaussian's, which is the same in every state: `[1, outputs]`.
    pub(crate) log_std: Option<Tensor<2>>,
}

impl ActionDistribution {
    /// `outputs` are means if there is a `log_std`, and logits otherwise.
    pub fn new(outputs: Tensor<2>, log_std: Option<&Param<Tensor<1>>>) -> Self {
        Self { rows: outputs, log_std: log_std.map(|log_std| log_std.val().unsqueeze()) }
    }

    /// Those of a Gaussian: `[N, outputs]`.
    pub fn means(&self) -> Option<Tensor<2>> {
        self.log_std.is_some().then(|| self.rows.clone())
    }

    /// The log-probability or log density of each action: `[N, 1]`.
    ///
    /// A row of `actions` is an index, or a vector as it was before clamping.
    pub fn log_prob(&self, actions: Tensor<2>) -> Tensor<2> {
        let tracer = RowTracer::default();
        let [row, action] = [self.rows.clone(), actions].map(|rows| tracer.vector(rows));
        let Some(log_std) = self.log_std.clone() else {
            return tracer.output(row.log_softmax().gather(action));
        };
        let log_std = tracer.vector(log_std);
        let deviations = (action - row) / log_std.exp();
        tracer.output((deviations.square() * -0.5 - log_std - LOG_NORMALISER).sum())
    }

    /// The entropy of each row in nats: `[N, 1]`. A Gaussian's is the same for all: `[1, 1]`.
    pub fn entropy(&self) -> Tensor<2> {
        let tracer = RowTracer::default();
        if let Some(log_std) = self.log_std.clone() {
            return tracer.output((tracer.vector(log_std) + (0.5 + LOG_NORMALISER)).sum());
        }
        let log_probs = tracer.vector(self.rows.clone()).log_softmax();
        tracer.output(-(log_probs.exp() * log_probs).sum())
    }

    /// The L1 distance of each row from that of `other`, between probabilities or between means: `[N, 1]`.
    pub fn distance(&self, other: &Self) -> Tensor<2> {
        let tracer = RowTracer::default();
        let [own, others] = [self, other].map(|Self { rows, log_std }| {
            let row = tracer.vector(rows.clone());
            if log_std.is_some() { row } else { row.softmax() }
        });
        tracer.output((own - others).abs().sum())
    }

    /// What the host samples from: each row's log-probabilities, or its means and then `log_std`.
    pub fn parameters(&self) -> Tensor<2> {
        let Self { rows, log_std } = self.clone();
        let tracer = RowTracer::default();
        let Some(log_std) = log_std else { return tracer.output(tracer.vector(rows).log_softmax()) };
        let shape = rows.dims();
        cat(vec![rows, log_std.expand(shape)], 1)
    }
}
