//! The paths on which objects move.

use std::f32::consts::{PI, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::geometry::Point;
use crate::rng::KeyedRng;

const STATIC_STEPS: usize = 50;

/// How an object moves. A speed of 1 is a pixel a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Motion {
    /// Falls at speed 1 and bounces off the sides.
    Constant,
    /// Starts as `Constant` does, and is pushed at random after each move.
    Variable,
    /// Rests at a random place for 50 scored frames.
    Static,
    /// One of the three above, with equal odds.
    Mixed,
    /// As `Constant`, from any of the four sides.
    Sides,
    /// Goes straight for ever, and bounces off all four walls.
    Bounce,
    /// Goes round a circle, either way.
    Circle,
    /// Is thrown up from the bottom, bounces off the sides, and falls back.
    Parabola,
    /// Walks at random, with momentum, and bounces off all four walls.
    Walk,
}

impl Motion {
    /// The most moves in a field whose longer side takes `crossing` frames, unless it never ends.
    pub fn longest(self, crossing: f32) -> Option<usize> {
        let fall = (crossing / (0.4 * PI).cos()).ceil() as usize;
        match self {
            Self::Constant | Self::Variable | Self::Sides | Self::Parabola => Some(fall),
            Self::Static | Self::Mixed => Some(fall.max(STATIC_STEPS)),
            Self::Bounce | Self::Circle | Self::Walk => None,
        }
    }
}

/// The room that a path has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub(crate) size: [f32; 2],
    pub(crate) speed: f32,
    /// The moves after which a path is cut.
    pub(crate) steps: usize,
}

impl Bounds {
    /// A point for each frame, at least two, and all inside.
    pub(crate) fn path(self, motion: Motion, rng: &mut KeyedRng) -> Vec<Point> {
        let speed = self.speed;
        let path = match motion {
            Motion::Constant => self.fall(rng, |_| [0.0, 0.0]),
            Motion::Variable => {
                self.fall(rng, |rng| [rng.random_range(-0.5..0.5), rng.random_range(0.0..0.2)])
            }
            Motion::Static => vec![self.anywhere(rng); STATIC_STEPS.min(self.steps) + 1],
            Motion::Mixed => {
                self.path([Motion::Constant, Motion::Variable, Motion::Static][rng.random_range(0..3)], rng)
            }
            Motion::Sides => self.cross(rng),
            Motion::Bounce => self.roam(rng, |velocity, _| velocity),
            Motion::Circle => self.circle(rng),
            Motion::Parabola => self.throw(rng),
            Motion::Walk => self.roam(rng, |velocity, rng| {
                velocity.map(|v| 0.8 * v + 0.45 * speed * rng.sample::<f32, _>(StandardNormal))
            }),
        };
        // A ball exactly on the right wall would light a pixel of the next row.
        let inside = |point: Point| [0, 1].map(|axis| point[axis].clamp(0.0, self.size[axis].next_down()));
        (0..path.len().max(2)).map(|t| inside(path[t.min(path.len() - 1)])).collect()
    }

    fn coordinate(self, axis: usize, rng: &mut KeyedRng) -> f32 {
        rng.random_range(0.0..self.size[axis].next_down())
    }

    fn anywhere(self, rng: &mut KeyedRng) -> Point {
        [0, 1].map(|axis| self.coordinate(axis, rng))
    }

    /// Moves on, bouncing off the walls of the first `axes` axes, until it leaves at the bottom.
    fn fly(
        self,
        (mut at, mut velocity): (Point, [f32; 2]),
        axes: usize,
        mut steer: impl FnMut([f32; 2]) -> [f32; 2],
    ) -> Vec<Point> {
        let mut path = Vec::new();
        while (axes == 2 || at[1] < self.size[1]) && path.len() <= self.steps {
            path.push(at);
            for axis in 0..2 {
                at[axis] += velocity[axis];
                if axis < axes && !(0.0..=self.size[axis]).contains(&at[axis]) {
                    at[axis] = if at[axis] < 0.0 { -at[axis] } else { 2.0 * self.size[axis] - at[axis] };
                    velocity[axis] = -velocity[axis];
                }
            }
            velocity = steer(velocity);
        }
        path
    }

