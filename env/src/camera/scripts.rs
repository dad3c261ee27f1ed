//! The controllers that an engineer would write for a head, and their tuning.

use rayon::prelude::*;

use super::cues::Cues;
use super::game::{CameraGame, Episode};
use super::head::Speeds;
use crate::geometry::{Kalman, Point};
use crate::rng::{Purpose, keyed_rng};

/// The factors by which tuning changes a setting, in turn.
const TUNING_FACTORS: [f32; 3] = [2.0, 1.4, 1.15];
/// Tuning goes on with a factor while that raises the mean return by so much.
const MIN_GAIN: f32 = 0.01;

/// A controller with one setting for all motors. Each episode takes a clone of one that has not yet acted.
#[derive(Clone)]
pub struct Script {
    settings: [f32; 8],
    state: State,
}

#[derive(Clone)]
enum State {
    Pid(Pid),
    Kalman(Predictor),
}

impl Script {
    /// A PID controller with a dead zone, and a Kalman predictor, before any tuning.
    pub fn all() -> [Self; 2] {
        let predictor =
            Predictor { filter: Kalman::new([0.0; 2], 1e3, 0.1), pending: [0.0; 2], speeds: [0.0; 2] };
        [
            Self { settings: [1.5, 0.02, 4.0, 0.02, 2.0, 50.0, 0.3, 0.5], state: State::Pid(Pid::default()) },
            Self { settings: [0.2, 8.0, 0.07, 2.0, 0.5, 1.0, 0.01, 0.5], state: State::Kalman(predictor) },
        ]
    }

    /// The Kalman predictor as `reproduce camera` tuned it, which frames better on real video than the policy does.
    pub fn shipped() -> Self {
        let [_, predictor] = Self::all();
        Self { settings: [0.4, 8.0, 0.07, 2.3, 0.5, 0.255, 0.0062, 0.714], ..predictor }
    }

    /// Those of its controller, in their order there, and then the gain of its zoom.
    pub fn settings(&self) -> &[f32] {
        &self.settings
    }

    /// `pid` or `kalman`.
    pub fn name(&self) -> &'static str {
        match self.state {
            State::Pid(_) => "pid",
            State::Kalman(_) => "kalman",
        }
    }

    /// Its command for the next frame of its episode.
    pub fn act(&mut self, cues: &Cues) -> Speeds {
        let [settings @ .., zoom_gain] = self.settings;
        let [pan, tilt] = match &mut self.state {
            State::Pid(pid) => pid.act(cues, settings),
            State::Kalman(predictor) => predictor.act(cues, settings),
        };
        [pan, tilt, -zoom_gain * cues.excess].map(|speed| speed.clamp(-1.0, 1.0))
    }

    /// With the settings that earn the most in so many `episodes` of `game`, by a search along each in turn.
    pub fn tuned(mut self, game: &CameraGame, episodes: usize) -> Self {
        let episode = |index| game.episode(&mut keyed_rng(0, Purpose::Baseline, index));
        let episodes = Vec::from_iter((0..episodes as u64).map(episode));
        let mut best = self.mean_return(&episodes);
        for factor in TUNING_FACTORS {
            let mut before = f32::NEG_INFINITY;
            while best > before + MIN_GAIN {
                before = best;
                for (index, factor) in
                    (0..self.settings.len()).flat_map(|at| [(at, factor), (at, factor.recip())])
                {
                    let mut trial = self.clone();
                    trial.settings[index] *= factor;
                    let earned = trial.mean_return(&episodes);
                    if earned > best {
                        (self, best) = (trial, earned);
                    }
                }
            }
        }
        self
    }

    fn mean_return(&self, episodes: &[Episode]) -> f32 {
        let play = |episode: &Episode| {
            let (mut script, mut episode, mut earned) = (self.clone(), episode.clone(), 0.0);
            while !episode.is_over() {
                earned += episode.advance(script.act(&episode.cues));
            }
            earned
        };
        // In order, so that the sum does not depend on the threads.
        episodes.par_iter().map(play).collect::<Vec<_>>().iter().sum::<f32>() / episodes.len() as f32
    }
}

#[derive(Clone, Default)]
struct Pid {
    integral: Point,
    /// The offset behind a low-pass filter, whose change is the derivative.
    smoothed: Option<Point>,
}

impl Pid {
    /// The integral leaks over `memory` frames, so that it does not wind up at a stop. A guess counts by `trust`.
    fn act(&mut self, cues: &Cues, [p, i, d, dead_zone, smoothing, memory, trust]: [f32; 7]) -> Point {
        let weight = if cues.lost { trust } else { 1.0 };
        let smoothed = self.smoothed.get_or_insert(cues.offset);
        [0, 1].map(|axis| {
            let offset = cues.offset[axis];
            let error = weight * (offset - offset.clamp(-dead_zone, dead_zone));
            let derivative = weight * (offset - smoothed[axis]) / (1.0 + smoothing);
            smoothed[axis] += derivative;
            self.integral[axis] =
                (self.integral[axis] * memory / (1.0 + memory) + i * error).clamp(-1.0, 1.0);
            p * error + self.integral[axis] + d * derivative
        })
    }
}

/// It aims where the object will be once the commands under way have had their effect (Smith 1957).
#[derive(Clone)]
struct Predictor {
    /// Of the object's offset, and of its velocity through the scene.
    filter: Kalman,
    /// The sum of the commands that are still to take effect.
    pending: Point,
    speeds: Point,
}

impl Predictor {
    /// It takes the motors to lag by `lead` frames, and to turn by `top_speed` views a frame. A guess counts by `trust`.
    fn act(
        &mut self,
        cues: &Cues,
        [noise, lead, top_speed, gain, feedforward, smoothing, trust]: [f32; 7],
    ) -> Point {
        let Self { filter, pending, speeds } = self;
        filter.predict(noise);
        filter.position = [0, 1].map(|axis| filter.position[axis] + cues.shift[axis]);
        filter.correct(cues.offset, if cues.lost { trust.recip() } else { 1.0 });
        for axis in 0..2 {
            let velocity = feedforward * filter.velocity[axis];
            let error = filter.position[axis] + lead * velocity - top_speed * pending[axis];
            let wanted = (gain * error + velocity / top_speed).clamp(-1.0, 1.0);
            speeds[axis] += (wanted - speeds[axis]) / (1.0 + smoothing);
            pending[axis] = (pending[axis] + speeds[axis]) * lead / (1.0 + lead);
        }
        *speeds
    }
}
