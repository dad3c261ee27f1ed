//! Where an object has been and is going. All boxes move with the scene when the camera pans.

use foveate_env::geometry::{Point, RotatedBox, ViewChange};
use serde::{Deserialize, Serialize};

/// The least side of a box, in pixels.
const MIN_SIDE: f32 = 4.0;
/// The share of each new step that a velocity takes on.
const QUICK: f32 = 0.35;
const SLOW: f32 = 0.12;
/// The share of an unseen object's velocity that is left after a frame.
const INERTIA: f32 = 0.97;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Motion {
    pub(super) frame: [f32; 2],
    pub(super) first: RotatedBox,
    /// Where it was last followed.
    pub(super) seen: RotatedBox,
    /// Where its velocity has carried it since, which may be outside the frame.
    pub(super) carried: RotatedBox,
    pub(super) velocity: Point,
    /// Where the trusted frames alone would put it, with their mean size.
    pub(super) trusted: RotatedBox,
    trusted_velocity: Point,
    last_trusted: Point,
    /// The frames since it was last followed, and since one was trusted.
    pub(super) unseen: usize,
    pub(super) untrusted: usize,
    /// How far it usually is from where it was expected, in boxes.
    pub(super) surprise: f32,
}

impl Motion {
    pub(super) fn new(first: RotatedBox, frame: [f32; 2]) -> Self {
        Self {
            frame,
            first,
            seen: first,
            carried: first,
            velocity: [0.0; 2],
            trusted: first,
            trusted_velocity: [0.0; 2],
            last_trusted: first.centre,
            unseen: 0,
            untrusted: 0,
            surprise: 0.15,
        }
    }

    /// Goes on to the next frame.
    pub(super) fn advance(&mut self, change: ViewChange) {
        let carry = |bbox| change.carry(bbox, self.frame);
        self.seen = carry(self.seen);
        self.carried = carry(self.carried).moved(self.velocity);
        self.trusted = carry(self.trusted).moved(self.trusted_velocity);
        self.last_trusted = carry(RotatedBox::square(self.last_trusted, 1.0)).centre;
        self.unseen += 1;
        self.untrusted += 1;
    }

    /// Its likeliest box, with the centre in the frame.
    pub(super) fn expected(&self) -> RotatedBox {
        self.inside(self.carried)
    }

    pub(super) fn inside(&self, bbox: RotatedBox) -> RotatedBox {
        RotatedBox {
            centre: [0, 1].map(|axis| bbox.centre[axis].clamp(0.0, self.frame[axis])),
            size: [0, 1].map(|axis| bbox.size[axis].min(self.frame[axis]).max(MIN_SIDE)),
            angle: 0.0,
        }
    }

    pub(super) fn follow(&mut self, bbox: RotatedBox, is_trusted: bool) {
        self.surprise += SLOW * ((bbox.distance(self.carried) / bbox.mean_side()).min(1.0) - self.surprise);
        self.velocity = updated(self.velocity, self.seen.centre, bbox, self.unseen, QUICK);
        (self.seen, self.carried, self.unseen) = (bbox, bbox, 0);
        if is_trusted {
            self.trusted_velocity =
                updated(self.trusted_velocity, self.last_trusted, bbox, self.untrusted, SLOW);
            let size = [0, 1]
                .map(|axis| self.trusted.size[axis] * (bbox.size[axis] / self.trusted.size[axis]).powf(SLOW));
            (self.trusted, self.last_trusted, self.untrusted) = (RotatedBox { size, ..bbox }, bbox.centre, 0);
        } else {
            self.trusted_velocity = self.trusted_velocity.map(|speed| INERTIA * speed);
        }
    }

    /// The last steps before an object hides are those of its visible part, so the trusted ones carry it on.
    pub(super) fn miss(&mut self) {
        self.trusted_velocity = self.trusted_velocity.map(|speed| INERTIA * speed);
        self.velocity = self.trusted_velocity;
    }
}

/// A running mean of the steps per frame. A leap of more than a box is a new start, and no speed.
pub(super) fn updated(velocity: Point, from: Point, to: RotatedBox, frames: usize, rate: f32) -> Point {
    let share = 1.0 - (1.0 - rate).powi(frames.min(8) as i32);
    let step = [0, 1].map(|axis| (to.centre[axis] - from[axis]) / frames.max(1) as f32);
    let is_leap = (step[0] - velocity[0]).hypot(step[1] - velocity[1]) > to.mean_side();
    if is_leap { velocity } else { [0, 1].map(|axis| velocity[axis] + share * (step[axis] - velocity[axis])) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hidden_walker_is_carried_on_through_a_pan() {
        let at = |x: f32| RotatedBox::square([x, 50.0], 20.0);
        let mut motion = Motion::new(at(0.0), [1000.0; 2]);
        for step in 1..=60 {
            motion.advance(ViewChange::NONE);
            motion.follow(at(2.0 * step as f32), true);
        }
        for _ in 0..3 {
            motion.advance(ViewChange { shift: [-10.0, 0.0], zoom: 1.0 });
            motion.miss();
        }
        let walked = 2.0 * (1.0 + 0.97 + 0.97 * 0.97);
        assert!(motion.expected().distance(at(120.0 - 30.0 + walked)) < 0.01);
        assert_eq!((motion.seen, motion.unseen), (at(90.0), 3));
    }
}
