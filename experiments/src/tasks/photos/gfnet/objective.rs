//! The loss of an agent that may stop after any glimpse.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use foveate_models::networks::{GlanceFeatures, GlimpseFeatures, PhotoNet};
use foveate_models::nn::Dropout;
use foveate_models::ops::{Change, Tensors, mean, mean_row, upload_rows};

use super::gaze::Glimpse;
use crate::tasks::agent::Gaze;
use crate::tasks::photos::config::PhotoConfig;

/// All that the loss of one update depends on, beside the weights.
#[derive(Clone)]
pub(crate) struct TrainingBatch {
    pub(super) glances: (GlanceFeatures, Dropout),
    pub(super) glimpses: (GlimpseFeatures, Dropout),
    pub(super) choices: Choices,
    /// `[B, 1]`.
    pub(super) labels: Tensor<2>,
}

/// The glimpses that the policy drew.
#[derive(Clone)]
pub(super) struct Choices {
    /// `[B, steps]`.
    actions: Tensor<2>,
    /// What was added to the logits for each: `[B, steps × actions]`.
    inhibition: Tensor<2>,
}

impl TrainingBatch {
    pub(super) fn loss(self, network: &PhotoNet, config: &PhotoConfig) -> Tensor<1> {
        let [batch, _] = self.labels.dims();
        let glance = network.glance(self.glances.0, self.glances.1);
        let evidence = network.evidence(self.glimpses.0, self.glimpses.1);
        let [_, classes] = evidence.dims();
        let evidence = evidence.reshape([batch, config.glimpses, classes]);
        let log_probs =
            label_log_probs(config.gfnet.network.pooling.logits(glance.logits, evidence), self.labels);
        let loss = classification_loss(log_probs.clone(), config.gfnet.glance_coef);
        match config.gaze {
            Gaze::Learned => {
                loss + gaze_loss(glance.gaze_logits, self.choices, log_probs) * config.gfnet.pg_coef
            }
            Gaze::Random | Gaze::Fixed => loss,
        }
    }
}

impl Tensors for TrainingBatch {
    fn replace_each(&mut self, change: &mut Change) {
        (&mut self.glances, &mut self.glimpses).replace_each(change);
        [&mut self.choices.actions, &mut self.choices.inhibition, &mut self.labels].replace_each(change);
    }
}

impl Choices {
    pub(super) fn upload(plans: &[Vec<Glimpse>], device: &Device) -> Self {
        let glimpses = || plans.iter().flatten();
        let actions = glimpses().map(|glimpse| glimpse.action as f32).collect();
        let inhibition = Vec::from_iter(glimpses().map(|glimpse| &glimpse.inhibition[..])).concat();
        let [actions, inhibition] =
            [actions, inhibition].map(|values| upload_rows(values, plans.len(), device));
        Self { actions, inhibition }
    }
}

/// The log-probability of each image's label, from `[B, steps, classes]` to `[B, steps]`.
fn label_log_probs(logits: Tensor<3>, labels: Tensor<2>) -> Tensor<2> {
    let [batch, steps, _] = logits.dims();
    let labels = labels.int().repeat_dim(1, steps).reshape([batch, steps, 1]);
    log_softmax(logits, 2).gather(2, labels).squeeze_dim(2)
}

/// The mean cross-entropy after each glimpse, and `glance_coef` times that of the glance alone.
fn classification_loss(log_probs: Tensor<2>, glance_coef: f32) -> Tensor<1> {
    let glimpses = log_probs.dims()[1] - 1;
    let glance_loss = -mean(log_probs.clone().narrow(1, 0, 1));
    let glimpse_loss = -mean(log_probs.narrow(1, 1, glimpses));
    glimpse_loss + glance_loss * glance_coef
}

/// REINFORCE. A glimpse's reward is the rise in the label's probability, and the baseline is the batch's mean.
fn gaze_loss(gaze_logits: Tensor<2>, choices: Choices, log_probs: Tensor<2>) -> Tensor<1> {
    let [batch, actions] = gaze_logits.dims();
    let [_, steps] = choices.actions.dims();
    let logits = gaze_logits.unsqueeze_dim(1) + choices.inhibition.reshape([batch, steps, actions]);
    let chosen = choices.actions.int().reshape([batch, steps, 1]);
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
    use foveate_models::ops::upload;

    use super::*;

    #[test]
    fn both_losses_match_a_case_worked_by_hand() {
        // The label's probability goes from ½ to ¾ in one image, and from ½ to ¼ in the other.
        let logits = upload(vec![0.0, 0.0, 3_f32.ln(), 0.0, 0.0, 0.0, 3_f32.ln(), 0.0], [2, 2, 2], &flex());
        let log_probs = label_log_probs(logits, upload(vec![0.0, 1.0], [2, 1], &flex()));
        let loss: f32 = classification_loss(log_probs.clone(), 0.5).into_scalar();
        assert!((loss - (-(0.75_f32 * 0.25).ln() / 2.0 + 0.5 * 2_f32.ln())).abs() < 1e-6);

        // The first chose among four gazes, and the second among the two that were not inhibited.
        let bbox = BBox::new([1.0; 4]).unwrap();
        let plan = |last| vec![Glimpse { action: 0, size: 0, bbox, inhibition: vec![0.0, 0.0, last, last] }];
        let gaze_logits = Tensor::zeros([2, 4], &flex());
        let loss: f32 =
            gaze_loss(gaze_logits, Choices::upload(&[plan(0.0), plan(-100.0)], &flex()), log_probs)
                .into_scalar();
        assert!((loss - (0.25 * 4_f32.ln() - 0.25 * 2_f32.ln()) / 2.0).abs() < 1e-6);
    }
}
