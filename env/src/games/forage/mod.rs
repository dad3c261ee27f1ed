//! Forage, after the deep Q-learning demo of Karpathy's ConvNetJS: eat apples, avoid poison and walls.
//!
//! - **Observation:** `[1, 3, 9]` bytes, with a row each for walls, apples and poison, and a column for
//!   each of nine range sensors, from left to right. A sensor reports only its nearest hit, as
//!   a proximity: 255 at contact, falling to 0 at its range.
//! - **Actions:** 0 goes straight, 1 and 2 turn left by 15° and 30°, and 3 and 4 turn right likewise.
//!   Each then moves forward, unless a wall is in the way.
//! - **Reward:** 5 for an apple, −6 for poison, up to 1 for keeping clear of walls, and up to 0.1 for
//!   going straight.
//! - **Episode end:** never terminates, so a time limit must truncate it.

mod arena;
mod render;

use std::f32::consts::TAU;

use rand::RngExt;

use super::env::{Env, RenderFrame, StepType, TimeStep};
use super::spaces::{Action, ActionSpace, EnvSpec, ObsDtype};
use crate::geometry::{FrameShape, Point};
use crate::rng::KeyedRng;
use arena::{Entity, RADIUS, Ray, distance, is_free, random_free_position};

const NUM_ITEMS: usize = 30;
/// In arena units a step.
const SPEED: f32 = 5.0;
/// The agent faces one of this many directions.
const NUM_HEADINGS: usize = 24;
/// What each action adds to the heading, modulo [`NUM_HEADINGS`].
const TURNS: [usize; 5] = [0, NUM_HEADINGS - 1, NUM_HEADINGS - 2, 1, 2];
const STRAIGHT: usize = 0;
const HARD_RIGHT: usize = 4;

const NUM_SENSORS: usize = 9;
const FORWARD_SENSOR: usize = NUM_SENSORS / 2;
/// The angle between neighbouring sensors, in radians.
const SENSOR_SPACING: f32 = 0.25;
/// In arena units.
const SENSOR_RANGE: f32 = 85.0;
const OBS_SHAPE: FrameShape = FrameShape { channels: 1, height: 3, width: NUM_SENSORS };

const APPLE_REWARD: f32 = 5.0;
const POISON_REWARD: f32 = -6.0;
/// Going straight earns this fraction of the clearance reward, once that exceeds the threshold.
const STRAIGHT_BONUS: f32 = 0.1;
const STRAIGHT_BONUS_THRESHOLD: f32 = 0.75;

/// The state of the environment. The [module](self) describes its observations, actions and rewards.
#[derive(Clone, Debug)]
pub struct Forage {
    position: Point,
    /// Clockwise from the right, in `0..NUM_HEADINGS`.
    heading: usize,
    items: [Point; NUM_ITEMS],
    /// Respawns the items that are eaten.
    rng: KeyedRng,
}

impl Forage {
    /// Places the agent and the items at random.
    pub fn new(mut rng: KeyedRng) -> Self {
        let position = random_free_position(&mut rng);
        let heading = rng.random_range(0..NUM_HEADINGS);
        let items = std::array::from_fn(|_| random_free_position(&mut rng));
        Self { position, heading, items, rng }
    }

    fn ray(&self, sensor: usize) -> Ray {
        let heading = self.heading as f32 * (TAU / NUM_HEADINGS as f32);
        let angle = heading + SENSOR_SPACING * (sensor as f32 - FORWARD_SENSOR as f32);
        Ray { origin: self.position, direction: [angle.cos(), angle.sin()] }
    }

    fn observation(&self) -> Vec<u8> {
        let mut observation = vec![0; OBS_SHAPE.values()];
        for sensor in 0..NUM_SENSORS {
            let (distance, entity) = self.ray(sensor).cast(&self.items, SENSOR_RANGE);
            let proximity = 1.0 - distance / SENSOR_RANGE;
            observation[entity as usize * NUM_SENSORS + sensor] = (255.0 * proximity).ceil() as u8;
        }
        observation
    }

    /// Eats and respawns the items that touch the agent. Returns their reward and their events.
    fn eat(&mut self) -> (f32, Vec<&'static str>) {
        let mut reward = 0.0;
        let mut events = Vec::new();
        for (index, item) in self.items.iter_mut().enumerate() {
            if distance(*item, self.position) < 2.0 * RADIUS {
                *item = random_free_position(&mut self.rng);
                if Entity::of_item(index) == Entity::Apple {
                    reward += APPLE_REWARD;
                    events.push("apples");
                } else {
                    reward += POISON_REWARD;
                    events.push("poisons");
                }
            }
        }
        (reward, events)
    }
}

