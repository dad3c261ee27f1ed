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
    /// 1 up to the label's end.
    pub(super) is_labelled: Tensor<2>,
}

/// The slots that a batch with these `labels` needs.
pub(super) fn longest(labels: &[Vec<usize>]) -> usize {
    labels.iter().map(Vec::len).max().unwrap_or(1)
}

/// The labels as [`score`] takes them, for so many `steps`, of which so many `glimpses` are for each slot.
pub(super) fn upload_labels(
    space: &LabelSpace,
    labels: &[Vec<usize>],
    steps: usize,
    glimpses: usize,
    device: &Device,
) -> Tensor<2> {
    if space.joint(0, 0).is_none() {
        let symbol = |label: &Vec<usize>, step: usize| {
            label.get(step / glimpses).map_or(-1.0, |&symbol| symbol as f32)
        };
        let symbols = labels.iter().flat_map(|label| (0..steps).map(move |step| symbol(label, step)));
        return upload(symbols.collect(), [labels.len() * steps, 1], device);
    }
    // For each first digit, the second ones that complete it. Then the first digits that any does.
    let symbols = space.symbols();
    let mut right = Vec::new();
    for label in labels {
        let completes = |a: usize, b: usize| space.joint(a, b) == space.joint(label[0], label[1]);
        right.extend((0..symbols * symbols).map(|pair| f32::from(completes(pair / symbols, pair % symbols))));
        right.extend((0..symbols).map(|a| f32::from((0..symbols).any(|b| completes(a, b)))));
    }
    upload(right, [labels.len(), (symbols + 1) * symbols], device)
}

/// Scores `[B, T, symbols]` logits.
pub(super) fn score(space: &LabelSpace, labels: Tensor<2>, logits: Tensor<3>) -> StepScores {
    match space.joint(0, 0) {
        None => by_slot(labels, logits),
        Some(_) => jointly(labels, logits),
    }
}

/// Each slot has one right symbol, or −1 past the label's end.
fn by_slot(symbols: Tensor<2>, logits: Tensor<3>) -> StepScores {
    let [batch, steps, _] = logits.dims();
    let tracer = RowTracer::default();
    let [logits, symbol] = [logits.flatten(0, 1), symbols].map(|rows| tracer.vector(rows));
    let log_probs = logits.log_softmax();
    let likelihood = log_probs.detach().exp().gather(symbol);
    let is_correct = logits.equal(logits.largest()).gather(symbol);
    let [log_likelihood, likelihood, is_correct, is_labelled] = tracer.outputs([
        &[log_probs.gather(symbol)],
        &[likelihood],
        &[is_correct],
        &[1.0 - symbol.less(0.0)],
    ]);
    StepScores {
        log_likelihood: log_likelihood.reshape([batch, steps]),
        likelihood: likelihood.without_autodiff().reshape([batch, steps]),
        is_correct: is_correct.without_autodiff().reshape([batch, steps]),
        is_labelled: is_labelled.without_autodiff().reshape([batch, steps]),
    }
}

/// Of two digits, the first is right if any second completes it, and the second is judged with the first.
fn jointly(right: Tensor<2>, logits: Tensor<3>) -> StepScores {
    let [batch, steps, symbols] = logits.dims();
    let glimpses = steps / 2;
    let is_labelled = Tensor::ones([batch, steps], &right.device());
    let tracer = RowTracer::default();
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
        is_labelled,
    }
}
