//! Chooses the plan that validation rewards most: accuracy, less the price of its cost.

use std::collections::HashMap;

use rayon::prelude::*;

use super::sight::Sight;
use crate::tasks::photos::config::PhotoConfig;
use crate::tasks::photos::plan::{Plan, USUAL_WEIGHTS};
use crate::tasks::sampling::class_counts;

const CONFIDENCES: [f32; 8] = [0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.997];
/// No plan that validation chooses takes a glimpse that is worth less.
pub(super) const MIN_WORTH: f32 = 1.0 - CONFIDENCES[CONFIDENCES.len() - 1];
const GLIMPSES: [usize; 5] = [0, 1, 2, 4, 8];
const WEIGHTS: [f32; 5] = [0.0, 0.25, 0.5, 1.0, 1.5];
/// Straying by 1 from the [`USUAL_WEIGHTS`] must set so many validation images right.
const PRIOR_IMAGES: f64 = 0.5;
/// A plan's gain over the thorough one counts less so many standard errors.
/// Otherwise a small validation would pick a cheap plan that was lucky.
const CAUTION: f64 = 2.0;
/// A validation cannot show rare failures. Half the cost is taken to lose the glimpses' gain on so many of its images.
const UNSEEN_FAILURES: f64 = 6.0;

/// All that any plan would see of one validation image: a vote and a sight for each size of glance.
pub(super) struct Trial {
    pub(super) votes: Vec<Vec<f32>>,
    pub(super) sights: Vec<Sight>,
}

/// What a plan makes of one image.
struct Outcome {
    /// One less half the Brier score. It is the accuracy of a classifier that is always sure, and less noisy.
    score: f64,
    glances: usize,
    /// Its glimpses, if it searches.
    glimpses: Option<usize>,
}

struct Validation<'a> {
    trials: &'a [Trial],
    labels: &'a [usize],
    /// Each image's share in the balanced mean.
    shares: Vec<f64>,
    config: &'a PhotoConfig,
}

/// `cost` gives the multiply-adds of some glances, and of the glimpses of a search.
pub(super) fn choose(
    trials: &[Trial],
    labels: &[usize],
    config: &PhotoConfig,
    cost: impl Fn(&[usize], Option<usize>) -> usize,
) -> Plan {
    let counts = class_counts(labels);
    let classes = counts.iter().filter(|&&count| count > 0).count();
    let shares = labels.iter().map(|&label| 1.0 / (classes * counts[label]) as f64).collect();
    let validation = Validation { trials, labels, shares, config };

    let sizes = trials[0].votes.len();
    let mut costs = HashMap::new();
    let mut log_cost = |plan: &Plan, outcomes: &[Outcome]| {
        let of_image = |&Outcome { glances, glimpses, .. }: &Outcome| {
            let glances = &plan.glances[..glances];
            *costs.entry((glances.to_vec(), glimpses)).or_insert_with(|| cost(glances, glimpses))
        };
        (outcomes.iter().map(of_image).sum::<usize>() as f64).log2()
    };
    let thorough = validation.weighed(vec![sizes / 2]);
    let reference = validation.outcomes(&thorough);
    let reference_cost = log_cost(&thorough, &reference);
    let glimpse_gain = validation.score(&thorough) - validation.score(&Plan { glimpses: 0, ..thorough });
    let risk = UNSEEN_FAILURES * glimpse_gain.max(0.0) / trials.len() as f64;
    let reward = |plan: &Plan| {
        let outcomes = validation.outcomes(plan);
        let doublings = log_cost(plan, &outcomes) - reference_cost;
        validation.safe_gain(&outcomes, &reference) - config.price * doublings + risk * doublings.min(0.0)
    };
    let singles = (0..sizes).map(|glance| vec![glance]);
    let pairs = (0..sizes).flat_map(|last| (0..last).map(move |first| vec![first, last]));
    let plans = singles.chain(pairs).flat_map(|glances| {
        let weighed = validation.weighed(glances);
        let limits = GLIMPSES.into_iter().chain([config.glimpses]);
        let stops = limits.flat_map(|glimpses| CONFIDENCES.map(|confidence| (glimpses, confidence)));
        stops.map(move |(glimpses, confidence)| {
            Plan { glimpses, confidence, ..weighed.clone() }.within(config)
        })
    });
    best(plans, reward)
}

fn best(plans: impl Iterator<Item = Plan>, mut reward: impl FnMut(&Plan) -> f64) -> Plan {
    plans.map(|plan| (reward(&plan), plan)).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a plan").1
}

