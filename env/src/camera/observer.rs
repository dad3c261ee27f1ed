//! A stand-in for the tracker, with its kinds of error. The real one would make the game a thousand times slower.

use rand::RngExt;

use super::cues::Sighting;
use crate::geometry::{Point, RotatedBox, ViewChange};
use crate::random::Random;
use crate::rng::KeyedRng;

/// The share of a box's slow error, and of a platform's sway, that is left after a frame.
const PERSISTENCE: f32 = 0.95;
/// The chances in a frame that the object is lost for a while though it shows, and that a right box is flagged so.
const LOSS_RATE: f64 = 0.003;
const DOUBT_RATE: f64 = 0.004;
/// A lost object is found half as soon while the view moves so quickly, in views a frame.
const HINDERING_SPEED: f32 = 0.01;
/// The share of a lost object's velocity that is left after a frame.
const INERTIA: f32 = 0.97;

#[derive(Clone)]
pub(super) struct Observer {
    rng: KeyedRng,
    /// The deviation of a box from frame to frame, in its sides.
    jitter: f32,
    /// How far a box that reaches past the view is drawn to the part that shows.
    clipping: f32,
    /// How the scene's shift is measured, unless the tracker is told of it.
    measure: Option<Measure>,
    /// The slow error of the box's centre, and of the logarithm of its size.
    bias: [f32; 3],
    /// The frames for which the object stays unseen.
    blind_frames: usize,
    /// Those for which a right box is flagged as lost.
    doubted_frames: usize,
    /// The chance in a frame that a lost object is found in a still view.
    recovery: f32,
    /// The share of the frames in which the guess of a lost object is a stray place.
    straying: f64,
    velocity: Point,
    last: Sighting,
}

#[derive(Clone, Copy)]
struct Measure {
    /// The share of the frames in which no shift is found. On a plain ground, that is all of them.
    failures: f64,
    /// The deviation of the shift that is not the head's own, as on a vehicle, and its present value.
    unrest: f32,
    sway: Point,
}

impl Observer {
    /// It starts from a `bbox` of the view. Unless it `is_told` of the head's motion, it measures that.
    pub(super) fn new(bbox: RotatedBox, is_told: bool, mut rng: KeyedRng) -> Self {
        let measure = Measure {
            failures: rng.random_range(-0.2..1.6_f64).clamp(0.0, 1.0).powi(3),
            unrest: rng.log_uniform(0.0002..0.02),
            sway: [0.0; 2],
        };
        Self {
            jitter: rng.log_uniform(0.005..0.05),
            clipping: rng.random(),
            measure: (!is_told).then_some(measure),
            bias: [0.0; 3],
            blind_frames: 0,
            doubted_frames: 0,
            recovery: rng.log_uniform(0.05..0.6),
            straying: rng.random_range(0.0..0.3),
            velocity: [0.0; 2],
            last: Sighting { bbox, lost: false, shift: [0.0; 2] },
            rng,
        }
    }

    pub(super) fn sighting(&mut self) -> Sighting {
        let mut sighting = Sighting { lost: self.last.lost || self.doubted_frames > 0, ..self.last };
        if sighting.lost && self.rng.random_bool(self.straying) {
            sighting.bbox.centre = self.rng.random();
        }
        sighting
    }

    /// Goes on to a frame in which the object has the true `bbox` in the view, unless it is hidden.
    pub(super) fn watch(&mut self, bbox: Option<RotatedBox>, change: ViewChange) {
        for (frames, rate, most) in
            [(&mut self.blind_frames, LOSS_RATE, 60.0), (&mut self.doubted_frames, DOUBT_RATE, 200.0)]
        {
            *frames = if self.rng.random_bool(rate) {
                self.rng.log_uniform(2.0..most) as usize
            } else {
                frames.saturating_sub(1)
            };
        }
        let recovery = self.recovery / (1.0 + change.shift[0].hypot(change.shift[1]) / HINDERING_SPEED);
        let is_noticed = self.blind_frames == 0 && (!self.last.lost || self.rng.random_bool(recovery.into()));
        let seen = bbox.filter(|bbox| is_noticed && bbox.centre.iter().all(|at| (0.0..=1.0).contains(at)));
        let still = change.carry(self.last.bbox, [1.0; 2]);
        let bbox = match seen {
            Some(bbox) => self.drawn(bbox),
            None => still.moved(self.velocity),
        };
        for axis in 0..2 {
            let step = bbox.centre[axis] - still.centre[axis];
            let velocity = &mut self.velocity[axis];
            *velocity =
                if self.last.lost { INERTIA * *velocity } else { *velocity + 0.12 * (step - *velocity) };
        }
        let bbox = RotatedBox { centre: bbox.centre.map(|at| at.clamp(0.0, 1.0)), ..bbox };
        self.last = Sighting { bbox, lost: seen.is_none(), shift: self.measured(change.shift) };
    }

    fn drawn(&mut self, RotatedBox { mut centre, mut size, angle }: RotatedBox) -> RotatedBox {
        self.bias = self.bias.map(|bias| PERSISTENCE * bias + self.rng.normal(self.jitter));
        for axis in 0..2 {
            let [before, after] = [size[axis] / 2.0 - centre[axis], centre[axis] + size[axis] / 2.0 - 1.0]
                .map(|overhang| self.clipping * overhang.max(0.0));
            size[axis] -= before + after;
            centre[axis] += (before - after) / 2.0;
            centre[axis] += size[axis] * (self.bias[axis] + self.rng.normal(self.jitter)) / 2.0;
            size[axis] *= self.bias[2].exp() * self.rng.log_normal(self.jitter);
        }
        RotatedBox { centre, size, angle }
    }

    fn measured(&mut self, shift: Point) -> Point {
        let Some(Measure { failures, unrest, sway }) = &mut self.measure else { return shift };
        *sway = sway.map(|sway| PERSISTENCE * sway + self.rng.normal(0.3 * *unrest));
        let is_found = !self.rng.random_bool(*failures);
        [0, 1].map(|axis| if is_found { shift[axis] + sway[axis] + self.rng.normal(0.001) } else { 0.0 })
    }
}
