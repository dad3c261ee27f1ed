//! The distributions of a policy's actions.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::log_softmax;

/// `½ ln 2π`.
const LOG_NORMALISER: f32 = 0.918_938_5;

/// For each of `N` rows, a categorical distribution over discrete actions, or a Gaussian over continuous ones.
#[derive(Clone, Debug)]
pub struct ActionDistribution {
    /// The log-probability of each action, or the mean of each dimension: `[N, outputs]`.
    pub(crate) rows: Tensor<2>,
    /// A Gaussian's, which is the same in every state: `[1, outputs]`.
    pub(crate) log_std: Option<Tensor<2>>,
}

impl ActionDistribution {
    /// `outputs` are means if there is a `log_std`, and logits otherwise.
    pub fn new(outputs: Tensor<2>, log_std: Option<&Param<Tensor<1>>>) -> Self {
        let log_std = log_std.map(|log_std| log_std.val().unsqueeze());
        Self { rows: if log_std.is_some() { outputs } else { log_softmax(outputs, 1) }, log_std }
    }

    /// The log-probability or log density of each action: `[N, 1]`.
    ///
    /// A row of `actions` is an index, or a vector as it was before clamping.
    pub fn log_prob(&self, actions: Tensor<2>) -> Tensor<2> {
        let Self { rows, log_std } = self.clone();
        let Some(log_std) = log_std else { return rows.gather(1, actions.int()) };
        let deviations = (actions - rows) / log_std.clone().exp();
        (deviations.square() * -0.5 - log_std - LOG_NORMALISER).sum_dim(1)
    }

    /// The mean entropy of the rows, in nats.
    pub fn entropy(&self) -> Tensor<1> {
        match self.log_std.clone() {
            Some(log_std) => (log_std + (0.5 + LOG_NORMALISER)).sum(),
            None => -(self.rows.clone().exp() * self.rows.clone()).sum_dim(1).mean(),
        }
    }

    /// What the host samples from: each row's log-probabilities, or its means and then `log_std`.
    pub fn parameters(&self) -> Tensor<2> {
        let Self { rows, log_std } = self.clone();
        let Some(log_std) = log_std else { return rows };
        let shape = rows.dims();
        Tensor::cat(vec![rows, log_std.expand(shape)], 1)
    }
}
