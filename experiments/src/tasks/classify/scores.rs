//! From a classifier's answers on the test images to its scores.

use foveate_env::data::{Dataset, LabelSpace, Split};
use foveate_env::metrics::ConfusionMatrix;

use super::calibration::{Slots, with_temperature};
use crate::report::percent;
use crate::train::{ClassReport, Evaluation, Mistake};

/// The most mistakes that an evaluation lists.
const MAX_MISTAKES: usize = 8;

/// What a network made of each example, and the example's label.
pub(super) struct Answers<'a> {
    pub(super) space: &'a LabelSpace,
    pub(super) examples: Vec<(Slots, Vec<usize>)>,
}

impl Answers<'_> {
    pub(super) fn error_rate(&self) -> f64 {
        self.wrong().count() as f64 / self.examples.len() as f64
    }

    /// The index of each example with a wrong answer, and that answer.
    fn wrong(&self) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let answers = self.examples.iter().map(|(slots, _)| self.space.decode(slots)).enumerate();
        answers.filter(|(index, answer)| {
            self.space.answer(answer) != self.space.answer(&self.examples[*index].1)
        })
    }

    /// These must be the answers on the test split of `dataset`.
    pub(super) fn class_report(&self, dataset: &dyn Dataset, temperature: f32) -> ClassReport {
        let space = self.space;
        let classes = space.classes();
        let mut matrix = ConfusionMatrix::new(classes.len());
        for (slots, label) in &self.examples {
            let predicted = space.classes_in(&space.decode(slots));
            // Past the end of a predicted number, the end is what it predicts.
            for (position, class) in space.classes_in(label).into_iter().enumerate() {
                matrix.add(class, predicted[position.min(predicted.len() - 1)]);
            }
        }

        let mistake = |(index, answer): (usize, Vec<usize>)| {
            let (slots, label) = &self.examples[index];
            Mistake {
                index,
                name: dataset.name(Split::Test, index),
                label: space.answer(label),
                answer: space.answer(&answer),
                probability: space.probability(&with_temperature(slots, temperature), &answer).into(),
            }
        };
        let mut mistakes: Vec<Mistake> = self.wrong().map(mistake).collect();
        mistakes.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        mistakes.truncate(MAX_MISTAKES);
        ClassReport {
            balanced_accuracy: matrix.balanced_accuracy(),
            classes,
            class_scores: matrix.scores(),
            confusion: matrix.counts().to_vec(),
            mistakes,
        }
    }
}

/// A line for each baseline that the classifier fails to beat.
pub(super) fn warnings(evaluation: &Evaluation, has_learnt_gaze: bool) -> Vec<String> {
    let rivals = [("majority", "always giving the commonest answer"), ("random", "a random gaze")];
    let warning = |(name, rival): &(&str, &str)| {
        let baseline = *evaluation.baselines.get(*name).filter(|&&baseline| evaluation.score >= baseline)?;
        let [ours, theirs] = [evaluation.score, baseline].map(percent);
        Some(format!("The classifier does no better than {rival}: it errs on {ours}, against {theirs}."))
    };
    rivals[..1 + usize::from(has_learnt_gaze)].iter().filter_map(warning).collect()
}
