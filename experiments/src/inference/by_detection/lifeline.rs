//! One object's life, from the detection that begins it to the misses that end it.

use foveate_env::geometry::BBox;

use super::detections::Detected;
use crate::inference::online::{TrackId, TrackResult};
use crate::tracker::TrackStatus;

/// The least overlap with a detection that confirms the object, and with one that is weak or of another class.
const MATCH_IOU: f64 = 0.3;
const CAUTIOUS_MATCH_IOU: f64 = 0.6;
/// The tracker starts anew from a strong detection that overlaps its box by less.
const RESTART_IOU: f64 = 0.35;
/// A detection is of this object, and no new one, if it overlaps its box by more or lies in it by this share.
const COVERED_IOU: f64 = 0.3;
const COVERED_SHARE: f64 = 0.9;
/// In each frame, the share of a detection's surprise that the velocity takes on.
const VELOCITY_RATE: f64 = 0.1;
/// It ends after so many frames without a detection: once the tracker says that it has left, while it is lost, and
/// while it is held. A young one ends sooner, after so many intervals for each of its detections.
const LEFT_PATIENCE: usize = 3;
const LOST_PATIENCE: usize = 30;
const HELD_PATIENCE: usize = 60;
const PATIENCE_PER_HIT: usize = 3;

pub(super) struct Lifeline {
    /// The number of its first frame.
    pub(super) first: usize,
    /// The tracker's, in each frame from there on.
    pub(super) results: Vec<TrackResult>,
    /// Each detection of it, with the index of its frame.
    pub(super) hits: Vec<(usize, Detected)>,
    /// An alpha-beta filter of the detections: its box at the last of them, and its pixels a frame.
    /// It bridges a crossing in which the tracker takes the other object.
    filtered: BBox,
    velocity: [f64; 2],
}

impl Lifeline {
    pub(super) fn new(first: usize, id: TrackId, detected: Detected) -> Self {
        let (filtered, results) = (detected.bbox, vec![TrackResult::given(id, detected.bbox)]);
        Self { first, results, hits: vec![(0, detected)], filtered, velocity: [0.0; 2] }
    }

    pub(super) fn id(&self) -> TrackId {
        self.results[0].id
    }

    /// How well a detection fits the tracker's box and the filter's. It is 0 for one that cannot be this object.
    pub(super) fn affinity(&self, detected: &Detected) -> f64 {
        let [tracked, coasted] = [self.last().bbox, self.coasted()].map(|bbox| bbox.iou(detected.bbox));
        let least =
            if detected.is_strong && self.is_of_class(detected) { MATCH_IOU } else { CAUTIOUS_MATCH_IOU };
        if tracked.max(coasted) < least { 0.0 } else { tracked + coasted }
    }

    /// Takes its detection in the current frame. Returns whether the tracker should start anew from that.
    pub(super) fn confirm(&mut self, detected: Detected) -> bool {
        let (last, expected, frames) = (self.last(), self.coasted(), self.misses() as f64);
        let share = (1.0 - (1.0 - VELOCITY_RATE).powf(frames)).max(1.0 / self.hits.len() as f64);
        for (axis, speed) in self.velocity.iter_mut().enumerate() {
            *speed += share * (detected.bbox.centre()[axis] - expected.centre()[axis]) / frames;
        }
        self.filtered = expected.towards(detected.bbox, (2.0 * share).clamp(0.5, 1.0));
        let restarts = detected.is_strong && (last.lost || last.bbox.iou(detected.bbox) < RESTART_IOU);
        self.hits.push((self.results.len() - 1, detected));
        restarts
    }

    /// Detections come once in an `interval` of so many frames.
    pub(super) fn is_over(&self, interval: usize) -> bool {
        let unconfirmed = self.results.iter().rev().take(self.misses());
        let left = unconfirmed.take_while(|result| result.status == TrackStatus::Left).count();
        let patience = if self.last().lost { LOST_PATIENCE } else { HELD_PATIENCE };
        let patience = patience.min(PATIENCE_PER_HIT * self.hits.len() * interval).max(2 * interval);
        left >= LEFT_PATIENCE || self.misses() > patience
    }

    pub(super) fn covers(&self, detected: &Detected) -> bool {
        let TrackResult { bbox, lost, .. } = self.last();
        let overlaps = bbox.iou(detected.bbox) > COVERED_IOU || detected.bbox.share_in(bbox) > COVERED_SHARE;
        overlaps && !lost && self.is_of_class(detected)
    }

    fn is_of_class(&self, detected: &Detected) -> bool {
        self.hits[self.hits.len() - 1].1.label == detected.label
    }

    fn last(&self) -> TrackResult {
        self.results[self.results.len() - 1]
    }

    /// The frames since its last detection.
    fn misses(&self) -> usize {
        self.results.len() - 1 - self.hits[self.hits.len() - 1].0
    }

    fn coasted(&self) -> BBox {
        self.filtered.moved(self.velocity.map(|speed| speed * self.misses() as f64))
    }
}
