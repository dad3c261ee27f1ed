//! Motion models, and the paths that are sampled from them.

use std::f32::consts::{PI, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::geometry::Point;
use crate::rng::KeyedRng;

/// The scored frames of a static episode.
const STATIC_STEPS: usize = 50;
/// The largest angle between a fall and the vertical, in radians.
const MAX_FALL_ANGLE: f32 = 0.4 * PI;
/// The velocity of a random walk is the AR(1) process `v ← MOMENTUM × v + NOISE × speed × N(0, 1)`.
const WALK_MOMENTUM: f32 = 0.8;
const WALK_NOISE: f32 = 0.45;

/// `[vx, vy]` in pixels a frame.
type Velocity = [f32; 2];

/// How an object moves. A speed of 1 is one pixel a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Motion {
    /// Falls at speed 1 and bounces off the sides.
    Constant,
    /// Starts as `Constant` does, and accelerates at random after each step.
    Variable,
    /// Rests at a random position for 50 scored frames.
    Static,
    /// One of the three above, with equal probability.
    Mixed,
    /// As `Constant`, from any of the four sides.
    Sides,
    /// Moves at a constant speed for ever, and bounces off all four walls.
    Bounce,
    /// Goes round a circle, in either direction.
    Circle,
    /// Is thrown up from the bottom, bounces off the sides, and falls back.
    Parabola,
    /// A random walk with momentum, which bounces off all four walls.
    Walk,
}

impl Motion {
    /// An upper bound on the steps of a path, or `None` if it never ends.
    ///
    /// `crossing` is the number of frames that it takes to cross the longer side of the frame.
    pub fn longest(self, crossing: f32) -> Option<usize> {
        let slowest_fall = (crossing / MAX_FALL_ANGLE.cos()).ceil() as usize;
        match self {
            Self::Constant | Self::Variable | Self::Sides | Self::Parabola => Some(slowest_fall),
            Self::Static | Self::Mixed => Some(slowest_fall.max(STATIC_STEPS)),
            Self::Bounce | Self::Circle | Self::Walk => None,
        }
    }
}

/// The walls that a path bounces off.
#[derive(Clone, Copy, PartialEq)]
enum Walls {
    /// Left and right. The path ends when it leaves at the bottom.
    Sides,
    All,
}

/// The limits of a path in space, speed and time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    /// `[width, height]` in pixels.
    pub(super) size: [f32; 2],
    /// In pixels a frame.
    pub(super) speed: f32,
    /// A path is truncated after this many steps.
    pub(super) max_steps: usize,
}

impl Bounds {
    /// A position for each frame. There are at least two, and all are inside.
    pub(super) fn sample_path(self, motion: Motion, rng: &mut KeyedRng) -> Vec<Point> {
        let mut path = match motion {
            Motion::Constant => self.fall(rng, |_| [0.0, 0.0]),
            Motion::Variable => {
                self.fall(rng, |rng| [rng.random_range(-0.5..0.5), rng.random_range(0.0..0.2)])
            }
            Motion::Static => vec![self.random_point(rng); STATIC_STEPS.min(self.max_steps) + 1],
            Motion::Mixed => {
                let motion = [Motion::Constant, Motion::Variable, Motion::Static][rng.random_range(0..3)];
                self.sample_path(motion, rng)
            }
            Motion::Sides => self.fall_from_any_side(rng),
            Motion::Bounce => self.bounce(rng, |velocity, _| velocity),
            Motion::Circle => self.circle(rng),
            Motion::Parabola => self.parabola(rng),
            Motion::Walk => self.bounce(rng, |velocity, rng| {
                let noise_std = WALK_NOISE * self.speed;
                velocity.map(|v| WALK_MOMENTUM * v + noise_std * rng.sample::<f32, _>(StandardNormal))
            }),
        };
        if path.len() == 1 {
            path.push(path[0]);
        }
        path.into_iter().map(|point| self.clamp(point)).collect()
    }

    /// The far walls are excluded: a point exactly on the right one would index a pixel of the next row.
    fn max_coordinate(self, axis: usize) -> f32 {
        self.size[axis].next_down()
    }

    fn clamp(self, point: Point) -> Point {
        [0, 1].map(|axis| point[axis].clamp(0.0, self.max_coordinate(axis)))
    }

    fn random_coordinate(self, axis: usize, rng: &mut KeyedRng) -> f32 {
        rng.random_range(0.0..self.max_coordinate(axis))
    }

    fn random_point(self, rng: &mut KeyedRng) -> Point {
        [0, 1].map(|axis| self.random_coordinate(axis, rng))
    }

    /// The velocity at `angle` radians from straight down.
    fn velocity(self, angle: f32) -> Velocity {
        let (sin, cos) = angle.sin_cos();
        [sin * self.speed, cos * self.speed]
    }

    /// Euler steps with elastic bounces. `accelerate` gives the next velocity after each step.
    fn integrate(
        self,
        mut position: Point,
        mut velocity: Velocity,
        walls: Walls,
        mut accelerate: impl FnMut(Velocity) -> Velocity,
    ) -> Vec<Point> {
        let mut path = Vec::new();
        while (walls == Walls::All || position[1] < self.size[1]) && path.len() <= self.max_steps {
            path.push(position);
            for axis in 0..2 {
                let moved = position[axis] + velocity[axis];
                let has_walls = axis == 0 || walls == Walls::All;
                if has_walls && !(0.0..=self.size[axis]).contains(&moved) {
                    position[axis] = if moved < 0.0 { -moved } else { 2.0 * self.size[axis] - moved };
                    velocity[axis] = -velocity[axis];
                } else {
                    position[axis] = moved;
                }
            }
            velocity = accelerate(velocity);
        }
        path
    }

