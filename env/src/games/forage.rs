//! Foraging with nine eyes, after Karpathy's ConvNetJS demo: find apples, shun poison and walls.

use std::f32::consts::TAU;

use rand::RngExt;

use super::env::{Env, EnvSpec, ObsDtype, RenderFrame, StepType, TimeStep};
use crate::geometry::{FrameShape, Point};
use crate::rng::KeyedRng;

const SIZE: Point = [700.0, 500.0];
/// Of the agent and of every item.
const RADIUS: f32 = 10.0;
const STRIDE: f32 = 5.0;
const HEADINGS: usize = 24;
/// Straight, then a small and a large turn to the left and to the right, in headings.
const TURNS: [usize; 5] = [0, HEADINGS - 1, HEADINGS - 2, 1, 2];
const EYES: usize = 9;
const RANGE: f32 = 85.0;
/// Even items are apples, and odd ones poison.
const ITEMS: usize = 30;

/// The border and two open pens, as `[left, top, right, bottom]`. Each is level or upright.
const WALLS: [[f32; 4]; 10] = [
    [0.0, 0.0, 700.0, 0.0],
    [0.0, 500.0, 700.0, 500.0],
    [0.0, 0.0, 0.0, 500.0],
    [700.0, 0.0, 700.0, 500.0],
    [100.0, 100.0, 300.0, 100.0],
    [300.0, 100.0, 300.0, 400.0],
    [100.0, 400.0, 300.0, 400.0],
    [400.0, 100.0, 600.0, 100.0],
    [600.0, 100.0, 600.0, 400.0],
    [400.0, 400.0, 600.0, 400.0],
];

/// The world. It never ends, so a time limit must cut it.
///
/// A frame has a row for walls, apples and poison, and a column for each eye from left to right.
/// An eye reports only the nearest thing: 255 when it touches, falling to 0 at the eye's range.
#[derive(Clone, Debug)]
pub struct Forage {
    place: Point,
    heading: usize,
    items: [Point; ITEMS],
    rng: KeyedRng,
}

fn distance(a: Point, b: Point) -> f32 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

fn clearance(at: Point) -> f32 {
    let nearest = |[left, top, right, bottom]: [f32; 4]| [at[0].clamp(left, right), at[1].clamp(top, bottom)];
    WALLS.into_iter().map(|wall| distance(at, nearest(wall))).fold(f32::MAX, f32::min)
}

fn free_place(rng: &mut KeyedRng) -> Point {
    loop {
        let place = SIZE.map(|size| rng.random_range(0.0..size));
        if clearance(place) >= RADIUS {
            return place;
        }
    }
}

impl Forage {
    /// Scatters the agent and the items.
    pub fn new(mut rng: KeyedRng) -> Self {
        let (place, heading) = (free_place(&mut rng), rng.random_range(0..HEADINGS));
        Self { place, heading, items: std::array::from_fn(|_| free_place(&mut rng)), rng }
    }

    fn direction(&self, eye: usize) -> Point {
        let angle = self.heading as f32 * (TAU / HEADINGS as f32) + 0.25 * (eye as f32 - (EYES / 2) as f32);
        [angle.cos(), angle.sin()]
    }

    /// How far an eye sees, and the frame's row for what it meets there.
    fn look(&self, eye: usize) -> (f32, usize) {
        let (from, ray) = (self.place, self.direction(eye));
        let walls = WALLS.iter().filter_map(|wall| {
            let (across, along) = if wall[0] == wall[2] { (0, 1) } else { (1, 0) };
            let reach = (wall[across] - from[across]) / ray[across];
            (wall[along]..=wall[along + 2])
                .contains(&(from[along] + reach * ray[along]))
                .then_some((reach, 0))
        });
        let items = self.items.iter().enumerate().filter_map(|(item, at)| {
            let [x, y] = [at[0] - from[0], at[1] - from[1]];
            let depth = RADIUS * RADIUS - (x * ray[1] - y * ray[0]).powi(2);
            (depth >= 0.0).then(|| (x * ray[0] + y * ray[1] - depth.sqrt(), 1 + item % 2))
        });
        let ahead = walls.chain(items).filter(|&(reach, _)| reach >= 0.0);
        ahead.fold((RANGE, 0), |nearest, hit| if hit.0 < nearest.0 { hit } else { nearest })
    }

    fn frame(&self) -> Vec<u8> {
        let mut frame = vec![0; 3 * EYES];
        for eye in 0..EYES {
            let (reach, row) = self.look(eye);
            frame[row * EYES + eye] = (255.0 * (1.0 - reach / RANGE)).ceil() as u8;
        }
        frame
    }
}

impl Env for Forage {
    fn spec(&self) -> EnvSpec {
        let shape = FrameShape { channels: 1, height: 3, width: EYES };
        EnvSpec { shape, coding: ObsDtype::Byte, actions: TURNS.len() }
    }

    fn reset(&mut self, rng: KeyedRng) -> TimeStep {
        *self = Self::new(rng);
        TimeStep::new(self.frame(), 0.0, StepType::First)
    }

