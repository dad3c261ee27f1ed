//! Steers a pan-tilt-zoom head by a tracker's results.

use std::path::Path;

use anyhow::Result;
use foveate_env::camera::{Cues, Script, Sighting};
use foveate_env::games::{Action, StepType, TimeStep};
use foveate_env::geometry::RotatedBox;
use serde::Serialize;

use super::controller::Controller;
use super::online::TrackResult;
use crate::config::Config;
use crate::error::{bad_input, require};
use crate::exported::shipped;
use crate::run::{Run, Weights};
use crate::tasks::games::{CameraSource, Game, GameSource};
use crate::tasks::ppo::PpoConfig;
use crate::train::Setup;

/// The shares of their top speeds at which a head's motors should turn, from −1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Speeds {
    /// Positive to the right.
    pub pan: f32,
    /// Positive downwards, as a frame's rows count.
    pub tilt: f32,
    /// Positive to zoom in.
    pub zoom: f32,
}

/// A controller that keeps one object framed, and is told nothing of the motors.
pub struct Camera {
    pilot: Pilot,
    /// What it observed in the last frame, and its command.
    last: Option<(Cues, [f32; 3])>,
}

enum Pilot {
    Policy(Box<Controller>),
    Script { fresh: Script, under_way: Script },
}

impl Camera {
    /// Opens a run of the task `camera`. The names of the shipped trackers give the shipped Kalman predictor.
    pub fn open(source: &Path, weights: Weights, setup: &Setup) -> Result<Self> {
        if shipped(source).is_some() {
            return Ok(Self::scripted(Script::shipped()));
        }
        game_of(Run::open(source)?.config(), source)?;
        Ok(Self { pilot: Pilot::Policy(Box::new(Controller::open(source, weights, setup)?)), last: None })
    }

    pub(crate) fn scripted(fresh: Script) -> Self {
        Self { pilot: Pilot::Script { under_way: fresh.clone(), fresh }, last: None }
    }

    /// The speeds until the next frame, from the object's `result` in one of `[width, height]`.
    ///
    /// It expects its commands to be followed, and 10 to 30 frames a second.
    pub fn act(&mut self, result: &TrackResult, [width, height]: [usize; 2]) -> Result<Speeds> {
        require!(width > 0 && height > 0, "the frame is {width}×{height}, and has no pixels");
        require!(result.shift.iter().all(|pixels| pixels.is_finite()), "the result's shift is not finite");
        let scale = [width, height].map(|side| (side as f64).recip());
        let sighting = Sighting {
            bbox: RotatedBox::from(result.bbox.scaled(scale)),
            lost: result.lost,
            shift: [0, 1].map(|axis| result.shift[axis] * scale[axis] as f32),
        };
        let (cues, step_type) = match self.last {
            Some((cues, command)) => (cues.next(command, sighting), StepType::Middle),
            None => (Cues::first(sighting), StepType::First),
        };
        let command @ [pan, tilt, zoom] = match &mut self.pilot {
            Pilot::Script { under_way, .. } => under_way.act(&cues),
            Pilot::Policy(controller) => {
                match &controller.act(&[TimeStep::new(cues.encode(), 0.0, step_type)])?[0] {
                    Action::Continuous(speeds) => [0, 1, 2].map(|axis| speeds[axis]),
                    Action::Discrete(_) => unreachable!("the game's actions are continuous"),
                }
            }
        };
        self.last = Some((cues, command));
        Ok(Speeds { pan, tilt, zoom })
    }

    /// Forgets the object, and the commands that are under way.
    pub fn reset(&mut self) {
        self.last = None;
        if let Pilot::Script { fresh, under_way } = &mut self.pilot {
            *under_way = fresh.clone();
        }
    }
}

/// The camera game of the `config` of `run`.
pub(crate) fn game_of<'a>(config: &'a Config, run: &Path) -> Result<&'a CameraSource> {
    match config.task::<PpoConfig>().map(|ppo| &ppo.env().game) {
        Some(GameSource::Camera(source)) => Ok(source),
        _ => Err(bad_input!("{} is no run of the task `camera`", run.display())),
    }
}
