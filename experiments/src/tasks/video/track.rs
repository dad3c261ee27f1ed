//! What is known of one object: where to look for it, and what to make of what is found.

use foveate_env::data::video::Frame;
use foveate_env::geometry::{Point, RotatedBox};
use foveate_models::policy::{Embedding, FilterSample, Filters, Template, VideoNet};

use super::agent::VideoAgent;
use super::distractors::{Detection, Distractors};
use super::memory::Memory;
use super::redetection::Redetection;
use super::region::SearchRegion;
use crate::config::VideoConfig;

/// Above this score, a frame may be remembered, and all else in it is a distractor.
const SURE: f32 = 0.5;
/// Above this one, a candidate is a better guess at a lost object than its last box.
const PLAUSIBLE: f32 = 0.02;
/// That of the oldest remembered frame in the filters' fit, beside 1 for each other.
const FIRST_WEIGHT: f32 = 2.0;
/// The prior on an object's step is `(1 + step² / reach²)` to the power of minus this.
const PRIOR_EXPONENT: f32 = 3.0;
/// The share of the log prior that counts in a score. A camera may jerk, and the object is there all the same.
const PRIOR_IN_SCORE: f32 = 0.3;
/// The log odds that it takes, beyond those that hold an object, to find a lost one where it was last seen.
const REDETECTION_MARGIN: f32 = 1.0;
/// They grow by the first for each box away from there, up to the second.
const MARGIN_PER_BOX: f32 = 0.8;
const MAX_MARGIN: f32 = 3.0;
/// The most that the logarithm of a box's side changes in a frame.
const MAX_GROWTH: f32 = 0.5;
/// In pixels.
const MIN_SIDE: f32 = 4.0;

/// What one object's track makes of a frame.
pub(crate) struct Observation {
    pub(crate) bbox: RotatedBox,
    pub(crate) score: f32,
    pub(crate) lost: bool,
}

/// What the network saw in one object's region.
pub(super) struct Search {
    pub(super) region: SearchRegion,
    /// That of its whole batch, and its place in it.
    pub(super) embedding: Embedding,
    pub(super) index: usize,
    pub(super) detections: Vec<Detection>,
}

/// A detection, as a track rates it.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) bbox: RotatedBox,
    /// With all of the prior on its place. It orders the candidates.
    pub(super) log_posterior: f32,
    /// The probability that it is the object.
    pub(super) score: f32,
}

pub(crate) struct VideoTrack {
    pub(super) template: Template,
    pub(super) filters: Filters,
    memory: Memory<FilterSample>,
    distractors: Distractors,
    pub(super) first_box: RotatedBox,
    /// Where it was last seen.
    pub(super) bbox: RotatedBox,
    pub(super) redetection: Redetection,
}

impl VideoTrack {
    pub(crate) fn new(agent: &VideoAgent, network: &VideoNet, frame: &Frame, bbox: RotatedBox) -> Self {
        let config = &agent.config;
        let region = SearchRegion::around(bbox, config.network.span, config.patch);
        let first = agent.embed(network, &[&region.crop(frame)]);
        let edges = [region.edges_in_region(bbox)];
        let memory = Memory::new(first.sample(&edges), &config.memory);
        Self {
            template: network.template(&first, &edges),
            filters: fit_filters(network, &memory),
            memory,
            distractors: Distractors::default(),
            first_box: bbox,
            bbox,
            redetection: Redetection::default(),
        }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.redetection.frames > 0
    }

    pub(super) fn region(&self, config: &VideoConfig, frame: &Frame) -> SearchRegion {
        self.redetection.region(config, frame, [self.first_box, self.bbox])
    }

    /// In boxes, from where it was last seen.
    fn step_to(&self, point: Point) -> f32 {
        self.bbox.distance(RotatedBox::square(point, 0.0)) / self.bbox.mean_side()
    }

    /// That of the object's having moved to `point`. It has heavy tails, and widens while the object is lost.
    pub(super) fn log_prior(&self, config: &VideoConfig, point: Point) -> f32 {
        let step = self.step_to(point);
        let variance = config.reach.powi(2) * (1 + self.redetection.frames) as f32;
        -PRIOR_EXPONENT * (step * step / variance).ln_1p()
    }

    pub(super) fn rate(&self, config: &VideoConfig, detection: Detection) -> Candidate {
        let log_odds = detection.log_odds - self.distractors.handicap(detection, self.bbox);
        let log_prior = self.log_prior(config, detection.bbox.centre);
        let margin = REDETECTION_MARGIN + MARGIN_PER_BOX * self.step_to(detection.bbox.centre);
        let margin = if self.is_lost() { margin.min(MAX_MARGIN) } else { 0.0 };
        let score = 1.0 / (1.0 + (margin - log_odds - PRIOR_IN_SCORE * log_prior).exp());
        Candidate { bbox: detection.bbox, log_posterior: log_odds + log_prior, score }
    }

    /// Moves to `candidate` if it is likely enough, and remembers the frame if it is sure.
    pub(super) fn update(
        &mut self,
        config: &VideoConfig,
        network: &VideoNet,
        frame: &Frame,
        search: &Search,
        candidate: Option<Candidate>,
    ) -> Observation {
        let score = candidate.map_or(0.0, |candidate| candidate.score);
        let found = candidate.filter(|_| score >= config.confidence);
        let surely_found = found.filter(|_| score > SURE).map(|found| found.bbox);
        self.distractors.update(&search.detections, surely_found);
        let Some(found) = found else {
            let guess = candidate.filter(|_| score > PLAUSIBLE);
            self.redetection.miss(guess.map(|guess| self.smoothed(config, guess.bbox, 1.0, frame)));
            let bbox = guess.map_or(self.bbox, |guess| self.smoothed(config, guess.bbox, score, frame));
            return Observation { bbox, score, lost: true };
        };
        self.bbox = self.smoothed(config, found.bbox, score, frame);
        // The memory holds regions of the usual size alone.
        let sample = || search.embedding.sample_of(search.index, search.region.edges_in_region(self.bbox));
        if surely_found.is_some() && !self.is_lost() && self.memory.offer(sample) {
            self.filters = fit_filters(network, &self.memory);
        }
        self.redetection = Redetection::default();
        Observation { bbox: self.bbox, score, lost: false }
    }

    /// The place of `bbox`, with a size and an aspect that follow its own the less, the lower the `score`.
    fn smoothed(&self, config: &VideoConfig, bbox: RotatedBox, score: f32, frame: &Frame) -> RotatedBox {
        let [x, y] =
            [0, 1].map(|axis| (bbox.size[axis] / self.bbox.size[axis]).ln().clamp(-MAX_GROWTH, MAX_GROWTH));
        let zoom = (x + y) / 2.0 * config.zoom_rates[0];
        let stretch = (x - y) / 2.0 * config.zoom_rates[1];
        let factors = [zoom + stretch, zoom - stretch].map(|change| (score * change).exp());
        let frame_size = frame.size().map(|side| side as f32);
        RotatedBox {
            centre: [0, 1].map(|axis| bbox.centre[axis].clamp(0.0, frame_size[axis])),
            size: [0, 1]
                .map(|axis| (self.bbox.size[axis] * factors[axis]).min(frame_size[axis]).max(MIN_SIDE)),
            angle: 0.0,
        }
    }
}

fn fit_filters(network: &VideoNet, memory: &Memory<FilterSample>) -> Filters {
    let weighted = |(slot, sample)| (sample, vec![if slot == 0 { FIRST_WEIGHT } else { 1.0 }]);
    network.fit_filters(&Vec::from_iter(memory.frames().enumerate().map(weighted)))
}
