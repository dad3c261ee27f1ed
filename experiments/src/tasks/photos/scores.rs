//! From an agent's episodes on held-out images to its scores.

use foveate_env::data::LabelSpace;
use foveate_env::metrics::auroc;

use super::decisions::Decisions;
use super::episode::Episode;
use crate::tasks::labels::Answers;
use crate::train::{Evaluation, Metric, MissRatePoint};

/// What an agent of one class calls all other images.
pub(super) const UNKNOWN: &str = "unknown";
/// The points of the curve of miss rates.
const MISS_RATES: [f64; 8] = [0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5];

pub(super) struct Scorer<'a> {
    /// The trained classes. A single one is followed by [`UNKNOWN`].
    pub(super) space: &'a LabelSpace,
    pub(super) decisions: &'a Decisions,
    /// The true class of each image.
    pub(super) labels: Vec<usize>,
}

impl Scorer<'_> {
    pub(super) fn answers(&self, episodes: &[Episode]) -> Answers<'_> {
        let probabilities = |episode: &Episode| match episode.probabilities()[..] {
            // The odds of an anomaly are taken to be its novelty, which ranks the mistakes.
            [_] => {
                let novelty = self.decisions.novelty(episode).unwrap_or_default();
                vec![1.0 / (1.0 + novelty), novelty / (1.0 + novelty)]
            }
            _ => episode.probabilities().clone(),
        };
        self.answers_from(episodes.iter().map(probabilities))
    }

    pub(super) fn answers_from(&self, probabilities: impl Iterator<Item = Vec<f32>>) -> Answers<'_> {
        let example = |(probabilities, &label): (Vec<f32>, &usize)| {
            let label = label.min(probabilities.len() - 1);
            (vec![probabilities], vec![label])
        };
        Answers { space: self.space, examples: probabilities.zip(&self.labels).map(example).collect() }
    }

    /// The error rate, the costs, and how well it tells the usual class from all others.
    pub(super) fn evaluation(&self, episodes: &[Episode]) -> Evaluation {
        let count = episodes.len();
        let mean = |value: &dyn Fn(&Episode) -> usize| {
            episodes.iter().map(value).sum::<usize>() as f64 / count as f64
        };
        let mut evaluation = Evaluation::new(Metric::ERROR_RATE, self.answers(episodes).error_rate(), count);
        evaluation.glimpses_per_image = Some(mean(&|episode| episode.glimpses.len()));
        evaluation.macs_per_image = Some(mean(&|episode| episode.multiply_adds));
        if self.decisions.novelty(&episodes[0]).is_some() {
            let unknown = mean(&|episode| usize::from(self.decisions.novelty(episode) > Some(1.0)));
            evaluation.details.insert("unknown_rate".to_owned(), unknown);
        }

        let [rare, usual] = [false, true].map(|is_usual| {
            let chosen = episodes
                .iter()
                .zip(&self.labels)
                .filter(|(_, label)| (**label == self.decisions.usual_class) == is_usual);
            Vec::from_iter(chosen.map(|(episode, _)| self.decisions.suspicion(episode)))
        });
        evaluation.details.extend(auroc(&rare, &usual).map(|auroc| ("auroc".to_owned(), auroc)));
        let point = |miss_rate| {
            let threshold = self.decisions.threshold_for(miss_rate)?;
            let [missed, passed] = [&rare, &usual].map(|suspicions| {
                let below = suspicions.iter().filter(|&&suspicion| suspicion < threshold).count();
                (!suspicions.is_empty()).then(|| below as f64 / suspicions.len() as f64)
            });
            Some(MissRatePoint { miss_rate, missed: missed?, false_alarms: 1.0 - passed? })
        };
        evaluation.miss_rates = MISS_RATES.into_iter().filter_map(point).collect();
        evaluation
    }
}
