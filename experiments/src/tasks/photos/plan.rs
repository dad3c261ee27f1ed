//! How a run looks at an image, and how it weighs what it sees.

use serde::{Deserialize, Serialize};

use super::config::PhotoConfig;

/// The weights of the vote and of the cells that hold without validation.
pub(super) const USUAL_WEIGHTS: [f32; 2] = [0.5, 1.0];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    /// The indices of the sizes of its glances, in ascending order. The last one guides the glimpses.
    pub(super) glances: Vec<usize>,
    /// The most glimpses.
    pub(super) glimpses: usize,
    /// It stops once the votes are surer than this, and passes over a place if it is surer that nothing is there.
    pub(super) confidence: f32,
    /// The weights of the glances' mean vote and of the cells' pooled evidence, in the logits.
    pub(super) vote_weight: f32,
    pub(super) cell_weight: f32,
}

impl Plan {
    /// What a run follows until it has been validated.
    pub(super) fn thorough(glances: Vec<usize>, config: &PhotoConfig) -> Self {
        let [vote_weight, cell_weight] = USUAL_WEIGHTS;
        Self { glances, glimpses: config.glimpses, confidence: 1.0, vote_weight, cell_weight }
    }

    /// The plan under the limits of `config`. A confidence that it sets allows all its glimpses.
    pub(super) fn within(self, config: &PhotoConfig) -> Self {
        match config.confidence {
            Some(confidence) => Self { confidence, glimpses: config.glimpses, ..self },
            None => Self { glimpses: self.glimpses.min(config.glimpses), ..self },
        }
    }

    /// Whether the `votes` so far end the looking. The cells have no say, since unseen evidence looks like none.
    pub(super) fn is_sure(&self, votes: &[impl AsRef<[f32]>]) -> bool {
        self.probabilities(votes, &[]).into_iter().any(|probability| probability > self.confidence)
    }

    /// The least chance of evidence that is worth a glimpse.
    pub(super) fn min_worth(&self) -> f32 {
        1.0 - self.confidence
    }

    pub(super) fn probabilities(&self, votes: &[impl AsRef<[f32]>], cell_logits: &[f32]) -> Vec<f32> {
        let logit = |class: usize| {
            let vote = votes.iter().map(|vote| vote.as_ref()[class]).sum::<f32>() / votes.len() as f32;
            self.vote_weight * vote + self.cell_weight * cell_logits.get(class).unwrap_or(&0.0)
        };
        let logits = Vec::from_iter((0..votes[0].as_ref().len()).map(logit));
        let peak = logits.iter().copied().fold(f32::MIN, f32::max);
        let odds = Vec::from_iter(logits.iter().map(|logit| (logit - peak).exp()));
        let total: f32 = odds.iter().sum();
        odds.iter().map(|odds| odds / total).collect()
    }
}
