//! A pan-tilt-zoom head, whose motors have a delay, a top speed and inertia.

use std::collections::VecDeque;

use rand::RngExt;

use crate::geometry::{Point, RotatedBox, ViewChange};
use crate::random::Random;
use crate::rng::KeyedRng;

/// The frames a second.
pub const RATE: f32 = 30.0;
/// The side of the first view, as a share of the scene's.
pub const HOME_SIDE: f32 = 1.0 / 3.0;
/// An object is framed while its centre is no further from the view's along either axis, in views.
pub(super) const FRAMED: f32 = 0.25;
/// The top speed of a zoom, in factors of e a second.
const ZOOM_SPEEDS: [f32; 2] = [0.3, 1.2];

/// Pan, tilt and zoom, each from −1 to 1. Positive ones turn right, turn down and zoom in.
pub type Speeds = [f32; 3];

/// The motors that an episode may have.
#[derive(Clone, Copy, Debug)]
pub struct MotorRanges {
    /// The least and the most seconds from a command to its first effect.
    pub delay: [f32; 2],
    /// The least and the most top speed of pan and of tilt, in first views a second.
    pub speed: [f32; 2],
    /// The least and the most seconds in which a motor makes 63% of a change of speed.
    pub inertia: [f32; 2],
}

/// A view of the unit square, and the motors that move it.
#[derive(Clone)]
pub struct Head {
    /// Those that have not yet reached the motors, the oldest first.
    commands: VecDeque<Speeds>,
    /// For pan and tilt in the scene's sides a frame, and for zoom as a logarithm.
    top_speeds: [f32; 3],
    /// The share of a change of speed that a motor makes in a frame.
    agility: f32,
    velocity: [f32; 3],
    acceleration: [f32; 3],
    jerk: [f32; 3],
    centre: Point,
    side: f32,
    /// The narrowest and the widest view.
    lens: [f32; 2],
}

impl Head {
    /// One at rest, as near to `centre` as it can point. Its lens can zoom in and out by the factor `zoom`.
    pub fn new(motors: MotorRanges, centre: Point, zoom: f32, rng: &mut KeyedRng) -> Self {
        let [least, most] = motors.delay.map(|seconds| (seconds * RATE).round() as usize);
        let [pan, tilt, zoom_speed, inertia] =
            [motors.speed, motors.speed, ZOOM_SPEEDS, motors.inertia].map(|ends| rng.log_between(ends));
        let mut head = Self {
            commands: vec![[0.0; 3]; rng.random_range(least..=most)].into(),
            top_speeds: [pan * HOME_SIDE, tilt * HOME_SIDE, zoom_speed].map(|speed| speed / RATE),
            agility: 1.0 - (-1.0 / (inertia * RATE)).exp(),
            velocity: [0.0; 3],
            acceleration: [0.0; 3],
            jerk: [0.0; 3],
            centre,
            side: HOME_SIDE,
            lens: [HOME_SIDE / zoom, (HOME_SIDE * zoom).min(1.0)],
        };
        head.centre = head.reachable(centre);
        head
    }

    /// Takes a command, and moves on by a frame. The shift is in views.
    pub fn turn(&mut self, speeds: Speeds) -> ViewChange {
        self.commands.push_back(speeds);
        let command = self.commands.pop_front().expect("one was just added");
        for (axis, share) in command.into_iter().enumerate() {
            let acceleration = self.agility * (share * self.top_speeds[axis] - self.velocity[axis]);
            self.jerk[axis] = acceleration - self.acceleration[axis];
            self.acceleration[axis] = acceleration;
            self.velocity[axis] += acceleration;
        }
        let Self { centre, side, velocity, .. } = *self;
        self.side = (side * (-velocity[2]).exp()).clamp(self.lens[0], self.lens[1]);
        self.centre = self.reachable([0, 1].map(|axis| centre[axis] + velocity[axis]));
        ViewChange {
            shift: [0, 1].map(|axis| (centre[axis] - self.centre[axis]) / self.side),
            zoom: side / self.side,
        }
    }

    /// What it sees.
    pub fn view(&self) -> RotatedBox {
        RotatedBox::square(self.centre, self.side)
    }

    /// The length of the motors' last change of acceleration, in views a frame³.
    pub fn jerk(&self) -> f32 {
        let [pan, tilt, zoom] = self.jerk;
        (pan.hypot(tilt) / self.side).hypot(zoom)
    }

    /// Whether `point` is in the middle half of the view, unless no view of this size could have it there.
    pub fn frames(&self, point: Point) -> Option<bool> {
        let is_near =
            |centre: Point| (0..2).all(|axis| (point[axis] - centre[axis]).abs() <= FRAMED * self.side);
        is_near(self.reachable(point)).then(|| is_near(self.centre))
    }

    /// A box of the scene, where the view is the unit square.
    pub(super) fn in_view(&self, bbox: RotatedBox) -> RotatedBox {
        bbox.transformed(self.centre.map(|at| at - self.side / 2.0), self.side.recip())
    }

    /// The nearest to `centre` that it can point. The view stops at the scene's edges.
    pub(super) fn reachable(&self, centre: Point) -> Point {
        centre.map(|at| at.clamp(self.side / 2.0, 1.0 - self.side / 2.0))
    }
}