impl Env for Forage {
    fn spec(&self) -> EnvSpec {
        EnvSpec::new(OBS_SHAPE, ObsDtype::U8, ActionSpace::Discrete(TURNS.len()))
    }

    fn reset(&mut self, rng: KeyedRng) -> TimeStep {
        *self = Self::new(rng);
        TimeStep::new(self.observation(), 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        let action = action.index().expect("Forage has discrete actions");
        self.heading = (self.heading + TURNS[action]) % NUM_HEADINGS;
        let next_position = self.ray(FORWARD_SENSOR).point_at(SPEED);
        if is_free(next_position) {
            self.position = next_position;
        }
        let (food_reward, events) = self.eat();
        let observation = self.observation();

        let clearance_reward = clearance_reward(&observation);
        let earns_bonus = action == STRAIGHT && clearance_reward > STRAIGHT_BONUS_THRESHOLD;
        let straight_reward = if earns_bonus { STRAIGHT_BONUS * clearance_reward } else { 0.0 };
        let reward = food_reward + clearance_reward + straight_reward;
        TimeStep { events, ..TimeStep::new(observation, reward, StepType::Middle) }
    }

    fn render(&self) -> Option<RenderFrame> {
        let hits: [_; NUM_SENSORS] = std::array::from_fn(|sensor| {
            let ray = self.ray(sensor);
            let (distance, entity) = ray.cast(&self.items, SENSOR_RANGE);
            (ray.point_at(distance), entity)
        });
        Some(render::render(self.position, &self.items, &hits))
    }
}

fn wall_proximities(observation: &[u8]) -> &[u8] {
    &observation[..NUM_SENSORS]
}

/// 1 while the mean proximity of walls is at most ½, falling to 0 at contact.
fn clearance_reward(observation: &[u8]) -> f32 {
    let total: f32 = wall_proximities(observation).iter().map(|&byte| f32::from(byte) / 255.0).sum();
    let mean_proximity = total / NUM_SENSORS as f32;
    (2.0 * (1.0 - mean_proximity)).min(1.0)
}

/// A scripted policy that goes straight, and turns right while a wall is near. It ignores items.
pub fn avoid_walls(observation: &[u8]) -> usize {
    const NEAR: u8 = 140;
    let is_wall_near = wall_proximities(observation).iter().any(|&proximity| proximity > NEAR);
    // Always turning the same way gets it out of corners.
    if is_wall_near { HARD_RIGHT } else { STRAIGHT }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    /// The agent faces right, and all items but the first two are out of the way.
    fn env_with(position: Point, apple: Point, poison: Point) -> Forage {
        let mut items = [[650.0, 450.0]; NUM_ITEMS];
        items[0] = apple;
        items[1] = poison;
        Forage { position, heading: 0, items, rng: keyed_rng(0, Purpose::Test, 0) }
    }

    #[test]
    fn a_sensor_reports_only_its_nearest_hit() {
        // The apple's rim is 34 ahead, and the wall at 300 is 68 ahead with poison behind it.
        let observation = env_with([232.0, 250.0], [276.0, 250.0], [312.0, 270.0]).observation();
        let row = |entity: Entity| &observation[entity as usize * NUM_SENSORS..][..NUM_SENSORS];
        assert_eq!(row(Entity::Wall), [0, 0, 23, 45, 0, 45, 23, 0, 0]);
        assert_eq!(row(Entity::Apple), [0, 0, 0, 0, 153, 0, 0, 0, 0]);
        assert_eq!(row(Entity::Poison), [0; NUM_SENSORS]);
    }

    #[test]
    fn eating_and_going_straight_are_rewarded() {
        let reward_and_events = |apple, poison, action| {
            let step = env_with([150.0, 250.0], apple, poison).step(&Action::Discrete(action));
            ((step.reward * 10.0).round() / 10.0, step.events)
        };
        let near = [170.0, 250.0];
        let far = [50.0, 50.0];
        assert_eq!(reward_and_events(near, far, STRAIGHT), (6.1, vec!["apples"]));
        assert_eq!(reward_and_events(far, near, 1), (-5.0, vec!["poisons"]));
        assert_eq!(reward_and_events(far, far, HARD_RIGHT), (1.0, vec![]));
    }

    #[test]
    fn a_wall_stops_the_agent_and_costs_reward() {
        let mut env = env_with([288.0, 250.0], [50.0; 2], [50.0; 2]);
        let reward = env.step(&Action::Discrete(STRAIGHT)).reward;
        assert_eq!(env.position, [288.0, 250.0]);
        // Sensor k from the middle measures 12 / cos(0.25 k), which is 15.6 on average.
        assert!((reward - 2.0 * 15.6 / 85.0).abs() < 0.01, "{reward}");
    }
}
