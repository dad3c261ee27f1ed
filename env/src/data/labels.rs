//! Label spaces, and decoding a label from a model's probabilities.

const NUM_DIGITS: usize = 10;
/// The end-of-sequence symbol of a number.
pub const END: usize = NUM_DIGITS;
/// The length of the longest number. A shorter one is followed by [`END`].
pub const MAX_DIGITS: usize = 6;

/// The labels of a data set. A label is a sequence of *symbols*, and a model predicts one for each *slot*.
#[derive(Clone, Debug, PartialEq, Eq)]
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
        let symbols = self.decode(slots);
        (self.answer(&symbols), self.probability(slots, &symbols))
    }

    /// The symbols of the most probable label. For a number, each slot's most probable one up to [`END`].
    pub fn decode(&self, slots: &[impl AsRef<[f32]>]) -> Vec<usize> {
        let Some(distribution) = self.distribution(slots) else {
            let symbols: Vec<usize> = slots.iter().map(|slot| argmax(slot.as_ref())).collect();
            return symbols.split_inclusive(|&symbol| symbol == END).next().unwrap_or_default().to_vec();
        };
        self.symbols_of(argmax(&distribution))
    }

    /// The probability of the label that `symbols` encode.
    pub fn probability(&self, slots: &[impl AsRef<[f32]>], symbols: &[usize]) -> f32 {
        match self.distribution(slots) {
            Some(distribution) => distribution[self.class_of(symbols)],
            None => slots.iter().zip(symbols).map(|(slot, &symbol)| slot.as_ref()[symbol]).product(),
        }
    }

    /// The probability of each of the [`classes`](Self::classes), unless the labels are numbers.
    pub fn distribution(&self, slots: &[impl AsRef<[f32]>]) -> Option<Vec<f32>> {
        match self {
            Self::Class(_) => Some(slots[0].as_ref().to_vec()),
            Self::Number => None,
            Self::Pair | Self::Sum => {
                let mut distribution = vec![0.0; self.class_of(&[9, 9]) + 1];
                for [a, b] in digit_pairs() {
                    distribution[self.class_of(&[a, b])] += slots[0].as_ref()[a] * slots[1].as_ref()[b];
                }
                Some(distribution)
            }
        }
    }

    /// The names of the labels. Numbers are too many, so there they are those of the symbols.
    pub fn classes(&self) -> Vec<String> {
        match self {
            Self::Class(names) => names.clone(),
            Self::Number => (0..END).map(|digit| digit.to_string()).chain(["end".to_owned()]).collect(),
            Self::Pair | Self::Sum => {
                (0..=self.class_of(&[9, 9])).map(|class| self.answer(&self.symbols_of(class))).collect()
            }
        }
    }

    /// The index of a label among the [`classes`](Self::classes), or that of each symbol of a number.
    pub fn classes_in(&self, symbols: &[usize]) -> Vec<usize> {
        if *self == Self::Number { symbols.to_vec() } else { vec![self.class_of(symbols)] }
    }

    fn class_of(&self, symbols: &[usize]) -> usize {
        match (self, symbols) {
            (Self::Pair, &[a, b]) => {
                // The pairs whose lower digit is less come first: 10, then 9, and so on.
                let earlier: usize = (0..a.min(b)).map(|lower| NUM_DIGITS - lower).sum();
                earlier + a.abs_diff(b)
            }
            _ => symbols.iter().sum(),
        }
    }

    /// Some symbols that mean `class`.
    fn symbols_of(&self, class: usize) -> Vec<usize> {
        match self {
            Self::Class(_) | Self::Number => vec![class],
            Self::Pair | Self::Sum => {
                digit_pairs().find(|pair| self.class_of(pair) == class).unwrap_or_default().to_vec()
            }
        }
    }
}

fn digit_pairs() -> impl Iterator<Item = [usize; 2]> {
    (0..NUM_DIGITS).flat_map(|a| (0..NUM_DIGITS).map(move |b| [a, b]))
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
            let classes = space.classes();
            assert_eq!(classes.len(), expected);
            assert!(
                super::digit_pairs().all(|pair| classes[space.classes_in(&pair)[0]] == space.answer(&pair))
            );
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
