//! From a classifier's answers on the test images to its scores.

use foveate_env::data::LabelSpace;
use foveate_env::metrics::ConfusionMatrix;

use super::calibration::{self, Slots, calibrate};
use crate::report::percent;
use crate::train::{ClassReport, Evaluation, Mistake};

/// The most mistakes that an evaluation lists.
const MAX_MISTAKES: usize = 8;
/// A whole confusion matrix grows with the square of the classes.
const MAX_DENSE_CLASSES: usize = 256;

/// What a network made of each example, and the example's label.
pub(crate) struct Answers<'a> {
    pub(crate) space: &'a LabelSpace,
    pub(crate) examples: Vec<(Slots, Vec<usize>)>,
}

impl Answers<'_> {
    pub(crate) fn error_rate(&self) -> f64 {
        self.wrong().count() as f64 / self.examples.len() as f64
    }

    /// The index of each example with a wrong answer, and that answer.
    fn wrong(&self) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let answers = self.examples.iter().map(|(slots, _)| self.space.decode(slots)).enumerate();
        answers.filter(|(index, answer)| {
            self.space.answer(answer) != self.space.answer(&self.examples[*index].1)
        })
    }

    /// What calibrates them.
    pub(crate) fn temperature(&self) -> f32 {
        calibration::fit(self.space, &self.examples)
    }

    pub(crate) fn confusion(&self) -> ConfusionMatrix {
        let space = self.space;
        let mut matrix = ConfusionMatrix::new(space.classes().len());
        for (slots, label) in &self.examples {
            let predicted = space.classes_in(&space.decode(slots));
            // Past the end of a predicted number, the end is what it predicts.
            for (position, class) in space.classes_in(label).into_iter().enumerate() {
                matrix.add(class, predicted[position.min(predicted.len() - 1)]);
            }
        }
        matrix
    }

    /// `name` gives an example's name.
    pub(crate) fn class_report(
        &self,
        name: impl Fn(usize) -> Option<String>,
        temperature: f32,
    ) -> ClassReport {
        let space = self.space;
        let matrix = self.confusion();
        let mistake = |(index, answer): (usize, Vec<usize>)| {
            let (slots, label) = &self.examples[index];
            Mistake {
                index,
                name: name(index),
                label: space.answer(label),
                answer: space.answer(&answer),
                probability: space.probability(&calibrate(slots, temperature), &answer).into(),
            }
        };
        let mut mistakes: Vec<Mistake> = self.wrong().map(mistake).collect();
        mistakes.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        mistakes.truncate(MAX_MISTAKES);
        let counts = matrix.counts();
        let cells = counts.iter().enumerate().flat_map(|(truth, row)| {
            row.iter()
                .enumerate()
                .filter(|&(_, &count)| count > 0)
                .map(move |(answer, &count)| [truth, answer, count])
        });
        ClassReport {
            balanced_accuracy: matrix.balanced_accuracy(),
            classes: space.classes(),
            class_scores: matrix.scores(),
            confusion: if counts.len() <= MAX_DENSE_CLASSES { counts.to_vec() } else { Vec::new() },
            sparse_confusion: if counts.len() <= MAX_DENSE_CLASSES { Vec::new() } else { cells.collect() },
            mistakes,
        }
    }
}

/// Adds a warning for each baseline that the classifier fails to beat.
pub(crate) fn warn_of_baselines(evaluation: &mut Evaluation, has_learnt_gaze: bool) {
    let rivals = [("majority", "always giving the commonest answer"), ("random", "a random gaze")];
    let warning = |(name, rival): &(&str, &str)| {
        let baseline = *evaluation.baselines.get(*name).filter(|&&baseline| evaluation.score >= baseline)?;
        let [ours, theirs] = [evaluation.score, baseline].map(percent);
        Some(format!("The classifier does no better than {rival}: it errs on {ours}, against {theirs}."))
    };
    evaluation.warnings = rivals[..1 + usize::from(has_learnt_gaze)].iter().filter_map(warning).collect();
}
