//! Turns action values into a choice.

use rand::RngExt;

use crate::rng::KeyedRng;

/// How a policy explores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exploration {
    /// With this chance any action, else a best one.
    Epsilon(f64),
    /// Chances in proportion to `exp(value / temperature)`.
    Softmax(f64),
}

impl Exploration {
    /// Always a best action.
    pub const GREEDY: Self = Self::Epsilon(0.0);

    /// The chance of each action. Equal values have equal chances.
    pub fn chances(self, values: &[f64]) -> impl Iterator<Item = f64> + Clone {
        let best = values.iter().copied().fold(f64::MIN, f64::max);
        let weight = move |&value: &f64| match self {
            Self::Softmax(temperature) if value != best => ((value - best) / temperature).exp(),
            _ => f64::from(value == best),
        };
        let (total, epsilon) = (
            values.iter().map(weight).sum::<f64>(),
            if let Self::Epsilon(epsilon) = self { epsilon } else { 0.0 },
        );
        values
            .iter()
            .map(move |value| epsilon / values.len() as f64 + (1.0 - epsilon) * weight(value) / total)
    }

    /// Draws an action.
    pub fn choose(self, values: &[f64], rng: &mut KeyedRng) -> usize {
        draw(self.chances(values), rng)
    }
}

/// The index on whose share of `[0, 1)` a uniform number falls.
pub fn draw(chances: impl Iterator<Item = f64>, rng: &mut KeyedRng) -> usize {
    let (mut left, mut last) = (rng.random::<f64>(), 0);
    // Rounding can leave a rest, which goes to the last index that has a chance.
    for (index, chance) in chances.enumerate().filter(|&(_, chance)| chance > 0.0) {
        (left, last) = (left - chance, index);
        if left < 0.0 {
            break;
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    #[test]
    fn chances_and_draws_match_hand_worked_cases() {
        let cases = [
            (Exploration::Epsilon(0.3), [2.0, 1.0, 2.0], [0.45, 0.1, 0.45]),
            (Exploration::Softmax(2.0), [1e4, 1e4 + 2.0 * 3_f64.ln(), 0.0], [0.25, 0.75, 0.0]),
            (Exploration::Softmax(0.0), [1.0, 3.0, 2.0], [0.0, 1.0, 0.0]),
        ];
        for (exploration, values, expected) in cases {
            let (mut rng, mut shares) = (keyed_rng(0, Purpose::Test, 0), [0.0; 3]);
            (0..10_000).for_each(|_| shares[exploration.choose(&values, &mut rng)] += 1e-4);
            for ((chance, share), expected) in exploration.chances(&values).zip(shares).zip(expected) {
                assert!((chance - expected).abs() < 1e-9 && (share - expected).abs() < 0.02);
            }
        }
    }
}
