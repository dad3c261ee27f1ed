//! One object, tracked from one box in one direction.

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;
use serde::{Deserialize, Serialize};

use crate::inference::online::{OnlineTracker, TrackResult};
use crate::inference::tracker::Tracker;
use crate::tracker::TrackStatus;

/// A pass ends once its object has been lost for so many frames, since a long video has many objects that are gone.
const PATIENCE: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forwards,
    Backwards,
}

impl Direction {
    pub(super) const BOTH: [Self; 2] = [Self::Forwards, Self::Backwards];

    /// The number of the frame that lies so many `steps` from the frame with this `number`.
    pub(super) fn after(self, number: usize, steps: usize) -> usize {
        if self == Self::Forwards { number + steps } else { number - steps }
    }
}

/// A frame's number, and a box in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) number: usize,
    /// Floats have no order of their own.
    bits: [u64; 4],
}

impl Origin {
    pub(super) fn new(number: usize, bbox: BBox) -> Self {
        Self { number, bits: bbox.values().map(f64::to_bits) }
    }

    pub(super) fn bbox(self) -> BBox {
        BBox::new(self.bits.map(f64::from_bits)).expect("it was a box")
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Step(pub(super) BBox, pub(super) f32, pub(super) TrackStatus);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Pass {
    /// The box, the score and the status in each frame, from its origin on.
    pub(super) steps: Vec<Step>,
    /// How many steps its span needs.
    #[serde(skip)]
    pub(super) wanted: usize,
    /// Without it, only a new start can add steps.
    #[serde(skip)]
    tracker: Option<OnlineTracker>,
}

impl Pass {
    /// The index of the step to take next, if it needs one.
    pub(super) fn next_step(&self) -> Option<usize> {
        let lost = self.steps.iter().rev().take_while(|Step(.., status)| status.is_lost()).count();
        let next = if self.tracker.is_some() { self.steps.len() } else { 0 };
        (self.steps.len() < self.wanted && lost < PATIENCE).then_some(next)
    }

    /// Takes the next step, for which this is the `frame`.
    pub(super) fn advance(&mut self, model: &Tracker, origin: Origin, frame: &Frame) -> Result<()> {
        if let Some(tracker) = &mut self.tracker {
            let TrackResult { bbox, score, status, .. } = tracker.update(frame)?[0];
            self.steps.push(Step(bbox, if score.is_nan() { 1.0 } else { score }, status));
        } else {
            let mut tracker = model.start();
            tracker.add(frame, origin.bbox())?;
            (self.steps, self.tracker) = (vec![Step(origin.bbox(), 1.0, TrackStatus::Held)], Some(tracker));
        }
        Ok(())
    }

    /// Frees the tracker's memory, if no more steps are needed.
    pub(super) fn release(&mut self) {
        if self.next_step().is_none() {
            self.tracker = None;
        }
    }
}
