//! The hybrid loss of Mnih et al. 2014: the likelihood of the label, and REINFORCE for the gazes.
//!
//! A label has a symbol in each of its `S` slots, and the network takes `G` glimpses for each: `T = S × G`.

use burn::prelude::*;
use burn::tensor::activation::{log_softmax, softmax};
use foveate_env::data::LabelSpace;
use foveate_models::ops::upload;
use foveate_models::policy::{ClassifierOutput, GlimpsePlan, GlimpseTrace, MapTrace};
use foveate_models::rl::{boundary_penalty, gaussian_log_prob, inhibition_of_return, reinforce};

use super::spec::ClassifierSpec;
use crate::config::Reward;

/// A gaze 0.3 past the bound along one axis then costs about as much as a revisit.
const BOUNDARY_COEF: f32 = 20.0;

pub(super) fn loss(
    spec: &ClassifierSpec,
    output: ClassifierOutput,
    plan: &GlimpsePlan,
    labels: &[Vec<usize>],
    std: f32,
) -> Tensor<1> {
    let config = spec.config.loss;
    let device = &spec.device;
    let glimpses = spec.config.glimpses;
    let [batch, steps, symbols] = output.logits.dims();
    let slots = steps / glimpses;
    let targets = Targets::new(&spec.labels, labels, slots, device);
    let logits = output.logits.reshape([batch, slots, glimpses, symbols]);
    let probabilities = softmax(logits.clone().without_autodiff(), 3);

    // Slots count up to a label's end, or up to the first error, as in Ba et al. 2014.
    let mut mask =
        from_fn([batch, slots, glimpses, 1], device, |[e, slot, ..]| (slot < labels[e].len()).into());
    if config.stop_at_error && matches!(targets, Targets::OneHot(_)) {
        let wrong: Tensor<4> = 1.0 - targets.is_correct(&probabilities).narrow(2, glimpses - 1, 1);
        let earlier_errors = wrong.clone().cumsum(1) - wrong;
        mask = mask * earlier_errors.equal_elem(0.0).float();
    }
    let glimpse_coef = |t: usize| if t + 1 == glimpses { 1.0 } else { config.early_coef };
    let nll_weights = from_fn([1, 1, glimpses, 1], device, |[_, _, t, _]| -glimpse_coef(t) / batch as f32);
    let classification_loss = (targets.log_likelihood(logits) * (mask.clone() * nll_weights)).sum();
    let Some(trace) = output.trace.filter(|_| plan.locations.is_policy()) else { return classification_loss };

    // The network chose the last `chosen` gazes.
    let GlimpseTrace { gazes, means, baselines } = trace;
    let chosen = means.dims()[1];
    let first_chosen = steps - chosen;
    let rewards = match config.reward {
        Reward::Correct => targets.is_correct(&probabilities),
        Reward::Probability | Reward::Progress => targets.likelihood(probabilities),
    };
    let return_weights = from_fn([1, 1, steps, chosen], device, |[_, _, step, choice]| {
        return_weight(config.reward, config.discount, glimpses, step, first_chosen + choice)
    });
    let mask = mask.reshape([batch, steps]);
    let rewards = rewards.reshape([batch, steps]) * mask.clone();
    let returns = rewards.matmul(return_weights.reshape([steps, chosen])); // [B, chosen]
    let rows = |values: Tensor<3>| values.reshape([(batch * chosen) as i32, -1]);
    let samples = means.clone().without_autodiff() + plan.locations.values().narrow(1, first_chosen, chosen);
    let mut log_prob = gaussian_log_prob(rows(samples), rows(means.clone()), std);
    let mut hybrid_loss = classification_loss;
    if let Some(MapTrace { log_probs, entropies, .. }) = output.map_trace {
        let is_first = from_fn([1, 1, 1, glimpses], device, |[.., glimpse]| (glimpse == 0).into());
        log_prob = log_prob + rows(log_probs * is_first.squeeze_dim(0));
        // Before the classifier can read, rewards are noise, and the map could settle on the empty ground.
        hybrid_loss = hybrid_loss - entropies.mean() * config.entropy_coef;
    }
    let gaze_losses = reinforce(log_prob, returns.reshape([-1, 1]), rows(baselines), config.pg_coef);
    let gaze_loss = (gaze_losses * mask.narrow(1, first_chosen, chosen).reshape([-1, 1])).mean();
    let hybrid_loss = hybrid_loss + gaze_loss;

    let Some(retina) = spec.config.retina().filter(|_| config.spread_coef != 0.0) else { return hybrid_loss };
    let radius = retina.patch as f32 / spec.config.shape.width as f32;
    let boundary_loss = boundary_penalty(means.clone(), config.gaze_bound) * BOUNDARY_COEF;
    if steps == 1 {
        return hybrid_loss + boundary_loss * config.spread_coef;
    }
    let next_means = means.narrow(1, chosen + 1 - steps, steps - 1);
    let revisit_loss = inhibition_of_return(next_means, gazes.narrow(1, 0, steps - 1), radius);
    hybrid_loss + (revisit_loss + boundary_loss) * config.spread_coef
}

