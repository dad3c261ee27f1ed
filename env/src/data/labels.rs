//! Label spaces, and decoding a label from a model's probabilities.

const NUM_DIGITS: usize = 10;
/// The end-of-sequence symbol of a number.
pub const END: usize = NUM_DIGITS;
/// The length of the longest number. A shorter one is followed by [`END`].
pub const MAX_DIGITS: usize = 6;

/// The labels of a data set. A label is a sequence of *symbols*, and a model predicts one for each *slot*.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelSpace {
    /// One of these classes.
    Class(Vec<String>),
    /// A number of up to [`MAX_DIGITS`] digits.
    Number,
    /// Two digits in any order, which makes 55 labels.
    Pair,
    /// The sum of two digits, which makes 19 labels.
    Sum,
}

impl LabelSpace {
    /// The classes 0 to 9.
    pub fn digit() -> Self {
        Self::Class((0..NUM_DIGITS).map(|digit| digit.to_string()).collect())
    }

    /// The size of the vocabulary: the number of symbols that a slot can hold.
    pub fn symbols(&self) -> usize {
        match self {
            Self::Class(names) => names.len(),
            Self::Number => END + 1,
            Self::Pair | Self::Sum => NUM_DIGITS,
        }
    }

    /// The length of the longest label.
    pub fn slots(&self) -> usize {
        match self {
            Self::Class(_) => 1,
            Self::Number => MAX_DIGITS,
            Self::Pair | Self::Sum => 2,
        }
    }

    /// For `Pair` and `Sum`, where several pairs of digits mean the same label: that label's id, below 100.
    pub fn joint(&self, a: usize, b: usize) -> Option<usize> {
        match self {
            Self::Pair => Some(NUM_DIGITS * a.min(b) + a.max(b)),
            Self::Sum => Some(a + b),
            Self::Class(_) | Self::Number => None,
        }
    }

    /// The label that `symbols` encode, as text.
    pub fn answer(&self, symbols: &[usize]) -> String {
        match self {
            Self::Class(names) => names[symbols[0]].clone(),
            Self::Number => {
                symbols.iter().take_while(|&&symbol| symbol != END).map(usize::to_string).collect()
            }
            Self::Pair => format!("{} {}", symbols[0].min(symbols[1]), symbols[0].max(symbols[1])),
            Self::Sum => (symbols[0] + symbols[1]).to_string(),
        }
    }

    /// The predicted label as text, and its probability, from probabilities of shape `[slots][symbols]`.
    pub fn decide(&self, slots: &[&[f32]]) -> (String, f32) {
        match self {
            Self::Class(_) | Self::Number => self.decode_greedy(slots),
            Self::Pair | Self::Sum => self.decode_marginal(slots[0], slots[1]),
        }
    }

    /// The most probable symbol of each slot, up to and including [`END`].
    fn decode_greedy(&self, slots: &[&[f32]]) -> (String, f32) {
        let mut symbols = Vec::new();
        let mut probability = 1.0;
        for slot in slots {
            let symbol = argmax(slot);
            symbols.push(symbol);
            probability *= slot[symbol];
            if symbol == END {
                break;
            }
        }
        (self.answer(&symbols), probability)
    }

    /// The most probable label, summed over all pairs of digits that mean it.
    fn decode_marginal(&self, first: &[f32], second: &[f32]) -> (String, f32) {
        const MAX_LABELS: usize = NUM_DIGITS * NUM_DIGITS;
        let mut probabilities = [0.0; MAX_LABELS];
        let mut representatives = [[0; 2]; MAX_LABELS];
        for (a, p_a) in first[..NUM_DIGITS].iter().enumerate() {
            for (b, p_b) in second[..NUM_DIGITS].iter().enumerate() {
                let label = self.joint(a, b).unwrap_or_default();
                probabilities[label] += p_a * p_b;
                representatives[label] = [a, b];
            }
        }
        let best = argmax(&probabilities);
        (self.answer(&representatives[best]), probabilities[best])
    }
}

/// The index of the first largest value, or 0 if there is none.
pub fn argmax(values: &[f32]) -> usize {
    // `max_by` returns the last maximum.
    (0..values.len()).rev().max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn pairs_have_55_labels_and_sums_19() {
        for (space, expected) in [(LabelSpace::Pair, 55), (LabelSpace::Sum, 19)] {
            let digit_pairs = (0..10).flat_map(|a| (0..10).map(move |b| (a, b)));
            let labels: HashSet<_> =
                digit_pairs.map(|(a, b)| (space.answer(&[a, b]), space.joint(a, b))).collect();
            assert_eq!(labels.len(), expected);
            let (texts, ids): (HashSet<_>, HashSet<_>) = labels.into_iter().unzip();
            assert_eq!(texts.len(), expected);
            assert_eq!(ids.len(), expected);
        }
    }

    #[test]
    fn the_most_probable_sum_need_not_be_that_of_the_most_probable_digits() {
        let slot = [0.0, 0.6, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        let (label, probability) = LabelSpace::Sum.decide(&[&slot, &slot]);
        assert_eq!(label, "3");
        assert!((probability - 0.48).abs() < 1e-6);
    }

    #[test]
    fn a_number_ends_at_its_end_symbol() {
        let peaked_at = |symbol: usize| {
            let mut slot = [0.05; END + 1];
            slot[symbol] = 0.5;
            slot
        };
        let slots = [1, 0, END, 7].map(peaked_at);
        let (label, probability) = LabelSpace::Number.decide(&slots.each_ref().map(|slot| &slot[..]));
        assert_eq!(label, "10");
        assert_eq!(probability, 0.125);
    }
}
