//! Visual search: find the one straight stroke among slanted ones, and say which way it lies.
//!
//! - **Observation:** a 24×24 binary image with six strokes of three pixels.
//! - **Actions:** 0 waits, 1 answers that it is flat, and 2 that it is upright.
//! - **Reward:** 1 for the right answer, −1 for the wrong one, and −0.01 for waiting.
//! - **Episode end:** terminates at an answer, and is cut after 20 steps.

use rand::RngExt;
use rand::seq::index;

use super::env::{Env, StepType, TimeStep};
use super::spaces::{Action, EnvSpec};
use super::strokes::{CELLS, SPEC, Stroke, draw};
use crate::rng::KeyedRng;

const STROKES: usize = 6;
const MAX_STEPS: usize = 20;
const WAITING_REWARD: f32 = -0.01;

/// The state of one episode. The default must be reset.
#[derive(Clone, Default)]
pub struct Search {
    picture: Vec<u8>,
    answer: usize,
    steps: usize,
}

impl Env for Search {
    fn spec(&self) -> EnvSpec {
        SPEC
    }

    fn reset(&mut self, mut rng: KeyedRng) -> TimeStep {
        let (answer, target) = if rng.random() { (1, Stroke::Flat) } else { (2, Stroke::Upright) };
        let cells = index::sample(&mut rng, CELLS * CELLS, STROKES);
        let slanted = std::iter::repeat_with(|| if rng.random() { Stroke::Falling } else { Stroke::Rising });
        let picture = draw(cells.into_iter().zip([target].into_iter().chain(slanted)));
        *self = Self { picture, answer, steps: 0 };
        TimeStep::new(self.picture.clone(), 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        self.steps += 1;
        let (reward, step_type) = match action.index().expect("the game has discrete actions") {
            0 if self.steps < MAX_STEPS => (WAITING_REWARD, StepType::Middle),
            0 => (WAITING_REWARD, StepType::Truncated),
            answer => (if answer == self.answer { 1.0 } else { -1.0 }, StepType::Terminal),
        };
        TimeStep { is_success: Some(reward > 0.0), ..TimeStep::new(self.picture.clone(), reward, step_type) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    #[test]
    fn the_picture_tells_the_answer() {
        for episode in 0..200 {
            let mut game = Search::default();
            let picture = game.reset(keyed_rng(0, Purpose::Test, episode)).observation;
            // Only a flat stroke lights the pixel to the left of a cell's middle.
            let is_flat = (0..64).any(|cell| picture[(cell / 8 * 3 + 1) * 24 + cell % 8 * 3] > 0);
            assert_eq!(picture.iter().filter(|&&pixel| pixel > 0).count(), 18);
            let [flat, upright] = [1, 2].map(|answer| game.clone().step(&Action::Discrete(answer)));
            assert_eq!([flat.reward, upright.reward], if is_flat { [1.0, -1.0] } else { [-1.0, 1.0] });
            assert_eq!(flat.is_success, Some(is_flat));
        }
    }
}