impl Validation<'_> {
    /// The thorough plan with these glances, and with the weights that score best.
    fn weighed(&self, glances: Vec<usize>) -> Plan {
        let thorough = Plan::thorough(glances, self.config);
        let weights = WEIGHTS.into_iter().flat_map(|vote| WEIGHTS.map(|cell| (vote, cell))).skip(1);
        let plans =
            weights.map(|(vote_weight, cell_weight)| Plan { vote_weight, cell_weight, ..thorough.clone() });
        best(plans, |plan| {
            let stray = (plan.vote_weight - USUAL_WEIGHTS[0]).hypot(plan.cell_weight - USUAL_WEIGHTS[1]);
            self.score(plan) - PRIOR_IMAGES * f64::from(stray).powi(2) / self.trials.len() as f64
        })
    }

    fn score(&self, plan: &Plan) -> f64 {
        self.mean(self.outcomes(plan).iter().map(|outcome| outcome.score))
    }

    /// The lower end of a confidence interval around the mean gain in score.
    fn safe_gain(&self, outcomes: &[Outcome], reference: &[Outcome]) -> f64 {
        let gains = || outcomes.iter().zip(reference).map(|(ours, theirs)| ours.score - theirs.score);
        let mean = self.mean(gains());
        let variance: f64 =
            gains().zip(&self.shares).map(|(gain, share)| (share * (gain - mean)).powi(2)).sum();
        mean - CAUTION * variance.sqrt()
    }

    fn mean(&self, values: impl Iterator<Item = f64>) -> f64 {
        values.zip(&self.shares).map(|(value, share)| value * share).sum()
    }

    fn outcomes(&self, plan: &Plan) -> Vec<Outcome> {
        self.trials.par_iter().zip(self.labels).map(|(trial, &label)| trial.replay(plan, label)).collect()
    }
}

impl Trial {
    fn replay(&self, plan: &Plan, label: usize) -> Outcome {
        let votes = Vec::from_iter(plan.glances.iter().map(|&glance| &self.votes[glance]));
        let sure_after = (1..=votes.len()).find(|&count| plan.is_sure(&votes[..count]));
        let glances = sure_after.unwrap_or(votes.len());
        let sight = &self.sights[plan.glances[glances - 1]];
        let worthy = sight.worths.partition_point(|&worth| worth >= plan.min_worth());
        let glimpses = (sure_after.is_none() && plan.glimpses > 0).then(|| worthy.min(plan.glimpses));
        let probabilities = plan.probabilities(&votes[..glances], &sight.logits[glimpses.unwrap_or(0)]);
        let squares: f32 = probabilities.iter().map(|probability| probability * probability).sum();
        Outcome { score: f64::from(probabilities[label] + (1.0 - squares) / 2.0), glances, glimpses }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    /// The plan for 500 images of two classes and two sizes of glance. `trial` gets the logits of a right answer.
    fn plan_for(trial: impl Fn(Vec<f32>) -> Trial) -> Plan {
        let labels = Vec::from_iter((0..500).map(|image| image % 2));
        let trials = Vec::from_iter(
            labels.iter().map(|&label| trial([vec![8.0, 0.0], vec![0.0, 8.0]][label].clone())),
        );
        let cost = |glances: &[usize], glimpses: Option<usize>| {
            glances.iter().map(|&glance| [10, 30][glance]).sum::<usize>() + 3 * glimpses.unwrap_or(0)
        };
        choose(&trials, &labels, Config::load("photos", &[""; 0]).unwrap().task().unwrap(), cost)
    }

    /// Only from glimpse number `telling` on do its cells give the `answer`.
    fn sight(telling: usize, answer: &[f32]) -> Sight {
        let logits = (0..=12).map(|glimpse| if glimpse < telling { vec![0.0; 2] } else { answer.to_vec() });
        Sight { views: Vec::new(), worths: vec![0.5; 12], logits: logits.collect(), evidence: Vec::new() }
    }

    #[test]
    fn it_takes_the_least_looking_that_gives_the_answer() {
        let plain = plan_for(|right| Trial {
            sights: vec![sight(13, &right), sight(13, &right)],
            votes: vec![right; 2],
        });
        assert!(
            plain.glances[0] == 0
                && (plain.is_sure(&[[8.0, 0.0]]) || plain.glances.len() + plain.glimpses == 1)
        );
        let detailed = plan_for(|right| Trial {
            sights: vec![sight(13, &right), sight(3, &right)],
            votes: vec![vec![0.0; 2]; 2],
        });
        assert_eq!((detailed.glances, detailed.glimpses), (vec![1], 4));
    }
}
