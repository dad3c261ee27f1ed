//! What is known of one object: where to look for it, and what to make of what is found.

use foveate_env::data::video::Frame;
use foveate_env::geometry::{Point, RotatedBox};
use foveate_models::networks::{Embedding, FilterSample, Filters, Template, VideoNet};

use super::agent::{TrackerConfig, VideoAgent};
use super::distractors::{Distractors, Sighting};
use super::memory::Memory;
use super::params::TrackerParams;
use super::region::SearchRegion;
use super::status::TrackStatus;

/// The least side of a box, in pixels.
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
    /// The embedding of its whole batch.
    pub(super) embedding: Embedding,
    /// Its place in that batch.
    pub(super) index: usize,
    pub(super) sightings: Vec<Sighting>,
}

/// A sighting, as a track rates it.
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
    pub(super) status: TrackStatus,
}

impl VideoTrack {
    pub(crate) fn new(agent: &VideoAgent, network: &VideoNet, frame: &Frame, bbox: RotatedBox) -> Self {
        let config = &agent.config;
        let region = SearchRegion::around(bbox, config.network.span, config.patch);
        let first = agent.embed(network, &[&region.crop(frame)]);
        let edges = [region.edges_in_region(bbox)];
        let memory = Memory::new(first.sample(&edges), &config.params.memory);
        Self {
            template: network.template(&first, &edges),
            filters: fit_filters(network, &memory, &config.params),
            memory,
            distractors: Distractors::new(config.params.distractors.clone()),
            first_box: bbox,
            bbox,
            status: TrackStatus::Held,
        }
    }

    pub(super) fn region(&self, config: &TrackerConfig, frame: &Frame) -> SearchRegion {
        self.status.region(config, frame, [self.first_box, self.bbox])
    }

    /// In boxes, from where it was last seen.
    fn step_to(&self, point: Point) -> f32 {
        self.bbox.distance(RotatedBox::square(point, 0.0)) / self.bbox.mean_side()
    }

    /// The log prior of the object's having moved to `point`. It has heavy tails, and widens while the object is lost.
    pub(super) fn log_prior(&self, params: &TrackerParams, point: Point) -> f32 {
        let step = self.step_to(point);
        let variance = params.reach.powi(2) * (1 + self.status.lost_frames()) as f32;
        -params.prior_exponent * (step * step / variance).ln_1p()
    }

    pub(super) fn rate(&self, params: &TrackerParams, sighting: Sighting) -> Candidate {
        let log_odds = sighting.log_odds - self.distractors.handicap(sighting, self.bbox);
        let log_prior = self.log_prior(params, sighting.bbox.centre);
        let margin = params.margin + params.margin_per_box * self.step_to(sighting.bbox.centre);
        let margin = if self.status.is_lost() { margin.min(params.max_margin) } else { 0.0 };
        let score = 1.0 / (1.0 + (margin - log_odds - params.prior_in_score * log_prior).exp());
        Candidate { bbox: sighting.bbox, log_posterior: log_odds + log_prior, score }
    }

    /// Moves to `candidate` if it is likely enough, and remembers the frame if it is sure.
    pub(super) fn update(
        &mut self,
        params: &TrackerParams,
        network: &VideoNet,
        frame: &Frame,
        search: &Search,
        candidate: Option<Candidate>,
    ) -> Observation {
        let score = candidate.map_or(0.0, |candidate| candidate.score);
        let found = candidate.filter(|_| score >= params.confidence);
        let surely_found = found.filter(|_| score > params.sure).map(|found| found.bbox);
        self.distractors.update(&search.sightings, surely_found);
        let Some(found) = found else {
            let guess = candidate.filter(|_| score > params.plausible);
            self.status =
                self.status.after_miss(guess.map(|guess| self.smoothed(params, guess.bbox, 1.0, frame)));
            let bbox = guess.map_or(self.bbox, |guess| self.smoothed(params, guess.bbox, score, frame));
            return Observation { bbox, score, lost: true };
        };
        self.bbox = self.smoothed(params, found.bbox, score, frame);
        // The memory holds regions of the usual size alone.
        let sample = || search.embedding.sample_of(search.index, search.region.edges_in_region(self.bbox));
        if surely_found.is_some() && !self.status.is_lost() && self.memory.offer(sample) {
            self.filters = fit_filters(network, &self.memory, params);
        }
        self.status = TrackStatus::Held;
        Observation { bbox: self.bbox, score, lost: false }
    }

    /// The place of `bbox`, with a size and an aspect that follow its own the less, the lower the `score`.
    fn smoothed(&self, params: &TrackerParams, bbox: RotatedBox, score: f32, frame: &Frame) -> RotatedBox {
        let [x, y] = [0, 1].map(|axis| {
            (bbox.size[axis] / self.bbox.size[axis]).ln().clamp(-params.max_growth, params.max_growth)
        });
        let zoom = (x + y) / 2.0 * params.zoom_rate;
        let stretch = (x - y) / 2.0 * params.aspect_rate;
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

fn fit_filters(network: &VideoNet, memory: &Memory<FilterSample>, params: &TrackerParams) -> Filters {
    let weighted = |(slot, sample)| (sample, vec![if slot == 0 { params.first_weight } else { 1.0 }]);
    network.fit_filters(&Vec::from_iter(memory.frames().enumerate().map(weighted)))
}
