//! How near a classifier's logits come to the labels.

use burn::prelude::*;
use foveate_env::data::LabelSpace;
use foveate_models::ops::{RowTracer, Value, upload};

/// Each is `[B, T]`. Only the first has a gradient.
pub(super) struct StepScores {
    pub(super) log_likelihood: Tensor<2>,
    /// The probability of being right after the step.
    pub(super) likelihood: Tensor<2>,
    /// 1 where the step's likeliest symbol is right.
    pub(super) is_correct: Tensor<2>,
}

/// Scores `[B, T, symbols]` logits, of which so many `glimpses` are for each slot.
pub(super) fn score(
    space: &LabelSpace,
    labels: &[Vec<usize>],
    logits: Tensor<3>,
    glimpses: usize,
) -> StepScores {
    match space.joint(0, 0) {
        None => by_slot(labels, logits, glimpses),
        Some(_) => jointly(space, labels, logits),
    }
}

/// Each slot has one right symbol, or none past the label's end.
fn by_slot(labels: &[Vec<usize>], logits: Tensor<3>, glimpses: usize) -> StepScores {
    let [batch, steps, _] = logits.dims();
    let symbol =
        |label: &Vec<usize>, step: usize| label.get(step / glimpses).map_or(-1.0, |&symbol| symbol as f32);
    let symbols = labels.iter().flat_map(|label| (0..steps).map(move |step| symbol(label, step)));
    let symbols = upload(symbols.collect(), [batch * steps, 1], &logits.device().without_autodiff());
    let tracer = RowTracer::default();
    let [logits, symbol] = [logits.flatten(0, 1), symbols].map(|rows| tracer.vector(rows));
    let log_probs = logits.log_softmax();
    let likelihood = log_probs.detach().exp().gather(symbol);
    let is_correct = logits.equal(logits.largest()).gather(symbol);
    let [log_likelihood, likelihood, is_correct] =
        tracer.outputs([&[log_probs.gather(symbol)], &[likelihood], &[is_correct]]);
    StepScores {
        log_likelihood: log_likelihood.reshape([batch, steps]),
        likelihood: likelihood.without_autodiff().reshape([batch, steps]),
        is_correct: is_correct.without_autodiff().reshape([batch, steps]),
    }
}

/// Of two digits, the first is right if any second completes it, and the second is judged with the first.
fn jointly(space: &LabelSpace, labels: &[Vec<usize>], logits: Tensor<3>) -> StepScores {
    let [batch, steps, symbols] = logits.dims();
    let glimpses = steps / 2;
    // For each first digit, the second ones that complete it. Then the first digits that any does.
    let mut right = Vec::new();
    for label in labels {
        let completes = |a: usize, b: usize| space.joint(a, b) == space.joint(label[0], label[1]);
        right.extend((0..symbols * symbols).map(|pair| f32::from(completes(pair / symbols, pair % symbols))));
        right.extend((0..symbols).map(|a| f32::from((0..symbols).any(|b| completes(a, b)))));
    }
    let tracer = RowTracer::default();
    let right = upload(right, [batch, (symbols + 1) * symbols], &logits.device().without_autodiff());
    let right = tracer.chunks(right, symbols);
    let logits = tracer.chunks(logits.flatten(1, 2), symbols);
    let likelihoods = |probabilities: fn(Value) -> Value| {
        let first_digit = probabilities(logits[glimpses - 1]);
        let completions = (0..symbols).map(|a| first_digit.gather(a as f32) * right[a]);
        let weights = [right[symbols], completions.reduce(|sum, term| sum + term).expect("there are digits")];
        Vec::from_iter((0..steps).map(|step| (probabilities(logits[step]) * weights[step / glimpses]).sum()))
    };
    let likelihood = likelihoods(|logits| logits.softmax());
    let log_likelihood = Vec::from_iter(likelihood.iter().map(|&likelihood| (likelihood + 1e-20).ln()));
    let is_correct = likelihoods(|logits| logits.equal(logits.largest()));
    let is_correct = Vec::from_iter(is_correct.iter().map(|count| count.min(1.0)));
    let [log_likelihood, likelihood, is_correct] =
        tracer.outputs([&log_likelihood, &likelihood, &is_correct]);
    StepScores {
        log_likelihood,
        likelihood: likelihood.without_autodiff(),
        is_correct: is_correct.without_autodiff(),
    }
}
