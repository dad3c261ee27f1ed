//! The loss of the actor and the critic.

use burn::prelude::*;
use foveate_models::ops::RowTracer;
use foveate_models::policy::Heads;
use foveate_models::rl::{boundary_penalty, clipped_surrogate, gaussian_log_prob};

use super::rollout::{Draws, Rollout};
use crate::config::PpoLossConfig;

/// The log-probability under `heads` of each step's action, and of its next gaze if there is a retina: `[N, 1]`.
pub(super) fn log_probs(heads: &Heads, steps: &Rollout) -> (Tensor<2>, Option<Tensor<2>>) {
    let samples = |draws: &Draws| steps.tensor(&draws.samples, &heads.value.device());
    let gaze_log_prob = |mean| gaussian_log_prob(samples(&steps.next_gaze), mean, steps.location_stds[0]);
    (heads.action.log_prob(samples(&steps.action)), heads.location.clone().map(gaze_log_prob))
}

/// The action and the gaze each have a ratio of their own, so that neither is clipped for the other's change.
pub(super) fn loss(heads: Heads, steps: &Rollout, config: &PpoLossConfig) -> Tensor<1> {
    let device = heads.value.device();
    let tracer = RowTracer::default();
    let pg_loss = |log_prob: Tensor<2>, draws: &Draws| {
        let advantages = steps.tensor(&draws.advantages, &device);
        match config.clip {
            Some(epsilon) => tracer.vector(clipped_surrogate(
                log_prob,
                steps.tensor(&draws.log_probs, &device),
                advantages,
                epsilon,
            )),
            None => -tracer.vector(log_prob) * tracer.vector(advantages),
        }
    };
    let (action_log_prob, gaze_log_prob) = log_probs(&heads, steps);
    let value_loss =
        (tracer.vector(heads.value) - tracer.vector(steps.tensor(&steps.returns, &device))).square();
    let mut losses = pg_loss(action_log_prob, &steps.action) + value_loss * config.value_coef;
    if let Some(log_prob) = gaze_log_prob.filter(|_| config.gaze_coef > 0.0) {
        losses = losses + pg_loss(log_prob, &steps.next_gaze) * config.gaze_coef;
    }
    if config.entropy_coef > 0.0 {
        losses = losses - tracer.vector(heads.action.entropy()) * config.entropy_coef;
    }
    let mut loss = tracer.mean(losses);
    if let Some(mean) = heads.location.filter(|_| config.bounds_gaze) {
        loss = loss + boundary_penalty(mean.unsqueeze(), 1.0);
    }
    loss
}
