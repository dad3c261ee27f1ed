//! Catch (Mnih et al. 2014): move a paddle under a falling ball.
//!
//! - **Observation:** a 24×24 binary image, with one pixel for the ball and two for the paddle.
//! - **Actions:** 0 moves left, 1 stays, 2 moves right.
//! - **Reward:** 1 at the last step if the ball is caught, else 0.
//! - **Episode end:** terminates when the ball reaches the bottom row, after 23 steps.

use rand::RngExt;

use super::env::{Env, StepType, TimeStep};
use super::spaces::{Action, ActionSpace, EnvSpec, ObsDtype};
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

const SIDE: usize = 24;
const BOTTOM_ROW: usize = SIDE - 1;
const PADDLE_WIDTH: usize = 2;

const LEFT: usize = 0;
const STAY: usize = 1;
const RIGHT: usize = 2;

/// The shape of an observation.
pub const SHAPE: FrameShape = FrameShape { channels: 1, height: SIDE, width: SIDE };
/// The number of actions: left, stay and right.
pub const ACTIONS: usize = 3;
/// The number of steps in every episode.
pub const MOVES: usize = BOTTOM_ROW;

/// The state of one episode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Catch {
    ball_x: f32,
    /// In pixels a step. The ball also falls one row a step.
    ball_vx: f32,
    ball_row: usize,
    /// The column of the paddle's left pixel.
    paddle: usize,
}

impl Catch {
    /// Samples the ball's position and velocity. Nothing later is random.
    pub fn new(rng: &mut KeyedRng) -> Self {
        let ball_x = rng.random_range(0.0..SIDE as f32);
        let ball_vx = rng.random_range(-1.0..1.0);
        Self { ball_x, ball_vx, ball_row: 0, paddle: (SIDE - PADDLE_WIDTH) / 2 }
    }

    /// Moves the paddle, then the ball. Once the ball is in the bottom row, returns whether it was caught.
    pub(crate) fn advance(&mut self, action: usize) -> Option<bool> {
        self.paddle = (self.paddle + action).saturating_sub(STAY).min(SIDE - PADDLE_WIDTH);
        self.ball_x += self.ball_vx;
        self.ball_row += 1;
        if !(0.0..=SIDE as f32).contains(&self.ball_x) {
            let wall = self.ball_x.clamp(0.0, SIDE as f32);
            self.ball_x = 2.0 * wall - self.ball_x;
            self.ball_vx = -self.ball_vx;
        }
        let paddle_columns = self.paddle..self.paddle + PADDLE_WIDTH;
        (self.ball_row == BOTTOM_ROW).then(|| paddle_columns.contains(&self.ball_column()))
    }

    /// The flat indices of the observation's white pixels: `[ball, paddle left, paddle right]`.
    pub fn lit(&self) -> [usize; 3] {
        let ball = self.ball_row * SIDE + self.ball_column();
        let paddle = BOTTOM_ROW * SIDE + self.paddle;
        [ball, paddle, paddle + 1]
    }

    fn ball_column(&self) -> usize {
        (self.ball_x as usize).min(SIDE - 1)
    }

    fn observation(&self) -> Vec<u8> {
        let mut observation = vec![0; SHAPE.values()];
        for pixel in self.lit() {
            observation[pixel] = 255;
        }
        observation
    }
}

impl Env for Catch {
    fn spec(&self) -> EnvSpec {
        EnvSpec::new(SHAPE, ObsDtype::U8, ActionSpace::Discrete(ACTIONS))
    }

    fn reset(&mut self, mut rng: KeyedRng) -> TimeStep {
        *self = Self::new(&mut rng);
        TimeStep::new(self.observation(), 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        let action = action.index().expect("Catch has discrete actions");
        match self.advance(action) {
            Some(caught) => TimeStep::new(self.observation(), f32::from(caught), StepType::Terminal),
            None => TimeStep::new(self.observation(), 0.0, StepType::Middle),
        }
    }
}

/// [`chase`] on an observation. In the last one the paddle may hide the ball, but no action follows it.
pub fn chase_frame(observation: &[u8]) -> usize {
    let mut white_pixels = (0..observation.len()).filter(|&pixel| observation[pixel] > 0);
    chase(std::array::from_fn(|_| white_pixels.next().unwrap_or_default()))
}

/// A scripted policy on [`Catch::lit`], which moves towards the ball's present column.
pub fn chase(pixels: [usize; 3]) -> usize {
    let [ball, paddle_left, paddle_right] = pixels.map(|pixel| pixel % SIDE);
    match (ball < paddle_left, ball > paddle_right) {
        (true, false) => LEFT,
        (false, true) => RIGHT,
        _ => STAY,
    }
}

/// The catch rates of three policies, by name: random actions, never moving, and [`chase`].
pub fn baselines(episodes: &[Catch], rng: &mut KeyedRng) -> [(&'static str, f64); 3] {
    [
        ("random", catch_rate(episodes, |_| rng.random_range(0..ACTIONS))),
        ("still", catch_rate(episodes, |_| STAY)),
        ("chaser", catch_rate(episodes, chase)),
    ]
}

fn catch_rate(episodes: &[Catch], mut policy: impl FnMut([usize; 3]) -> usize) -> f64 {
    let mut catches = 0_usize;
    for mut episode in episodes.iter().copied() {
        let caught = (0..MOVES).find_map(|_| episode.advance(policy(episode.lit())));
        catches += usize::from(caught == Some(true));
    }
    catches as f64 / episodes.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    #[test]
    fn the_ball_bounces_and_the_paddle_stops_at_the_wall() {
        let mut env = Catch { ball_x: 0.5, ball_vx: -0.75, ball_row: 20, paddle: 1 };
        assert_eq!(env.advance(LEFT), None);
        assert_eq!(env.lit(), [21 * 24, 552, 553]);
        assert_eq!(env.advance(LEFT), None);
        assert_eq!(env.lit(), [22 * 24 + 1, 552, 553]);
        for action in [LEFT, STAY, RIGHT] {
            let mut branch = env;
            assert_eq!(branch.advance(action), Some(true));
        }
        assert_eq!(Catch { paddle: 1, ..env }.advance(RIGHT), Some(false));
    }

    #[test]
    fn an_oracle_that_knows_where_the_ball_lands_always_catches_it() {
        for episode in 0..5000 {
            let mut env = Catch::new(&mut keyed_rng(0, Purpose::Test, episode));
            let mut lookahead = env;
            while lookahead.advance(STAY).is_none() {}
            let [landing, ..] = lookahead.lit();
            let oracle = |[_, left, right]: [usize; 3]| chase([landing, left, right]);
            assert_eq!((0..MOVES).find_map(|_| env.advance(oracle(env.lit()))), Some(true));
        }
    }
}
