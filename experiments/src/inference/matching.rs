//! Keeps the correlation filter of `model.matching` on its object through a long video, and re-detects the object when it is lost.
//!
//! The network learns on a few frames that all show the object. Left alone with a hidden one, it shrinks
//! its box to a speck.

use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::geometry::RotatedBox;
use foveate_models::networks::{TrackerNet, TrackerState};
use foveate_models::ops::values;

use crate::tasks::images::upload_images;
use crate::tasks::scenes::forward_frame;
use crate::tracker::{Observation, TrackStatus, spread_point};

/// Between these confidences, the box takes on from none to all of a change in size and angle.
const TRUST_RANGE: [f32; 2] = [0.4, 1.2];
/// In a frame, the fraction by which a doubtful box returns to the mean shape.
const RETURN_RATE: f32 = 0.1;
/// In a frame, the weight of a trusted box in the mean shape.
const MEAN_SHAPE_RATE: f32 = 0.02;

/// An object is reported lost below the first confidence, and until it reaches the second.
const LOST_FLAG: [f32; 2] = [0.5, 0.8];

/// Frames from one re-detection to the next.
const REDETECT_INTERVAL: usize = 4;
/// A box that matches the first frame this well needs none.
const VERIFIED: f32 = 0.8;
/// Only below this confidence is the whole frame searched, where there are more distractors.
const LOST: f32 = 0.7;
/// A candidate below this confidence is not refined.
const MIN_CANDIDATE: f32 = 0.3;
/// A candidate must reach this confidence, and beat the present box by the margin.
const REDETECTED: f32 = 0.65;
const MARGIN: f32 = 0.15;

/// What one step of the network gives, in the frame's pixels.
#[derive(Clone, Copy)]
struct Estimate {
    bbox: RotatedBox,
    next_gaze: RotatedBox,
    confidence: f32,
}

pub(super) struct MatchingTrack {
    localizer: Localizer,
    state: TrackerState,
    /// The state after the first frame: the only one that cannot have learnt a wrong object.
    first_state: Option<TrackerState>,
    first_box: RotatedBox,
    /// A slow mean of its trusted sizes and angles.
    mean_shape: RotatedBox,
    gaze: RotatedBox,
    frames: usize,
    searches: u32,
    is_lost: bool,
}

impl MatchingTrack {
    pub(super) fn new(network: TrackerNet, first_box: RotatedBox, device: Device) -> Self {
        Self {
            state: network.initial_state(1, 1, &device),
            localizer: Localizer { network, device },
            first_state: None,
            first_box,
            mean_shape: first_box,
            gaze: first_box,
            frames: 0,
            searches: 0,
            is_lost: false,
        }
    }

    pub(super) fn update(&mut self, frame: &Frame) -> Observation {
        let estimate = self.localizer.localize(frame, self.gaze, &mut self.state);
        let estimate = self.smooth(estimate);
        self.first_state.get_or_insert_with(|| self.state.clone());
        self.frames += 1;
        if self.frames.is_multiple_of(REDETECT_INTERVAL)
            && let Some((Estimate { bbox, confidence, .. }, state)) = self.redetect(frame, estimate)
        {
            self.gaze = bbox;
            self.mean_shape = bbox;
            self.state = state;
            return self.observe(bbox, confidence);
        }
        self.gaze = estimate.next_gaze;
        self.observe(estimate.bbox, estimate.confidence)
    }

    fn observe(&mut self, bbox: RotatedBox, confidence: f32) -> Observation {
        let [lose, regain] = LOST_FLAG;
        self.is_lost = confidence < if self.is_lost { regain } else { lose };
        Observation {
            bbox,
            score: confidence.min(1.0),
            status: if self.is_lost { TrackStatus::Hidden } else { TrackStatus::Held },
        }
    }

    /// With a size and an angle that change the less, the lower the confidence.
    fn smooth(&mut self, estimate: Estimate) -> Estimate {
        let [low, high] = TRUST_RANGE;
        let trust = ((estimate.confidence - low) / (high - low)).clamp(0.0, 1.0);
        let [bbox, next_gaze] = [estimate.bbox, estimate.next_gaze].map(|bbox| {
            let damped = blend_shape(bbox, self.gaze, 1.0 - trust);
            blend_shape(damped, self.mean_shape, RETURN_RATE * (1.0 - trust))
        });
        self.mean_shape = blend_shape(self.mean_shape, bbox, MEAN_SHAPE_RATE * trust);
        Estimate { bbox, next_gaze, ..estimate }
    }

    /// Another box that is clearly more like the first frame's than `present` is, and the state to go on from.
    fn redetect(&mut self, frame: &Frame, present: Estimate) -> Option<(Estimate, TrackerState)> {
        let first_state = self.first_state.clone()?;
        let localize = |gaze| self.localizer.localize(frame, gaze, &mut first_state.clone());
        let is_elsewhere = |estimate: &Estimate| estimate.bbox.iou(present.bbox) <= 0.5;
        let verification = localize(present.bbox);
        let present_confidence = if is_elsewhere(&verification) { 0.0 } else { verification.confidence };
        if present_confidence > VERIFIED {
            return None;
        }

        // While the object is lost, every other search starts somewhere new.
        self.searches = self.searches.wrapping_add(1);
        let mut start = RotatedBox { centre: present.bbox.centre, ..self.first_box };
        if present.confidence < LOST && self.searches.is_multiple_of(2) {
            let point = spread_point(self.searches as usize / 2);
            start.centre = [0, 1].map(|axis| point[axis] * frame.size()[axis] as f32);
        }
        let mut candidate = localize(start);
        if is_elsewhere(&verification) && verification.confidence > candidate.confidence {
            candidate = verification;
        }
        // Each step corrects the size and the angle for the next.
        for _ in 0..2 {
            candidate = (candidate.confidence >= MIN_CANDIDATE).then(|| localize(candidate.bbox))?;
        }
        let is_better = candidate.confidence > REDETECTED.max(present_confidence + MARGIN);
        (is_elsewhere(&candidate) && is_better).then_some((candidate, first_state))
    }
}

struct Localizer {
    network: TrackerNet,
    device: Device,
}

impl Localizer {
    /// One step on a search region around `gaze`, so that its cost does not depend on the frame's size.
    fn localize(&self, frame: &Frame, gaze: RotatedBox, state: &mut TrackerState) -> Estimate {
        let config = self.network.config();
        // The glimpse that updates the filter may lie at the edge of the one that searches.
        let radius_in_boxes = config.agent.retina.patch as f32 / config.span;
        let mut crop = frame.around(gaze, radius_in_boxes, config.span, config.agent.channels);
        let image = upload_images(std::mem::take(&mut crop.pixels), crop.shape, &self.device);
        let output = forward_frame(&self.network, &image, &[crop.box_in_crop(gaze)], state);
        Estimate {
            bbox: crop.box_in_frame(output.boxes.values()[0].into()),
            next_gaze: crop.box_in_frame(output.next_gaze.values()[0].into()),
            confidence: values(output.confidence.expect("a correlation filter has a confidence"))[0],
        }
    }
}

/// `bbox` in its own place, a `fraction` of the way to the size and the angle of `other`.
fn blend_shape(bbox: RotatedBox, other: RotatedBox, fraction: f32) -> RotatedBox {
    RotatedBox {
        centre: bbox.centre,
        size: [0, 1].map(|axis| bbox.size[axis] * (other.size[axis] / bbox.size[axis]).powf(fraction)),
        angle: bbox.angle + fraction * (other.angle - bbox.angle),
    }
}
