//! The test of a detector: at its own price, at others, and with a random gaze.

use foveate_env::data::video::Frame;
use foveate_env::metrics::coco::{MAX_DETECTIONS, ScoredBox};
use foveate_env::rng::KeyedRng;
use foveate_models::networks::DetectorNet;

use super::scores::{Truth, ap50};
use crate::detector::{DetectorAgent, GazePolicy, Search};
use crate::train::{DetectionReport, Evaluation, Metric, PricePoint};

/// The report's prices, as multiples of `model.price`. Nothing is worth the first.
const PRICES: [f32; 6] = [f32::INFINITY, 64.0, 16.0, 4.0, 1.0, 0.5];
const OWN_PRICE: usize = 4;

/// What came of one test image.
pub(super) struct Trial {
    by_price: [Outcome; PRICES.len()],
    /// What a random gaze found.
    random: Vec<ScoredBox>,
}

struct Outcome {
    price: f32,
    detections: Vec<ScoredBox>,
    glimpses: usize,
    multiply_adds: usize,
}

impl Trial {
    /// One search at the lowest price serves all, since a higher one only stops it sooner.
    pub(super) fn of(agent: &DetectorAgent, network: &DetectorNet, frame: &Frame, rng: KeyedRng) -> Self {
        let prices = PRICES.map(|multiple| (multiple * agent.params.price).min(1.0));
        let glance = Search::start(agent, network, frame);
        let search = glance.continued(agent, network, frame, prices[PRICES.len() - 1], GazePolicy::Greedy);
        let outcome = |price| {
            let glimpses = search.glimpses_above(price);
            let costs = search.views().take(1 + glimpses).map(|view| agent.multiply_adds(network, view));
            Outcome { price, detections: search.detections(glimpses), glimpses, multiply_adds: costs.sum() }
        };
        let random =
            glance.continued(agent, network, frame, agent.params.price, GazePolicy::Random(rng.into()));
        Self { by_price: prices.map(outcome), random: random.detections(usize::MAX) }
    }
}

/// There is a trial for each image of `truth`.
pub(super) fn summarise(trials: &[Trial], truth: Truth, threshold: f32) -> Evaluation {
    let outcomes = |at: usize| trials.iter().map(move |trial| &trial.by_price[at]);
    let detections = |at: usize| Vec::from_iter(outcomes(at).map(|outcome| outcome.detections.clone()));
    let mean = |total: usize| total as f64 / trials.len() as f64;
    let point = |at: usize| PricePoint {
        price: trials[0].by_price[at].price,
        glimpses_per_image: mean(outcomes(at).map(|outcome| outcome.glimpses).sum()),
        macs_per_image: mean(outcomes(at).map(|outcome| outcome.multiply_adds).sum()),
        ap50: ap50(&truth.rank(&detections(at))),
    };
    let costs = Vec::from_iter((0..PRICES.len()).map(point));
    let random = ap50(&truth.rank(&Vec::from_iter(trials.iter().map(|trial| trial.random.clone()))));
    let (own, found) = (costs[OWN_PRICE], detections(OWN_PRICE));
    let rankings = truth.rank(&found);
    let warning = |limit| {
        format!(
            "An image has more than {MAX_DETECTIONS} objects of a class, so the scores count {limit} detections of it, \
             and not COCO's {MAX_DETECTIONS}."
        )
    };
    Evaluation {
        baselines: [("no_glimpses".to_owned(), costs[0].ap50), ("random".to_owned(), random)].into(),
        details: truth.coco_scores(&found),
        glimpses_per_image: Some(own.glimpses_per_image),
        macs_per_image: Some(own.macs_per_image),
        multiply_adds: outcomes(OWN_PRICE).map(|outcome| outcome.multiply_adds).max(),
        warnings: Some(truth.max_detections())
            .filter(|&limit| limit > MAX_DETECTIONS)
            .map(warning)
            .into_iter()
            .collect(),
        detection: Some(DetectionReport {
            threshold,
            classes: truth.class_scores(&rankings, threshold),
            costs,
            misses: truth.worst_misses(&rankings, threshold),
            false_alarms: truth.worst_false_alarms(&rankings, threshold),
        }),
        ..Evaluation::new(Metric::AP50, own.ap50, trials.len())
    }
}
