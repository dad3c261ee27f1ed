//! Exploration policies over action values (Sutton and Barto 2018, chapter 2).

use rand::RngExt;

use crate::rng::KeyedRng;

/// How actions are sampled from their values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exploration {
    /// ε-greedy: a uniformly random action with this probability, else a greedy one.
    Epsilon(f64),
    /// Boltzmann exploration at this temperature: probabilities proportional to `exp(value / temperature)`.
    Softmax(f64),
}

impl Exploration {
    /// Always a greedy action.
    pub(crate) const GREEDY: Self = Self::Epsilon(0.0);

    /// The probability of each action. Tied values have equal probabilities.
    pub fn chances(self, values: &[f64]) -> impl Iterator<Item = f64> + Clone {
        let max_value = values.iter().copied().fold(f64::MIN, f64::max);
        // The maximum is a case of its own, since a temperature of 0 would give it 0 / 0.
        let weight = move |value: f64| match self {
            _ if value == max_value => 1.0,
            Self::Epsilon(_) => 0.0,
            Self::Softmax(temperature) => ((value - max_value) / temperature).exp(),
        };
        let total_weight: f64 = values.iter().copied().map(weight).sum();
        let epsilon = match self {
            Self::Epsilon(epsilon) => epsilon,
            Self::Softmax(_) => 0.0,
        };
        let uniform = epsilon / values.len() as f64;
        values.iter().map(move |&value| uniform + (1.0 - epsilon) * weight(value) / total_weight)
    }

    /// Samples an action.
    pub fn choose(self, values: &[f64], rng: &mut KeyedRng) -> usize {
        sample_categorical(self.chances(values), rng)
    }
}

/// Samples an index with the given probabilities, by inverting their cumulative sum at one uniform draw.
pub fn sample_categorical(probabilities: impl Iterator<Item = f64>, rng: &mut KeyedRng) -> usize {
    let mut remaining: f64 = rng.random();
    let mut sampled = 0;
    // If rounding leaves a remainder, it goes to the last index with a positive probability.
    for (index, probability) in probabilities.enumerate().filter(|&(_, probability)| probability > 0.0) {
        sampled = index;
        remaining -= probability;
        if remaining < 0.0 {
            break;
        }
    }
    sampled
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    #[test]
    fn probabilities_and_sample_frequencies_match_hand_worked_cases() {
        const SAMPLES: u32 = 10_000;
        let cases = [
            (Exploration::Epsilon(0.3), [2.0, 1.0, 2.0], [0.45, 0.1, 0.45]),
            (Exploration::Softmax(2.0), [1e4, 1e4 + 2.0 * 3_f64.ln(), 0.0], [0.25, 0.75, 0.0]),
            (Exploration::Softmax(0.0), [1.0, 3.0, 2.0], [0.0, 1.0, 0.0]),
        ];
        for (exploration, values, expected) in cases {
            let mut rng = keyed_rng(0, Purpose::Test, 0);
            let mut frequencies = [0.0; 3];
            for _ in 0..SAMPLES {
                frequencies[exploration.choose(&values, &mut rng)] += 1.0 / f64::from(SAMPLES);
            }
            for (action, probability) in exploration.chances(&values).enumerate() {
                assert!((probability - expected[action]).abs() < 1e-9);
                assert!((frequencies[action] - expected[action]).abs() < 0.02);
            }
        }
    }
}
