//! The policy's loss: its beliefs against the truth, and its actions against the teacher's or by PPO.

use burn::prelude::*;
use foveate_models::networks::{PolicyHeads, PolicyInputs, TrackingPolicy};
use foveate_models::nn::loss::{binary_cross_entropy, cross_entropy};
use foveate_models::ops::{RowTracer, indices, mean, upload_rows};
use foveate_models::rl::{ActionDistribution, clipped_surrogate};

use super::config::LossConfig;
use super::rollout::Rollout;
use crate::tracker::{POLICY, look_logit};

const BOX_COEF: f32 = 3.0;
/// The weight of a step in which no option is on the object. Whatever is followed then, little more is lost.
const ASTRAY_WEIGHT: f32 = 0.3;
const VALUE_COEF: f32 = 1.0;

/// The policy's heads and the critic's values for whole episodes.
pub(super) fn unroll(
    policy: &TrackingPolicy,
    steps: &Rollout,
    episodes: usize,
    device: &Device,
) -> (PolicyHeads, Tensor<2>) {
    let count = steps.best.len();
    let upload = |numbers: &[f32], rows| upload_rows(numbers.to_vec(), rows, device);
    let inputs = PolicyInputs {
        cues: upload(&steps.cues, count * POLICY.options),
        context: upload(&steps.context, count),
        offered: upload(&steps.offered, count),
    };
    policy.unroll(inputs, upload(&steps.hints, count), episodes)
}

pub(super) fn loss(heads: PolicyHeads, values: Tensor<2>, steps: &Rollout, config: LossConfig) -> Tensor<1> {
    let device = values.device().without_autodiff();
    let count = steps.best.len();
    let upload = |numbers: &[f32]| upload_rows(numbers.to_vec(), count, &device);
    let column = |numbers: &[f32], index: usize| Vec::from_iter(numbers.chunks(3).map(|row| row[index]));
    let rows_of = |head: Tensor<2>, options: &[f32]| {
        let rows = options.iter().enumerate().map(|(step, &option)| step * POLICY.options + option as usize);
        head.select(0, indices(rows, &device))
    };
    let followed = column(&steps.actions, 0);
    let finds = rows_of(heads.finds, &followed);

    let over_options = |logits: Tensor<2>, labels: &[f32]| {
        let tracer = RowTracer::default();
        let [logits, labels, offered] =
            [logits.reshape([count, POLICY.options]), upload(labels), upload(&steps.offered)]
                .map(|rows| tracer.vector(rows));
        tracer.mean((binary_cross_entropy(logits, labels) * offered).sum())
    };
    let beliefs = over_options(heads.on_object, &steps.on_object)
        + cross_entropy(heads.whereabouts, upload(&steps.whereabouts).int()) * 0.5
        + box_loss(rows_of(heads.pulls, &steps.best), upload(&steps.pulls), upload(&steps.errors)) * BOX_COEF
        + mean((values - upload(&steps.returns)).square()) * VALUE_COEF;

    let tracer = RowTracer::default();
    let imitation = follow_loss(heads.follow.clone(), upload(&steps.best), upload(&steps.on_object))
        + over_options(heads.trust.clone(), &steps.trustworthy) * 0.3
        + tracer
            .mean(binary_cross_entropy(tracer.vector(finds.clone()), tracer.vector(upload(&steps.finds))));
    let supervised = beliefs + imitation * config.imitation_coef;
    if config.ppo_coef == 0.0 {
        return supervised;
    }

    let tracer = RowTracer::default();
    let looks = tracer.output(look_logit(tracer.vector(finds), tracer.vector(upload(&steps.prices))));
    let trust = rows_of(heads.trust, &followed);
    let trust = Tensor::cat(vec![trust.zeros_like(), trust], 1);
    // Each part of the action has a ratio of its own, so that none is clipped for another's change.
    let surrogate = |(part, logits): (usize, Tensor<2>)| {
        let [taken, behaviour] = [&steps.actions, &steps.log_probs].map(|rows| upload(&column(rows, part)));
        let log_prob = ActionDistribution::new(logits, None).log_prob(taken);
        mean(clipped_surrogate(log_prob, behaviour, upload(&steps.advantages), config.clip))
    };
    let surrogates = [heads.follow, trust, looks].into_iter().enumerate().map(surrogate);
    surrogates.fold(supervised, |sum, part| sum + part * config.ppo_coef)
}

fn follow_loss(logits: Tensor<2>, best: Tensor<2>, on_object: Tensor<2>) -> Tensor<1> {
    let tracer = RowTracer::default();
    let weight = tracer.vector(on_object).largest().max(ASTRAY_WEIGHT);
    tracer.mean(-tracer.vector(logits).log_softmax().gather(tracer.vector(best)) * weight)
}

/// The sum of the edges' errors once the box has been pulled, which for a near box is about 1 less its overlap.
fn box_loss(shares: Tensor<2>, pulls: Tensor<2>, errors: Tensor<2>) -> Tensor<1> {
    let tracer = RowTracer::default();
    let shares = tracer.vector(shares);
    let edges = tracer.vectors::<4>(pulls).into_iter().zip(tracer.scalars(errors));
    let misses = edges.map(|(pulls, error)| ((shares * pulls).sum() - error).abs().min(1.0));
    tracer.mean(misses.reduce(|sum, miss| sum + miss).expect("a box has edges"))
}
