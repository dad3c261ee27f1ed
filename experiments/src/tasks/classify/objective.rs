//! A classifier's loss: the likelihood of the right answer, and REINFORCE for the gazes.

use burn::prelude::*;
use burn::tensor::activation::{log_softmax, softmax};
use foveate_env::data::LabelSpace;
use foveate_models::policy::{ClassifierOutput, GlimpsePlan, GlimpseTrace};
use foveate_models::rl;

use super::network::ClassifierSpec;
use crate::config::Reward;

/// Straying 0.3 too far along one axis costs about as much as a revisit.
const STRAY_WEIGHT: f32 = 20.0;

/// Which symbols are right.
enum Key {
    /// One for each slot: `[batch, slots, 1, symbols]`.
    Each(Tensor<4>),
    /// Pairs that give the right answer: `[batch, 1, first, second]`.
    Joint(Tensor<4>),
}

impl Key {
    fn new(question: &LabelSpace, truths: &[Vec<usize>], slots: usize, device: &Device) -> Self {
        let (batch, count) = (truths.len(), question.symbols());
        if question.joint(0, 0).is_none() {
            return Self::Each(table([batch, slots, 1, count], device, |[e, slot, _, symbol]| {
                (truths[e].get(slot) == Some(&symbol)).into()
            }));
        }
        Self::Joint(table([batch, 1, count, count], device, |[e, _, a, b]| {
            (question.joint(a, b) == question.joint(truths[e][0], truths[e][1])).into()
        }))
    }

    /// The probability of being right after each step: `[batch, slots, steps, symbols]` to `[…, 1]`.
    ///
    /// Of two digits, the first is right if any second completes it, and the second is judged with the first.
    fn chance(&self, beliefs: Tensor<4>) -> Tensor<4> {
        let weights = match self {
            Self::Each(weights) => weights.clone(),
            Self::Joint(pairs) => {
                let first =
                    beliefs.clone().narrow(1, 0, 1).narrow(2, beliefs.dims()[2] - 1, 1).swap_dims(2, 3);
                Tensor::cat(
                    vec![pairs.clone().max_dim(3).swap_dims(2, 3), (first * pairs.clone()).sum_dim(2)],
                    1,
                )
            }
        };
        (beliefs * weights).sum_dim(3)
    }

    /// The log of [`chance`](Self::chance). For plain labels it keeps its slope where the chance underflows.
    fn log_chance(&self, logits: Tensor<4>) -> Tensor<4> {
        match self {
            Self::Each(_) => self.chance(log_softmax(logits, 3)),
            Self::Joint(_) => (self.chance(softmax(logits, 3)) + 1e-20).log(),
        }
    }

    /// [`chance`](Self::chance) if each step gave its likeliest symbol.
    fn verdicts(&self, beliefs: &Tensor<4>) -> Tensor<4> {
        self.chance((beliefs.clone() - beliefs.clone().max_dim(3)).equal_elem(0.0).float()).clamp_max(1.0)
    }
}

fn table(shape: [usize; 4], device: &Device, value: impl Fn([usize; 4]) -> f32) -> Tensor<4> {
    let [_, b, c, d] = shape;
    let values =
        (0..shape.iter().product()).map(|at| value([at / (b * c * d), at / (c * d) % b, at / d % c, at % d]));
    Tensor::from_data(TensorData::new(values.collect(), shape), device)
}

pub(super) fn loss(
    spec: &ClassifierSpec,
    reading: ClassifierOutput,
    glances: &GlimpsePlan,
    truths: &[Vec<usize>],
    std: f32,
) -> Tensor<1> {
    let (train, device, per_slot) = (&spec.settings.train, &spec.device, spec.steps(1));
    let [batch, steps, symbols] = reading.logits.dims();
    let slots = steps / per_slot;
    let key = Key::new(&spec.question, truths, slots, device);
    let logits = reading.logits.reshape([batch, slots, per_slot, symbols]);
    let beliefs = softmax(logits.clone().without_autodiff(), 3);

    let mut counts =
        table([batch, slots, per_slot, 1], device, |[e, slot, ..]| (slot < truths[e].len()).into());
    if train.stop_at_error && matches!(key, Key::Each(_)) {
        let wrong: Tensor<4> = 1.0 - key.verdicts(&beliefs).narrow(2, per_slot - 1, 1);
        counts = counts * (wrong.clone().cumsum(1) - wrong).equal_elem(0.0).float();
    }
    let weight = |[_, _, t, _]: [usize; 4]| if t + 1 == per_slot { 1.0 } else { train.early_weight as f32 };
    let weights = counts.clone() * table([1, 1, per_slot, 1], device, |at| -weight(at) / batch as f32);
    let labelling = (key.log_chance(logits) * weights).sum();
    let Some(GlimpseTrace { gazes, means, baselines }) = reading.path.filter(|_| glances.free) else {
        return labelling;
    };

    let chosen = means.dims()[1];
    let earned = if train.reward == Reward::Correct { key.verdicts(&beliefs) } else { key.chance(beliefs) };
    let credit = table([1, 1, steps, chosen], device, |[_, _, step, choice]| {
        credit(train.reward, train.discount as f32, per_slot, step, choice + steps - chosen)
    });
    let counts = counts.reshape([batch, steps]);
    let returns = (earned.reshape([batch, steps]) * counts.clone()).matmul(credit.reshape([steps, chosen]));
    let rows = |values: Tensor<3>| values.reshape([(batch * chosen) as i32, -1]);
    let sample = means.clone().without_autodiff() + glances.cues.clone().narrow(1, steps - chosen, chosen);
    let log_p = rl::log_density(rows(sample), rows(means.clone()), std);
    let looking =
        rl::reinforce(log_p, returns.reshape([-1, 1]), rows(baselines), train.reinforce_weight as f32);
    let total = labelling + (looking * counts.narrow(1, steps - chosen, chosen).reshape([-1, 1])).mean();
    if train.spread_weight == 0.0 {
        return total;
    }
    let radius = spec.settings.model.patch as f32 / spec.shape.width as f32;
    let straying = rl::straying(means.clone(), train.spread_reach as f32) * STRAY_WEIGHT;
    let (later, seen) = (means.narrow(1, chosen + 1 - steps, steps - 1), gazes.narrow(1, 0, steps - 1));
    total + (rl::crowding(later, seen, radius) + straying) * train.spread_weight as f32
}

/// The share of what was earned after `step` in the return of the gaze of step `gaze`.
fn credit(reward: Reward, discount: f32, per_slot: usize, step: usize, gaze: usize) -> f32 {
    let discounted = |step: usize| step.checked_sub(gaze).map_or(0.0, |later| discount.powi(later as i32));
    match reward {
        _ if (step + 1).is_multiple_of(per_slot) => discounted(step),
        // A step's chance is also what the next one must improve on.
        Reward::Progress => discounted(step) - discounted(step + 1),
        Reward::Correct | Reward::Probability => 0.0,
    }
}

#[cfg(test)]
mod tests;
