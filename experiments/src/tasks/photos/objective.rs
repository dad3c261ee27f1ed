//! The loss of an agent that may stop after any glimpse.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use foveate_models::ops::{indices, mean, mean_row, upload};

use super::gaze::Glimpse;

/// The log-probability of each image's label, from `[B, steps, classes]` to `[B, steps]`.
pub(super) fn label_log_probs(logits: Tensor<3>, labels: &[usize]) -> Tensor<2> {
    let [batch, steps, _] = logits.dims();
    let labels = labels.iter().flat_map(|&label| std::iter::repeat_n(label, steps));
    let labels = indices(labels, &logits.device()).reshape([batch, steps, 1]);
    log_softmax(logits, 2).gather(2, labels).squeeze_dim(2)
}

/// The mean cross-entropy after each glimpse, and `glance_coef` times that of the glance alone.
pub(super) fn classification_loss(log_probs: Tensor<2>, glance_coef: f32) -> Tensor<1> {
    let glimpses = log_probs.dims()[1] - 1;
    let glance_loss = -mean(log_probs.clone().narrow(1, 0, 1));
    let glimpse_loss = -mean(log_probs.narrow(1, 1, glimpses));
    glimpse_loss + glance_loss * glance_coef
}

/// REINFORCE. A glimpse's reward is the rise in the label's probability, and the baseline is the batch's mean.
pub(super) fn gaze_loss(gaze_logits: Tensor<2>, plans: &[Vec<Glimpse>], log_probs: Tensor<2>) -> Tensor<1> {
    let device = gaze_logits.device();
    let [batch, actions] = gaze_logits.dims();
    let steps = plans[0].len();
    let glimpses = || plans.iter().flatten();
    let inhibition = glimpses().flat_map(|glimpse| &glimpse.inhibition).copied().collect();
    let logits = gaze_logits.unsqueeze_dim(1) + upload(inhibition, [batch, steps, actions], &device);
    let chosen = indices(glimpses().map(|glimpse| glimpse.action), &device).reshape([batch, steps, 1]);
    let action_log_probs: Tensor<2> = log_softmax(logits, 2).gather(2, chosen).squeeze_dim(2);

    let probabilities = log_probs.without_autodiff().exp();
    let rewards = probabilities.clone().narrow(1, 1, steps) - probabilities.narrow(1, 0, steps);
    let advantages = rewards.clone() - mean_row(rewards);
    -mean((action_log_probs * advantages).sum_dim(1))
}

#[cfg(test)]
mod tests {
    use foveate_env::geometry::BBox;
    use foveate_models::ops::backend::flex;

    use super::*;

    #[test]
    fn both_losses_match_a_case_worked_by_hand() {
        // The label's probability goes from ½ to ¾ in one image, and from ½ to ¼ in the other.
        let logits = upload(vec![0.0, 0.0, 3_f32.ln(), 0.0, 0.0, 0.0, 3_f32.ln(), 0.0], [2, 2, 2], &flex());
        let log_probs = label_log_probs(logits, &[0, 1]);
        let loss: f32 = classification_loss(log_probs.clone(), 0.5).into_scalar();
        assert!((loss - (-(0.75_f32 * 0.25).ln() / 2.0 + 0.5 * 2_f32.ln())).abs() < 1e-6);

        // The first chose among four gazes, and the second among the two that were not inhibited.
        let bbox = BBox::new([1.0; 4]).unwrap();
        let plan = |last| vec![Glimpse { action: 0, size: 0, bbox, inhibition: vec![0.0, 0.0, last, last] }];
        let gaze_logits = Tensor::zeros([2, 4], &flex());
        let loss: f32 = gaze_loss(gaze_logits, &[plan(0.0), plan(-100.0)], log_probs).into_scalar();
        assert!((loss - (0.25 * 4_f32.ln() - 0.25 * 2_f32.ln()) / 2.0).abs() < 1e-6);
    }
}
