//! The search of one picture: a glance, then glimpses, and what they say together.

use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, to_hundredths};
use foveate_env::metrics::coco::ScoredBox;
use foveate_models::networks::DetectorNet;

use super::agent::DetectorAgent;
use super::candidate::{Candidate, merged};
use super::gaze::{self, GazePolicy, Glimpse};
use crate::view::View;

/// Nothing less likely is a candidate or a detection.
const MIN_PROBABILITY: f32 = 0.001;
/// The glance's share in the score of what a glimpse has seen well.
const GLANCE_WEIGHT: f32 = 0.3;
/// The glance's box of a small object is rough, and counts as the glimpse's from this IoU on.
const ROUGH_MATCH: f64 = 0.4;
/// A glimpse does not judge what spans less than this share of `model.span` in it.
const MIN_SPAN: f64 = 0.4;
/// The most classes that one box is given with.
const MAX_GUESSES: usize = 3;
/// The most glimpses in a batch.
const MAX_BATCH: usize = 32;

pub(crate) struct Search {
    glance: View,
    candidates: Vec<Candidate>,
    /// Each glimpse, with what it has found.
    glimpses: Vec<(Glimpse, Vec<Candidate>)>,
}

impl Search {
    /// Takes the glance, and no glimpse yet.
    pub(crate) fn start(agent: &DetectorAgent, network: &DetectorNet, frame: &Frame) -> Self {
        let glance = View::whole(frame, agent.params.glance_in_use());
        Self { glance, candidates: look(agent, network, frame, &[glance]).remove(0), glimpses: Vec::new() }
    }

    /// The search with the same glance, and with each glimpse that is worth more than `price`.
    pub(crate) fn continued(
        &self,
        agent: &DetectorAgent,
        network: &DetectorNet,
        frame: &Frame,
        price: f32,
        policy: GazePolicy,
    ) -> Self {
        let plan = gaze::plan(&agent.params, frame, &self.glance, &self.candidates, price, policy);
        let views = Vec::from_iter(plan.iter().map(|glimpse| glimpse.view));
        let seen = views.chunks(MAX_BATCH).flat_map(|views| look(agent, network, frame, views));
        let judged = |(glimpse, mut seen): (Glimpse, Vec<Candidate>)| {
            let is_resolved =
                |bbox: BBox| bbox.area().sqrt() * glimpse.view.scale() > MIN_SPAN * agent.params.span;
            seen.retain(|each| glimpse.view.shows_whole(each.bbox) && is_resolved(each.bbox));
            (glimpse, seen)
        };
        let glimpses = plan.into_iter().zip(seen).map(judged).collect();
        Self { glance: self.glance, candidates: self.candidates.clone(), glimpses }
    }

    /// The whole search, at the price of the config.
    pub(crate) fn of(agent: &DetectorAgent, network: &DetectorNet, frame: &Frame) -> Self {
        Self::start(agent, network, frame).continued(
            agent,
            network,
            frame,
            agent.params.price,
            GazePolicy::Greedy,
        )
    }

    /// The glance, and then each glimpse.
    pub(crate) fn views(&self) -> impl Iterator<Item = View> {
        std::iter::once(self.glance).chain(self.glimpses.iter().map(|(glimpse, _)| glimpse.view))
    }

    /// How many of its glimpses are worth more than `price`. They are the first.
    pub(crate) fn glimpses_above(&self, price: f32) -> usize {
        self.glimpses.partition_point(|(glimpse, _)| glimpse.worth > price)
    }

    /// What it has found after the first `count` glimpses, the surest first. Boxes are rounded to hundredths.
    pub(crate) fn detections(&self, count: usize) -> Vec<ScoredBox> {
        let glimpses = &self.glimpses[..count.min(self.glimpses.len())];
        let mut close = merged(glimpses.iter().flat_map(|(_, seen)| seen.clone()).collect());
        for found in &mut close {
            let earlier =
                Vec::from_iter(self.candidates.iter().filter(|each| each.bbox.iou(found.bbox) > ROUGH_MATCH));
            for (class, score) in found.scores.iter_mut().enumerate() {
                let at_a_glance = earlier.iter().map(|each| each.scores[class]).fold(0.0, f32::max);
                *score += GLANCE_WEIGHT * (at_a_glance - *score);
            }
        }
        let mut weights = vec![1.0; self.candidates.len()];
        glimpses
            .iter()
            .flat_map(|(glimpse, _)| &glimpse.covered)
            .for_each(|&index| weights[index] = GLANCE_WEIGHT);
        let is_replaced =
            |rough: &Candidate| close.iter().any(|found| found.bbox.iou(rough.bbox) > ROUGH_MATCH);
        let remaining = self.candidates.iter().zip(weights).filter(|(rough, _)| !is_replaced(rough));

        let mut detections = Vec::new();
        for (Candidate { bbox, scores, .. }, weight) in
            close.iter().map(|found| (found, 1.0)).chain(remaining)
        {
            let Some(bbox) = BBox::new(to_hundredths(bbox.values())) else {
                continue;
            };
            let of_class = |(class, score): (usize, &f32)| ScoredBox { bbox, class, score: weight * score };
            let mut guesses = Vec::from_iter(scores.iter().enumerate().map(of_class));
            guesses.retain(|guess| guess.score >= MIN_PROBABILITY);
            guesses.sort_by(|a, b| b.score.total_cmp(&a.score));
            detections.extend(guesses.into_iter().take(MAX_GUESSES));
        }
        detections.sort_by(|a, b| b.score.total_cmp(&a.score));
        detections
    }
}

/// The candidates in each of some views of one size.
fn look(agent: &DetectorAgent, network: &DetectorNet, frame: &Frame, views: &[View]) -> Vec<Vec<Candidate>> {
    let widening = agent.params.extent.log2() as f32;
    let cuts = Vec::from_iter(views.iter().map(|view| (view.cut(frame), view.zoom() - widening)));
    let cells = network.forward(agent.encode(&cuts)).cells(MIN_PROBABILITY);
    views.iter().zip(cells).map(|(view, cells)| Candidate::all_in(view, cells)).collect()
}
