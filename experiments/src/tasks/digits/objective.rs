//! The hybrid loss of Mnih et al. 2014: the likelihood of the label, and REINFORCE for the gazes.
//!
//! A label has a symbol in each of its `S` slots, and the network takes `G` glimpses for each: `T = S × G`.

use burn::prelude::*;
use foveate_models::networks::{ClassifierOutput, GlimpsePlan, GlimpseTrace, MapTrace};
use foveate_models::ops::{RowTracer, matmul, mean, upload};
use foveate_models::rl::{boundary_penalty, gaussian_log_density, inhibition_of_return, reinforce};

use super::config::Reward;
use super::spec::ClassifierSpec;
use super::targets::{StepScores, score};

/// A gaze 0.3 past the bound along one axis then costs about as much as a revisit.
const BOUNDARY_COEF: f32 = 20.0;

/// `labels` are from [`upload_labels`](super::targets::upload_labels), and `std` is the `[1, 1]` spread of the gazes.
pub(super) fn loss(
    spec: &ClassifierSpec,
    output: ClassifierOutput,
    plan: &GlimpsePlan,
    labels: Tensor<2>,
    std: Tensor<2>,
) -> Tensor<1> {
    let config = spec.config.loss;
    let device = &spec.device;
    let glimpses = spec.config.glimpses;
    let [batch, steps, _] = output.logits.dims();
    let StepScores { log_likelihood, likelihood, is_correct, is_labelled } =
        score(&spec.labels, labels, output.logits);

    // Slots count up to a label's end, or up to the first error, as in Ba et al. 2014.
    let mut mask = is_labelled;
    if config.stop_at_error && spec.labels.joint(0, 0).is_none() {
        let ends_earlier_slot = |end: usize, step: usize| (end + 1).is_multiple_of(glimpses) && end < step;
        let earlier_slots = matrix([steps, steps], device, |end, step| ends_earlier_slot(end, step).into());
        mask = mask * matmul(1.0 - is_correct.clone(), earlier_slots).equal_elem(0.0).float();
    }
    let glimpse_coef =
        |step: usize| if (step + 1).is_multiple_of(glimpses) { 1.0 } else { config.early_coef };
    let rewards = if config.reward == Reward::Correct { is_correct } else { likelihood };
    let tracer = RowTracer::default();
    let [log_likelihood, coefs, counts, rewards] =
        [log_likelihood, matrix([1, steps], device, |_, step| glimpse_coef(step)), mask.clone(), rewards]
            .map(|rows| tracer.vector(rows));
    let nll = -(log_likelihood * coefs * counts).sum();
    let Some(trace) = output.trace.filter(|_| plan.locations.is_policy()) else { return tracer.mean(nll) };
    let [nll, rewards] = tracer.outputs([&[nll], &[rewards * counts]]);

    // The network chose the last `chosen` gazes.
    let GlimpseTrace { gazes, means, baselines } = trace;
    let chosen = means.dims()[1];
    let first_chosen = steps - chosen;
    let return_weights = matrix([steps, chosen], device, |step, choice| {
        return_weight(config.reward, config.discount, glimpses, step, first_chosen + choice)
    });
    let returns = matmul(rewards.without_autodiff(), return_weights); // [B, chosen]
    let rows = |values: Tensor<3>| values.reshape([(batch * chosen) as i32, -1]);
    let samples = sampled_gazes(means.clone(), plan.locations.values());
    let tracer = RowTracer::default();
    let [sample, mean_gaze, std] = [samples, rows(means.clone()), std].map(|rows| tracer.vector(rows));
    let mut log_prob = tracer.output(gaussian_log_density(sample, mean_gaze, std));
    let mut entropy_loss = None;
    if let Some(MapTrace { log_probs, entropies, .. }) = output.map_trace {
        let is_first = matrix([1, glimpses], device, |_, glimpse| (glimpse == 0).into());
        log_prob = log_prob + rows(log_probs * is_first.unsqueeze());
        // Before the classifier can read, rewards are noise, and the map could settle on the empty ground.
        entropy_loss = Some(mean(entropies) * -config.entropy_coef);
    }
    let gaze_losses = reinforce(log_prob, returns.reshape([-1, 1]), rows(baselines), config.pg_coef);
    let tracer = RowTracer::default();
    let gaze_losses = tracer.vector(gaze_losses.reshape([batch, chosen]));
    let gaze_loss = (gaze_losses * tracer.vector(mask.narrow(1, first_chosen, chosen))).sum() / chosen as f32;
    let hybrid_loss = tracer.mean(tracer.vector(nll) + gaze_loss);
    let hybrid_loss = entropy_loss.into_iter().fold(hybrid_loss, |sum, term| sum + term);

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

/// `[B, chosen, 2]` means plus the last of the `[B, T, 2]` noise, as `[B × chosen, 2]`.
fn sampled_gazes(means: Tensor<3>, noise: Tensor<3>) -> Tensor<2> {
    let tracer = RowTracer::default();
    let [means, noise] =
        [means, noise].map(|points| tracer.chunks(points.without_autodiff().flatten(1, 2), 2));
    let samples = means.iter().zip(&noise[noise.len() - means.len()..]).map(|(&mean, &noise)| mean + noise);
    tracer.matrix(&Vec::from_iter(samples)).reshape([-1, 2])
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

fn matrix(
    shape @ [rows, columns]: [usize; 2],
    device: &Device,
    value: impl Fn(usize, usize) -> f32,
) -> Tensor<2> {
    upload((0..rows * columns).map(|at| value(at / columns, at % columns)).collect(), shape, device)
}

#[cfg(test)]
mod tests;