/// The weight of the reward after `step` in the return of the gaze of step `gaze`.
fn return_weight(reward: Reward, discount: f32, glimpses: usize, step: usize, gaze: usize) -> f32 {
    let discounted = |step: usize| step.checked_sub(gaze).map_or(0.0, |delay| discount.powi(delay as i32));
    match reward {
        _ if (step + 1).is_multiple_of(glimpses) => discounted(step),
        // A step's probability is also what the next one must improve on.
        Reward::Progress => discounted(step) - discounted(step + 1),
        Reward::Correct | Reward::Probability => 0.0,
    }
}

/// Which symbols are right.
enum Targets {
    /// One for each slot: `[B, S, 1, symbols]`.
    OneHot(Tensor<4>),
    /// The pairs of symbols that give the right label: `[B, 1, first, second]`.
    Joint(Tensor<4>),
}

impl Targets {
    fn new(space: &LabelSpace, labels: &[Vec<usize>], slots: usize, device: &Device) -> Self {
        let batch = labels.len();
        let symbols = space.symbols();
        if space.joint(0, 0).is_none() {
            return Self::OneHot(from_fn([batch, slots, 1, symbols], device, |[e, slot, _, symbol]| {
                (labels[e].get(slot) == Some(&symbol)).into()
            }));
        }
        Self::Joint(from_fn([batch, 1, symbols, symbols], device, |[e, _, a, b]| {
            (space.joint(a, b) == space.joint(labels[e][0], labels[e][1])).into()
        }))
    }

    /// The probability of being right after each step: `[B, S, G, symbols]` to `[B, S, G, 1]`.
    ///
    /// Of two digits, the first is right if any second completes it, and the second is judged with the first.
    fn likelihood(&self, probabilities: Tensor<4>) -> Tensor<4> {
        let weights = match self {
            Self::OneHot(weights) => weights.clone(),
            Self::Joint(pairs) => {
                let last_glimpse = probabilities.dims()[2] - 1;
                let first_digit =
                    probabilities.clone().narrow(1, 0, 1).narrow(2, last_glimpse, 1).swap_dims(2, 3);
                let can_be_completed = pairs.clone().max_dim(3).swap_dims(2, 3);
                let completes_first = (first_digit * pairs.clone()).sum_dim(2);
                Tensor::cat(vec![can_be_completed, completes_first], 1)
            }
        };
        (probabilities * weights).sum_dim(3)
    }

    /// For plain labels, it keeps its slope where the likelihood underflows.
    fn log_likelihood(&self, logits: Tensor<4>) -> Tensor<4> {
        match self {
            Self::OneHot(_) => self.likelihood(log_softmax(logits, 3)),
            Self::Joint(_) => (self.likelihood(softmax(logits, 3)) + 1e-20).log(),
        }
    }

    /// 1 where a step's likeliest symbol is right.
    fn is_correct(&self, probabilities: &Tensor<4>) -> Tensor<4> {
        let likeliest = (probabilities.clone() - probabilities.clone().max_dim(3)).equal_elem(0.0).float();
        self.likelihood(likeliest).clamp_max(1.0)
    }
}

fn from_fn(shape: [usize; 4], device: &Device, value: impl Fn([usize; 4]) -> f32) -> Tensor<4> {
    let [_, b, c, d] = shape;
    let index = |at: usize| [at / (b * c * d), at / (c * d) % b, at / d % c, at % d];
    upload((0..shape.iter().product()).map(index).map(value).collect(), shape, device)
}

#[cfg(test)]
mod tests;
