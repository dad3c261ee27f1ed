//! Keep watch on two distant gauges, and answer each alarm before it passes.
//!
//! - **Observation:** a 24×24 binary image with a stroke near each side. It is flat, or upright during an alarm.
//! - **Actions:** 0 waits, 1 presses the left gauge, and 2 the right one.
//! - **Reward:** 1 for pressing a gauge during its alarm, which ends that, and −0.25 at any other time.
//! - **Episode end:** is cut after 40 steps.

use rand::RngExt;

use super::env::{Env, StepType, TimeStep};
use super::spaces::{Action, EnvSpec};
use super::strokes::{CELLS, SPEC, Stroke, draw};
use crate::rng::{KeyedRng, Purpose, keyed_rng};

const STEPS: usize = 40;
/// The chance in a step that a quiet gauge raises an alarm, and the steps for which that lasts.
const ALARM_RATE: f64 = 0.1;
const ALARM_STEPS: usize = 3;
/// At this price, pressing blindly earns about nothing.
const FALSE_ALARM_REWARD: f32 = -0.25;

/// The state of one episode. The default must be reset.
#[derive(Clone)]
pub struct Watch {
    cells: [usize; 2],
    /// The steps that each gauge's alarm has left.
    alarms: [usize; 2],
    steps: usize,
    rng: KeyedRng,
}

impl Default for Watch {
    fn default() -> Self {
        Self { cells: [0; 2], alarms: [0; 2], steps: 0, rng: keyed_rng(0, Purpose::Train, 0) }
    }
}

impl Watch {
    fn observation(&self) -> Vec<u8> {
        draw(
            self.cells
                .into_iter()
                .zip(self.alarms.map(|left| if left > 0 { Stroke::Upright } else { Stroke::Flat })),
        )
    }
}

impl Env for Watch {
    fn spec(&self) -> EnvSpec {
        SPEC
    }

    fn reset(&mut self, mut rng: KeyedRng) -> TimeStep {
        let cells = [0..2, CELLS - 2..CELLS]
            .map(|columns| rng.random_range(0..CELLS) * CELLS + rng.random_range(columns));
        *self = Self { cells, rng, ..Self::default() };
        TimeStep::new(self.observation(), 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        let pressed = action.index().expect("the game has discrete actions").checked_sub(1);
        let reward =
            pressed.map_or(0.0, |gauge| if self.alarms[gauge] > 0 { 1.0 } else { FALSE_ALARM_REWARD });
        for (gauge, alarm) in self.alarms.iter_mut().enumerate() {
            let is_raised = self.rng.random_bool(ALARM_RATE);
            *alarm = match *alarm {
                0 if is_raised => ALARM_STEPS,
                _ if pressed == Some(gauge) => 0,
                left => left.saturating_sub(1),
            };
        }
        self.steps += 1;
        let step_type = if self.steps < STEPS { StepType::Middle } else { StepType::Truncated };
        TimeStep::new(self.observation(), reward, step_type)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn watching_earns_each_alarm_and_blind_pressing_next_to_nothing() {
        let mean_return = |policy: fn(&[u8], usize) -> usize| {
            let mut total = 0.0;
            for episode in 0..500 {
                let mut game = Watch::default();
                let mut step = game.reset(keyed_rng(0, Purpose::Test, episode));
                for time in 0..STEPS {
                    step = game.step(&Action::Discrete(policy(&step.observation, time)));
                    total += step.reward / 500.0;
                }
            }
            total
        };
        // Only an upright stroke lights the top row of a cell.
        let watching = mean_return(|picture, _| {
            (0..576).find(|&at| at / 24 % 3 == 0 && picture[at] > 0).map_or(0, |at| 1 + at % 24 / 12)
        });
        // Each gauge raises an alarm in every eleventh of 39 steps.
        assert!((watching - 2.0 * 39.0 / 11.0).abs() < 0.3, "{watching}");
        let blind = [mean_return(|_, time| 1 + time % 2), mean_return(|_, time| time % 3)];
        assert!(blind.iter().all(|&earned| earned < 0.25 * watching), "{blind:?}");
    }
}