    /// From the top to the bottom. `acceleration` is in multiples of the speed.
    fn fall(self, rng: &mut KeyedRng, acceleration: impl Fn(&mut KeyedRng) -> [f32; 2]) -> Vec<Point> {
        let start = [self.random_coordinate(0, rng), 0.0];
        let velocity = self.velocity(rng.random_range(-MAX_FALL_ANGLE..MAX_FALL_ANGLE));
        self.integrate(start, velocity, Walls::Sides, |[vx, vy]| {
            let [ax, ay] = acceleration(rng);
            [vx + ax * self.speed, vy + ay * self.speed]
        })
    }

    /// A constant fall, flipped and transposed at random.
    fn fall_from_any_side(self, rng: &mut KeyedRng) -> Vec<Point> {
        let [is_transposed, is_flipped]: [bool; 2] = rng.random();
        let transpose = |[x, y]: Point| if is_transposed { [y, x] } else { [x, y] };
        let bounds = Self { size: transpose(self.size), ..self };
        let flip = |[x, y]: Point| if is_flipped { [x, bounds.size[1] - y] } else { [x, y] };
        bounds.sample_path(Motion::Constant, rng).into_iter().map(flip).map(transpose).collect()
    }

    /// From a random point in a random direction, between all four walls.
    fn bounce(
        self,
        rng: &mut KeyedRng,
        accelerate: impl Fn(Velocity, &mut KeyedRng) -> Velocity,
    ) -> Vec<Point> {
        let start = self.random_point(rng);
        let velocity = self.velocity(rng.random_range(0.0..TAU));
        self.integrate(start, velocity, Walls::All, |velocity| accelerate(velocity, rng))
    }

    fn circle(self, rng: &mut KeyedRng) -> Vec<Point> {
        let shorter_side = self.size[0].min(self.size[1]);
        let radius: f32 = shorter_side * rng.random_range(0.15..0.45);
        let centre = self.size.map(|side| rng.random_range(radius..side - radius));
        let start_angle = rng.random_range(0.0..TAU);
        let direction = if rng.random() { 1.0 } else { -1.0 };
        let angular_velocity = direction * self.speed / radius;
        let point_at = |t: usize| {
            let (sin, cos) = (start_angle + angular_velocity * t as f32).sin_cos();
            [centre[0] + radius * cos, centre[1] + radius * sin]
        };
        (0..=self.max_steps).map(point_at).collect()
    }

    fn parabola(self, rng: &mut KeyedRng) -> Vec<Point> {
        // Under this gravity, a launch at twice the speed just reaches the top.
        let gravity = 2.0 * self.speed.powi(2) / self.size[1];
        let start = [self.random_coordinate(0, rng), self.max_coordinate(1)];
        let drift: f32 = rng.random_range(-1.0..1.0);
        // As a fraction of the height.
        let apex: f32 = rng.random_range(0.4..0.9);
        let velocity = [drift * self.speed, -2.0 * apex.sqrt() * self.speed];
        self.integrate(start, velocity, Walls::Sides, |[vx, vy]| [vx, vy + gravity])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    const BOUNDS: Bounds = Bounds { size: [50.0, 30.0], speed: 1.5, max_steps: 200 };

    fn paths(motion: Motion) -> impl Iterator<Item = Vec<Point>> {
        (0..200).map(move |i| BOUNDS.sample_path(motion, &mut keyed_rng(0, Purpose::Test, i)))
    }

    fn distance(a: Point, b: Point) -> f32 {
        (a[0] - b[0]).hypot(a[1] - b[1])
    }

    #[test]
    fn paths_stay_inside_and_end_when_they_should() {
        use Motion::*;
        for motion in [Constant, Variable, Static, Mixed, Sides, Bounce, Circle, Parabola, Walk] {
            for path in paths(motion) {
                assert!(path.iter().all(|[x, y]| (0.0..50.0).contains(x) && (0.0..30.0).contains(y)));
                let steps = path.len() - 1;
                match motion.longest(50.0 / BOUNDS.speed) {
                    Some(longest) => assert!(steps <= longest, "{motion:?}"),
                    None => assert_eq!(steps, BOUNDS.max_steps, "{motion:?}"),
                }
            }
        }
    }

    #[test]
    fn a_fall_from_any_side_starts_on_each_about_as_often() {
        let is_on_side: [fn(Point) -> bool; 4] =
            [|[x, _]| x == 0.0, |[x, _]| x > 49.99, |[_, y]| y == 0.0, |[_, y]| y > 29.99];
        let counts = is_on_side.map(|is_on| paths(Motion::Sides).filter(|path| is_on(path[0])).count());
        assert_eq!(counts.iter().sum::<usize>(), 200);
        assert!(counts.iter().all(|&count| count > 30), "{counts:?}");
    }

    #[test]
    fn a_circle_has_equal_chords() {
        for path in paths(Motion::Circle) {
            let chord = distance(path[0], path[7]);
            assert!(path.windows(8).all(|arc| (distance(arc[0], arc[7]) - chord).abs() < 1e-3));
            assert!((distance(path[0], path[1]) - BOUNDS.speed).abs() < 0.01);
            assert!(chord < 10.4, "seven straight steps would cover 10.5");
        }
    }

    #[test]
    fn a_parabola_has_constant_gravity() {
        for path in paths(Motion::Parabola) {
            for points in path.windows(3) {
                let acceleration = points[0][1] - 2.0 * points[1][1] + points[2][1];
                assert!((acceleration - 0.15).abs() < 1e-3);
            }
        }
    }
}
