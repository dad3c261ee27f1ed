//! Temperature scaling (Guo et al. 2017): one number makes a classifier as sure as it is right.

use foveate_env::data::LabelSpace;

/// The search goes from `exp(-MAX_LOG)` to `exp(MAX_LOG)`.
const MAX_LOG: f64 = 3.0;
const SEARCH_STEPS: usize = 14;
/// The deviation of a prior on the temperature's logarithm. Without it, a few right answers would mean certainty.
const PRIOR_STD: f64 = 0.5;

/// The probability of each symbol, as `[slots][symbols]`.
pub(crate) type Slots = Vec<Vec<f32>>;

/// `softmax(logits / temperature)`, from `softmax(logits)`.
pub(crate) fn with_temperature(probabilities: &[f32], temperature: f32) -> Vec<f32> {
    let power = f64::from(temperature).recip();
    let weights = Vec::from_iter(probabilities.iter().map(|&probability| f64::from(probability).powf(power)));
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| (weight / total) as f32).collect()
}

pub(crate) fn calibrate(slots: &Slots, temperature: f32) -> Slots {
    slots.iter().map(|slot| with_temperature(slot, temperature)).collect()
}

/// The most probable temperature, given what a network made of held-out examples, and their labels.
pub(super) fn fit(space: &LabelSpace, examples: &[(Slots, Vec<usize>)]) -> f32 {
    let cost = |log_temperature: f64| {
        let nll = |(slots, label): &(Slots, Vec<usize>)| {
            let probability = space.probability(&calibrate(slots, log_temperature.exp() as f32), label);
            -f64::from(probability.max(f32::MIN_POSITIVE)).ln()
        };
        examples.iter().map(nll).sum::<f64>() + 0.5 * (log_temperature / PRIOR_STD).powi(2)
    };
    // Ternary search.
    let mut low = -MAX_LOG;
    let mut high = MAX_LOG;
    for _ in 0..SEARCH_STEPS {
        let third = (high - low) / 3.0;
        if cost(low + third) < cost(high - third) {
            high -= third;
        } else {
            low += third;
        }
    }
    low.midpoint(high).exp() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How sure a network becomes that says 0.99 each time, and is right so many times out of `count`.
    fn calibrated(right: usize, count: usize) -> f32 {
        let space = LabelSpace::Class(vec!["a".to_owned(), "b".to_owned()]);
        let slots = vec![vec![0.99, 0.01]];
        let examples =
            Vec::from_iter((0..count).map(|index| (slots.clone(), vec![usize::from(index >= right)])));
        calibrate(&slots, fit(&space, &examples))[0][0]
    }

    #[test]
    fn confidence_becomes_the_share_of_right_answers_as_far_as_the_examples_show_it() {
        assert!((calibrated(1600, 2000) - 0.8).abs() < 0.01);
        assert!((0.99..0.995).contains(&calibrated(4, 4)));
    }
}
