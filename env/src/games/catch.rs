//! Catch (Mnih et al. 2014): move a paddle under a falling ball.

use rand::RngExt;

use super::env::{Env, EnvSpec, ObsDtype, StepType, TimeStep};
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

const SIDE: usize = 24;
/// The size of a frame.
pub const SHAPE: FrameShape = FrameShape { channels: 1, height: SIDE, width: SIDE };
/// Left, stay and right.
pub const ACTIONS: usize = 3;
/// The moves of every episode.
pub const MOVES: usize = SIDE - 1;

/// One episode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Catch {
    x: f32,
    speed: f32,
    row: usize,
    /// The left one of its two pixels.
    paddle: usize,
}

impl Catch {
    /// Draws the ball's start. Nothing later is random.
    pub fn new(rng: &mut KeyedRng) -> Self {
        let (x, speed) = (rng.random_range(0.0..SIDE as f32), rng.random_range(-1.0..1.0));
        Self { x, speed, row: 0, paddle: SIDE / 2 - 1 }
    }

    /// Moves the paddle, then the ball. Once the ball is in the bottom row, says whether it was caught.
    pub fn advance(&mut self, action: usize) -> Option<bool> {
        self.paddle = (self.paddle + action).saturating_sub(1).min(SIDE - 2);
        (self.x, self.row) = (self.x + self.speed, self.row + 1);
        if !(0.0..=SIDE as f32).contains(&self.x) {
            (self.x, self.speed) = (2.0 * self.x.clamp(0.0, SIDE as f32) - self.x, -self.speed);
        }
        (self.row == MOVES).then(|| (self.paddle..self.paddle + 2).contains(&self.column()))
    }

    /// The indices of the frame's lit pixels: the ball, and the paddle's two.
    pub fn lit(&self) -> [usize; 3] {
        [self.row * SIDE + self.column(), MOVES * SIDE + self.paddle, MOVES * SIDE + self.paddle + 1]
    }

    fn column(&self) -> usize {
        (self.x as usize).min(SIDE - 1)
    }

    fn frame(&self) -> Vec<u8> {
        let mut frame = vec![0; SHAPE.values()];
        self.lit().into_iter().for_each(|at| frame[at] = 255);
        frame
    }
}

impl Env for Catch {
    fn spec(&self) -> EnvSpec {
        EnvSpec { shape: SHAPE, coding: ObsDtype::Byte, actions: ACTIONS }
    }

    fn reset(&mut self, mut rng: KeyedRng) -> TimeStep {
        *self = Self::new(&mut rng);
        TimeStep::new(self.frame(), 0.0, StepType::First)
    }

    fn step(&mut self, action: usize) -> TimeStep {
        let caught = self.advance(action);
        let stage = if caught.is_some() { StepType::Terminal } else { StepType::Middle };
        TimeStep::new(self.frame(), f32::from(caught == Some(true)), stage)
    }
}

/// [`chase`] on a frame. In the last one the paddle may hide the ball, but no move follows it.
pub fn chase_frame(frame: &[u8]) -> usize {
    let mut lit = (0..frame.len()).filter(|&at| frame[at] > 0);
    chase([(); 3].map(|()| lit.next().unwrap_or_default()))
}

/// A scripted player that sees whole frames, and moves towards the ball's present column.
pub fn chase([ball, left, right]: [usize; 3]) -> usize {
    1 + usize::from(ball % SIDE > right % SIDE) - usize::from(ball % SIDE < left % SIDE)
}

/// The catch rates of a random, a still and a [chasing](chase) player, by name.
pub fn baselines(games: &[Catch], rng: &mut KeyedRng) -> [(&'static str, f64); 3] {
    let rate = |player: &mut dyn FnMut([usize; 3]) -> usize| {
        let mut catches =
            |mut game: Catch| (0..MOVES).find_map(|_| game.advance(player(game.lit()))) == Some(true);
        games.iter().filter(|&&game| catches(game)).count() as f64 / games.len() as f64
    };
    [
        ("random", rate(&mut |_| rng.random_range(0..ACTIONS))),
        ("still", rate(&mut |_| 1)),
        ("chaser", rate(&mut chase)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    #[test]
    fn the_ball_bounces_and_the_paddle_stops_at_the_wall() {
        let mut game = Catch { x: 0.5, speed: -0.75, row: 20, paddle: 1 };
        assert_eq!((game.advance(0), game.lit()), (None, [21 * 24, 552, 553]));
        assert_eq!((game.advance(0), game.lit()), (None, [22 * 24 + 1, 552, 553]));
        assert_eq!([0, 1, 2].map(|action| { game }.advance(action)), [Some(true); 3]);
        assert_eq!(Catch { paddle: 1, ..game }.advance(2), Some(false));
    }

    #[test]
    fn a_player_who_knows_the_landing_place_catches_every_ball() {
        for episode in 0..5000 {
            let mut game = Catch::new(&mut keyed_rng(0, Purpose::Test, episode));
            let mut preview = game;
            (0..MOVES).find_map(|_| preview.advance(1));
            let towards = |[_, left, right]: [usize; 3]| chase([preview.lit()[0], left, right]);
            assert_eq!((0..MOVES).find_map(|_| game.advance(towards(game.lit()))), Some(true));
        }
    }
}
