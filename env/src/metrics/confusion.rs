//! The confusion matrix of a classifier, and the scores of each class.

use serde::{Deserialize, Serialize};

/// How often each class was taken for each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfusionMatrix {
    /// `[true class][predicted class]`.
    counts: Vec<Vec<usize>>,
}

/// The scores of one class. A share of no examples is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassScores {
    /// The number of its examples.
    pub support: usize,
    /// The share of those that were recognised.
    pub recall: Option<f64>,
    /// The share of its predictions that were right.
    pub precision: Option<f64>,
    /// The harmonic mean of both.
    pub f1: Option<f64>,
}

impl ConfusionMatrix {
    /// A matrix without examples.
    pub fn new(classes: usize) -> Self {
        Self { counts: vec![vec![0; classes]; classes] }
    }

    /// Counts one example.
    pub fn add(&mut self, true_class: usize, predicted_class: usize) {
        self.counts[true_class][predicted_class] += 1;
    }

    /// A row for each true class, and a column for each predicted one.
    pub fn counts(&self) -> &[Vec<usize>] {
        &self.counts
    }

    /// The scores of each class.
    pub fn scores(&self) -> Vec<ClassScores> {
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let of_class = |(class, row): (usize, &Vec<usize>)| {
            let hits = row[class];
            let support = row.iter().sum();
            let predictions = self.counts.iter().map(|row| row[class]).sum();
            ClassScores {
                support,
                recall: share(hits, support),
                precision: share(hits, predictions),
                f1: share(2 * hits, support + predictions),
            }
        };
        self.counts.iter().enumerate().map(of_class).collect()
    }

    /// The mean recall of the classes that have examples. One constant answer gets 1 over their number.
    pub fn balanced_accuracy(&self) -> f64 {
        let recalls: Vec<f64> = self.scores().iter().filter_map(|class| class.recall).collect();
        recalls.iter().sum::<f64>() / recalls.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_a_hand_worked_case() {
        let mut matrix = ConfusionMatrix::new(3);
        for (truth, answer) in [(0, 0), (0, 0), (0, 0), (0, 2), (1, 0), (1, 0)] {
            matrix.add(truth, answer);
        }
        assert_eq!(matrix.counts(), [[3, 0, 1], [2, 0, 0], [0, 0, 0]]);
        let scores =
            Vec::from_iter(matrix.scores().iter().map(|class| [class.recall, class.precision, class.f1]));
        assert_eq!(scores[0], [Some(0.75), Some(0.6), Some(6.0 / 9.0)]);
        assert_eq!(scores[1..], [[Some(0.0), None, Some(0.0)], [None, Some(0.0), Some(0.0)]]);
        assert_eq!(matrix.balanced_accuracy(), 0.375);
    }
}
