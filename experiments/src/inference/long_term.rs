//! Keeps a matcher on its object through a long video, and finds the object again when it is lost.
//!
//! A matcher learns on a few frames that all show the object. Left alone with a hidden one, it shrinks its box to a speck.

use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::geometry::RotatedBox;
use foveate_models::ops::values;
use foveate_models::policy::{TrackerNet, TrackerState};

use crate::tasks::tracking::loader::upload;
use crate::tasks::tracking::sight_of;

/// Between these confidences, the box takes on from none to all of a change in size and angle.
const TRUST: [f32; 2] = [0.4, 1.2];
/// In a frame, the share by which a doubtful box returns to its usual shape, and a trusted one becomes it.
const RETURN_RATE: f32 = 0.1;
const HABIT_RATE: f32 = 0.02;

const SCOUT_EVERY: usize = 4;
/// A box that matches the first frame this well needs no scout.
const SETTLED: f32 = 0.8;
/// Only below this confidence may the scout go far, where there are more look-alikes.
const LOST: f32 = 0.7;
/// A match that deserves a closer look.
const HINT: f32 = 0.3;
/// A find must reach this confidence, and beat the present box by the margin.
const FOUND: f32 = 0.65;
const MARGIN: f32 = 0.15;
/// The inverse powers of the plastic number. Their multiples cover a frame evenly from the first few on.
const SWEEP: [f64; 2] = [0.754_877_666, 0.569_840_291];

/// What one step of the matcher gives, in the frame's pixels.
#[derive(Clone, Copy)]
struct Estimate {
    here: RotatedBox,
    next: RotatedBox,
    confidence: f32,
}

pub(super) struct LongTermTracker<'a> {
    matcher: Localizer<'a>,
    recall: TrackerState,
    /// The state after the first frame: the only one that cannot have learnt a wrong object.
    first: Option<TrackerState>,
    given: RotatedBox,
    /// A slow mean of its trusted sizes and angles.
    usual: RotatedBox,
    gaze: RotatedBox,
    frames: usize,
    outings: u32,
}

impl<'a> LongTermTracker<'a> {
    pub(super) fn new(follower: &'a TrackerNet, given: RotatedBox, device: &'a Device) -> Self {
        let (matcher, recall) = (Localizer { follower, device }, follower.blank(1, 1, device));
        Self { matcher, recall, first: None, given, usual: given, gaze: given, frames: 0, outings: 0 }
    }

    /// The object's box in the next frame.
    pub(super) fn follow(&mut self, frame: &Frame) -> RotatedBox {
        let look = self.matcher.look(frame, self.gaze, &mut self.recall);
        let look = self.steadied(look);
        self.first.get_or_insert_with(|| self.recall.clone());
        self.frames += 1;
        if self.frames.is_multiple_of(SCOUT_EVERY)
            && let Some((found, first)) = self.scout(frame, look)
        {
            (self.gaze, self.usual, self.recall) = (found, found, first);
            return found;
        }
        self.gaze = look.next;
        look.here
    }

    /// With a size and an angle that change the less, the weaker the match.
    fn steadied(&mut self, look: Estimate) -> Estimate {
        let trust = ((look.confidence - TRUST[0]) / (TRUST[1] - TRUST[0])).clamp(0.0, 1.0);
        let [here, next] = [look.here, look.next].map(|pose| {
            reshaped(reshaped(pose, self.gaze, 1.0 - trust), self.usual, RETURN_RATE * (1.0 - trust))
        });
        self.usual = reshaped(self.usual, here, HABIT_RATE * trust);
        Estimate { here, next, ..look }
    }

    /// Another box that is clearly more like the first frame's than `present` is, and the state to go on from.
    fn scout(&mut self, frame: &Frame, present: Estimate) -> Option<(RotatedBox, TrackerState)> {
        let first = self.first.clone()?;
        let look_from = |gaze| self.matcher.look(frame, gaze, &mut first.clone());
        let is_other = |look: &Estimate| look.here.overlap(present.here) <= 0.5;
        let check = look_from(present.here);
        let own = if is_other(&check) { 0.0 } else { check.confidence };
        if own > SETTLED {
            return None;
        }
        self.outings = self.outings.wrapping_add(1);
        let mut start = RotatedBox { centre: present.here.centre, ..self.given };
        if present.confidence < LOST && self.outings.is_multiple_of(2) {
            let share = |axis: usize| (f64::from(self.outings / 2) * SWEEP[axis]).fract() as f32;
            start.centre = [0, 1].map(|axis| share(axis) * frame.size()[axis] as f32);
        }
        let mut best = look_from(start);
        if is_other(&check) && check.confidence > best.confidence {
            best = check;
        }
        // Each look corrects the size and the angle for the next.
        for _ in 0..2 {
            best = (best.confidence >= HINT).then(|| look_from(best.here))?;
        }
        (is_other(&best) && best.confidence > FOUND.max(own + MARGIN)).then_some((best.here, first))
    }
}

struct Localizer<'a> {
    follower: &'a TrackerNet,
    device: &'a Device,
}

impl Localizer<'_> {
    /// One step on a window around `gaze`, so that its cost does not depend on the frame's size.
    fn look(&self, frame: &Frame, gaze: RotatedBox, recall: &mut TrackerState) -> Estimate {
        let config = self.follower.config();
        // The glimpse that refreshes the memory may lie at the edge of the one that searches.
        let reach = config.agent.retina.patch as f32 / config.span;
        let mut window = frame.around(gaze, reach, config.span, config.agent.channels);
        let image = upload(std::mem::take(&mut window.pixels), window.shape, self.device);
        let sight = sight_of(self.follower, &image, &[window.enter(gaze)], recall);
        let [here, next] = [sight.here, sight.next].map(|poses| window.leave(poses.values()[0].into()));
        Estimate { here, next, confidence: values(sight.confidence.expect("a matcher has a confidence"))[0] }
    }
}

/// `pose` in its own place, with a `share` of the way to the size and the angle of `other`.
fn reshaped(pose: RotatedBox, other: RotatedBox, share: f32) -> RotatedBox {
    RotatedBox {
        centre: pose.centre,
        size: [0, 1].map(|axis| pose.size[axis] * (other.size[axis] / pose.size[axis]).powf(share)),
        angle: pose.angle + share * (other.angle - pose.angle),
    }
}
