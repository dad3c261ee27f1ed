use foveate_env::data::{END, LabelSpace};
use foveate_models::networks::LocationSource;
use foveate_models::ops::backend::flex;
use foveate_models::ops::values;

use super::*;
use crate::config::Config;
use crate::tasks::digits::ClassifyConfig;
use crate::tasks::digits::targets::upload_labels;

/// The loss of one image without gazes, where each slot spreads its probability over a few symbols.
fn classification_loss(
    labels: LabelSpace,
    changes: &[&str],
    slots: &[&[(usize, f32)]],
    truth: &[usize],
) -> f32 {
    let config = Config::load("svhn-conv", changes).unwrap().task::<ClassifyConfig>().unwrap().clone();
    let count = labels.symbols();
    let spec = ClassifierSpec::new(config, labels, &flex());
    let logit = |slot: usize, symbol: usize| {
        slots[slot]
            .iter()
            .find(|(known, _)| *known == symbol)
            .map_or(-99.0, |(_, probability)| probability.ln())
    };
    let logits = matrix([slots.len(), count], &flex(), logit).unsqueeze();
    let locations = LocationSource::Given(Tensor::zeros([1, 1, 2], &flex()));
    let plan = GlimpsePlan { first_gaze: Tensor::zeros([1, 2], &flex()), locations, map_noise: None };
    let labels = upload_labels(&spec.labels, &[truth.to_vec()], slots.len(), 1, &flex());
    values(loss(&spec, ClassifierOutput::new(logits, None), &plan, labels, Tensor::ones([1, 1], &flex())))[0]
}

#[track_caller]
fn assert_likelihood(loss: f32, expected: f32) {
    assert!(((-loss).exp() - expected).abs() < 1e-5, "{} is not {expected}", (-loss).exp());
}

#[test]
fn two_digits_are_judged_by_their_answer_alone() {
    let slots: [&[_]; 2] = [&[(1, 0.5), (2, 0.3), (7, 0.2)], &[(1, 0.4), (2, 0.5), (3, 0.1)]];
    // The first digit can be completed with 0.8, and both orders have 0.5 · 0.5 + 0.3 · 0.4.
    for truth in [[1, 2], [2, 1]] {
        assert_likelihood(classification_loss(LabelSpace::Pair, &[], &slots, &truth), 0.8 * 0.37);
    }
    for truth in [[0, 4], [2, 2]] {
        assert_likelihood(
            classification_loss(LabelSpace::Sum, &[], &slots, &truth),
            0.8 * (0.5 * 0.1 + 0.3 * 0.5),
        );
    }
}

#[test]
fn a_number_counts_up_to_its_end_or_its_first_wrong_digit() {
    let slots: [&[_]; 4] =
        [&[(1, 0.9), (2, 0.1)], &[(0, 0.4), (6, 0.6)], &[(END, 0.5), (3, 0.5)], &[(9, 1.0)]];
    let number = |stop| classification_loss(LabelSpace::Number, &[stop], &slots, &[1, 0, END]);
    assert_likelihood(number("train.stop_at_error=false"), 0.9 * 0.4 * 0.5);
    assert_likelihood(number("train.stop_at_error=true"), 0.9 * 0.4);
}

#[test]
fn a_hopeless_answer_costs_its_whole_logit() {
    assert!((classification_loss(LabelSpace::digit(), &[], &[&[(3, 1.0)]], &[4]) - 99.0).abs() < 1e-3);
}

#[test]
fn returns_match_hand_worked_cases() {
    // Two slots of two steps, and the gaze of step 1.
    let rewards = [0.2, 0.6, 0.1, 0.9];
    let total =
        |reward| (0..4).map(|step| rewards[step] * return_weight(reward, 0.5, 2, step, 1)).sum::<f32>();
    assert!((total(Reward::Probability) - (0.6 + 0.25 * 0.9)).abs() < 1e-6);
    assert!((total(Reward::Progress) - (0.4 + 0.5 * 0.1 + 0.25 * 0.8)).abs() < 1e-6);
}
