//! The labels that a data set can have.

/// The symbol that ends a number.
pub const END: usize = 10;
/// The digits of the longest number. A shorter one is followed by [`END`].
pub const MAX_DIGITS: usize = 6;

/// What is asked about an image. A model answers with one symbol for each *slot*.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelSpace {
    /// Which of these classes is it?
    Class(Vec<String>),
    /// Which number is written there?
    Number,
    /// Which two digits are there, in any order? There are 55 answers.
    Pair,
    /// What is the sum of the two digits? There are 19 answers.
    Sum,
}

impl LabelSpace {
    /// The classes 0 to 9.
    pub fn digit() -> Self {
        Self::Class((0..10).map(|digit| digit.to_string()).collect())
    }

    /// The symbols that a slot can hold.
    pub fn symbols(&self) -> usize {
        match self {
            Self::Class(names) => names.len(),
            Self::Number => END + 1,
            Self::Pair | Self::Sum => 10,
        }
    }

    /// The slots of the longest answer.
    pub fn slots(&self) -> usize {
        match self {
            Self::Class(_) => 1,
            Self::Number => MAX_DIGITS,
            Self::Pair | Self::Sum => 2,
        }
    }

    /// Where several pairs of symbols give the same answer: a number below 100 for that answer.
    pub fn joint(&self, a: usize, b: usize) -> Option<usize> {
        match self {
            Self::Pair => Some(10 * a.min(b) + a.max(b)),
            Self::Sum => Some(a + b),
            Self::Class(_) | Self::Number => None,
        }
    }

    /// The answer that `symbols` spell.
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

    /// The likeliest answer and its probability, from those of each slot's symbols.
    pub fn decide(&self, slots: &[&[f32]]) -> (String, f32) {
        if self.joint(0, 0).is_some() {
            let (mut totals, mut spellings) = ([0.0; 100], [[0; 2]; 100]);
            for (a, b) in (0..100).map(|pair| (pair / 10, pair % 10)) {
                let answer = self.joint(a, b).unwrap_or_default();
                totals[answer] += slots[0][a] * slots[1][b];
                spellings[answer] = [a, b];
            }
            let best = argmax(&totals);
            return (self.answer(&spellings[best]), totals[best]);
        }
        let symbols: Vec<usize> = slots.iter().map(|slot| argmax(slot)).collect();
        let read = symbols.iter().position(|&symbol| symbol == END).map_or(slots.len(), |end| end + 1);
        (self.answer(&symbols), slots.iter().zip(&symbols).take(read).map(|(slot, &at)| slot[at]).product())
    }
}

/// The index of the largest value.
pub fn argmax(values: &[f32]) -> usize {
    (0..values.len()).rev().max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn pairs_have_55_answers_and_sums_19() {
        for (question, count) in [(LabelSpace::Pair, 55), (LabelSpace::Sum, 19)] {
            let all = (0..100).map(|n| (question.answer(&[n / 10, n % 10]), question.joint(n / 10, n % 10)));
            let (words, numbers): (HashSet<_>, HashSet<_>) = all.clone().unzip();
            assert_eq!([words.len(), numbers.len(), all.collect::<HashSet<_>>().len()], [count; 3]);
        }
    }

    #[test]
    fn the_likeliest_sum_need_not_be_that_of_the_likeliest_digits() {
        let slot = [0.0, 0.6, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        let (answer, probability) = LabelSpace::Sum.decide(&[&slot, &slot]);
        assert_eq!((answer.as_str(), (probability * 100.0).round()), ("3", 48.0));
    }

    #[test]
    fn a_number_ends_at_its_end_symbol() {
        let slots =
            [1, 0, END, 7].map(|at| std::array::from_fn::<f32, 11, _>(|k| if k == at { 0.5 } else { 0.05 }));
        assert_eq!(
            LabelSpace::Number.decide(&slots.each_ref().map(|slot| &slot[..])),
            ("10".to_owned(), 0.125)
        );
    }
}