    fn step(&mut self, action: usize) -> TimeStep {
        self.heading = (self.heading + TURNS[action]) % HEADINGS;
        let ahead = [0, 1].map(|axis| self.place[axis] + STRIDE * self.direction(EYES / 2)[axis]);
        if clearance(ahead) >= RADIUS {
            self.place = ahead;
        }
        let (mut meal, mut events) = (0.0, Vec::new());
        for (item, at) in self.items.iter_mut().enumerate() {
            if distance(*at, self.place) < 2.0 * RADIUS {
                *at = free_place(&mut self.rng);
                meal += [5.0, -6.0][item % 2];
                events.push(["apples", "poisons"][item % 2]);
            }
        }
        let frame = self.frame();
        let walls = frame[..EYES].iter().map(|&nearness| f32::from(nearness) / 255.0).sum::<f32>();
        let clear = (2.0 * (1.0 - walls / EYES as f32)).min(1.0);
        let straight = if action == 0 && clear > 0.75 { 0.1 * clear } else { 0.0 };
        TimeStep { frame, reward: meal + clear + straight, stage: StepType::Middle, events }
    }

    fn still(&self) -> Option<RenderFrame> {
        const SHRINK: f32 = 700.0 / 240.0;
        const COLOURS: [[u8; 3]; 3] = [[128, 128, 128], [255, 64, 64], [64, 191, 64]];
        let shape = FrameShape { channels: 3, height: 172, width: 240 };
        let mut bytes = vec![0; shape.values()];
        let mut dot = |at: Point, colour: [u8; 3]| {
            let [x, y] = at.map(|at| (at / SHRINK) as usize);
            let first = y.min(shape.height - 1) * shape.width + x.min(shape.width - 1);
            bytes[first..]
                .iter_mut()
                .step_by(shape.height * shape.width)
                .zip(colour)
                .for_each(|(to, c)| *to = c);
        };
        let walls = WALLS.iter().map(|&[x, y, right, bottom]| ([x, y], [right, bottom], [255; 3]));
        let rays = (0..EYES).map(|eye| {
            let ((reach, row), ray) = (self.look(eye), self.direction(eye));
            (self.place, [0, 1].map(|axis| self.place[axis] + reach * ray[axis]), COLOURS[row])
        });
        for (from, to, colour) in walls.chain(rays) {
            let dots = distance(from, to) as usize;
            (0..dots).for_each(|k| {
                dot([0, 1].map(|a| from[a] + (to[a] - from[a]) * k as f32 / dots as f32), colour)
            });
        }
        let items = self.items.iter().enumerate().map(|(item, &at)| (at, COLOURS[1 + item % 2]));
        for (centre, colour) in items.chain([(self.place, [64, 191, 255])]) {
            let square =
                (0..400).map(|k| [centre[0] + (k % 20 - 10) as f32, centre[1] + (k / 20 - 10) as f32]);
            square.filter(|&at| distance(at, centre) < RADIUS - 1.0).for_each(|at| dot(at, colour));
        }
        Some((shape, bytes))
    }
}

/// A scripted player that goes straight, and turns right while a wall is near. It ignores items.
pub fn avoid_walls(frame: &[u8]) -> usize {
    // Always turning one way gets it out of corners.
    if frame[..EYES].iter().any(|&nearness| nearness > 140) { 4 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    /// The agent faces right, and all items but the first two are out of the way.
    fn world(place: Point, apple: Point, poison: Point) -> Forage {
        let mut items = [[650.0, 450.0]; ITEMS];
        items[..2].copy_from_slice(&[apple, poison]);
        Forage { place, heading: 0, items, rng: keyed_rng(0, Purpose::Test, 0) }
    }

    #[test]
    fn an_eye_reports_the_nearest_thing_and_sees_through_nothing() {
        // The apple's rim is 34 ahead, and the wall at 300 is 68 ahead with poison behind it.
        let frame = world([232.0, 250.0], [276.0, 250.0], [312.0, 270.0]).frame();
        assert_eq!(frame[..EYES], [0, 0, 23, 45, 0, 45, 23, 0, 0]);
        assert_eq!(frame[EYES..2 * EYES], [0, 0, 0, 0, 153, 0, 0, 0, 0]);
        assert_eq!(frame[2 * EYES..], [0; EYES]);
    }

    #[test]
    fn meals_and_going_straight_have_their_rewards() {
        let eat = |apple, poison, action| {
            let TimeStep { reward, events, .. } = world([150.0, 250.0], apple, poison).step(action);
            ((reward * 10.0).round(), events)
        };
        let (near, far) = ([170.0, 250.0], [50.0, 50.0]);
        assert_eq!(eat(near, far, 0), (61.0, vec!["apples"]));
        assert_eq!(eat(far, near, 1), (-50.0, vec!["poisons"]));
        assert_eq!(eat(far, far, 4), (10.0, vec![]));
    }

    #[test]
    fn a_wall_stops_the_agent_and_costs_reward() {
        let mut world = world([288.0, 250.0], [50.0; 2], [50.0; 2]);
        let reward = world.step(0).reward;
        // The eyes reach 12 / cos(0.25 k), which is 15.6 on average.
        assert!(world.place == [288.0, 250.0] && (reward - 2.0 * 15.6 / 85.0).abs() < 0.01, "{reward}");
    }
}