    fn fall(self, rng: &mut KeyedRng, push: impl Fn(&mut KeyedRng) -> [f32; 2]) -> Vec<Point> {
        let start = [self.coordinate(0, rng), 0.0];
        let (vx, vy) = rng.random_range(-0.4 * PI..0.4 * PI).sin_cos();
        self.fly((start, [vx * self.speed, vy * self.speed]), 1, |[vx, vy]| {
            let [dvx, dvy] = push(rng);
            [vx + dvx * self.speed, vy + dvy * self.speed]
        })
    }

    fn cross(self, rng: &mut KeyedRng) -> Vec<Point> {
        let [sideways, backwards]: [bool; 2] = rng.random();
        let turn = |[x, y]: Point| if sideways { [y, x] } else { [x, y] };
        let bounds = Self { size: turn(self.size), ..self };
        let place = |[x, y]: Point| turn([x, if backwards { bounds.size[1] - y } else { y }]);
        bounds.path(Motion::Constant, rng).into_iter().map(place).collect()
    }

    fn roam(self, rng: &mut KeyedRng, steer: impl Fn([f32; 2], &mut KeyedRng) -> [f32; 2]) -> Vec<Point> {
        let (start, (vx, vy)) = (self.anywhere(rng), rng.random_range(0.0..TAU).sin_cos());
        self.fly((start, [vx * self.speed, vy * self.speed]), 2, |velocity| steer(velocity, rng))
    }

    fn circle(self, rng: &mut KeyedRng) -> Vec<Point> {
        let radius = self.size[0].min(self.size[1]) * rng.random_range(0.15..0.45);
        let [x, y] = self.size.map(|side| rng.random_range(radius..side - radius));
        let (start, turn) =
            (rng.random_range(0.0..TAU), if rng.random() { 1.0 } else { -1.0 } * self.speed / radius);
        let point = |t| (start + turn * t as f32).sin_cos();
        (0..=self.steps).map(point).map(|(sin, cos)| [x + radius * cos, y + radius * sin]).collect()
    }

    /// Under this gravity, a throw to the top starts at twice the speed.
    fn throw(self, rng: &mut KeyedRng) -> Vec<Point> {
        let gravity = 2.0 * self.speed.powi(2) / self.size[1];
        let start = [self.coordinate(0, rng), self.size[1].next_down()];
        let launch = [rng.random_range(-1.0..1.0), -2.0 * rng.random_range(0.4..0.9_f32).sqrt()];
        self.fly((start, launch.map(|v| v * self.speed)), 1, |[vx, vy]| [vx, vy + gravity])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    fn paths(motion: Motion) -> impl Iterator<Item = Vec<Point>> {
        let bounds = Bounds { size: [50.0, 30.0], speed: 1.5, steps: 200 };
        (0..200).map(move |i| bounds.path(motion, &mut keyed_rng(0, Purpose::Test, i)))
    }

    fn gap(a: Point, b: Point) -> f32 {
        (a[0] - b[0]).hypot(a[1] - b[1])
    }

    #[test]
    fn paths_stay_inside_and_end_when_they_should() {
        use Motion::*;
        for motion in [Constant, Variable, Static, Mixed, Sides, Bounce, Circle, Parabola, Walk] {
            for path in paths(motion) {
                assert!(path.iter().all(|[x, y]| (0.0..50.0).contains(x) && (0.0..30.0).contains(y)));
                let steps = path.len() - 1;
                assert!(motion.longest(50.0 / 1.5).map_or(steps == 200, |most| steps <= most), "{motion:?}");
            }
        }
    }

    #[test]
    fn a_crossing_starts_on_each_side_about_as_often() {
        let sides: [fn(Point) -> bool; 4] =
            [|p| p[0] == 0.0, |p| p[0] > 49.99, |p| p[1] == 0.0, |p| p[1] > 29.99];
        let counts = sides.map(|side| paths(Motion::Sides).filter(|path| side(path[0])).count());
        assert!(counts.iter().sum::<usize>() == 200 && counts.iter().all(|&n| n > 30), "{counts:?}");
    }

    #[test]
    fn a_circle_has_equal_chords_and_a_parabola_one_gravity() {
        for path in paths(Motion::Circle) {
            assert!(path.windows(8).all(|arc| (gap(arc[0], arc[7]) - gap(path[0], path[7])).abs() < 1e-3));
            assert!((gap(path[0], path[1]) - 1.5).abs() < 0.01 && gap(path[0], path[7]) < 10.4);
        }
        for path in paths(Motion::Parabola) {
            assert!(path.windows(3).all(|p| (p[0][1] - 2.0 * p[1][1] + p[2][1] - 0.15).abs() < 1e-3));
        }
    }
}
