//! Gymnasium environments, run by a Python worker process.
//!
//! The first request is `{"id", "kwargs", "sticky", "render", "format"}`, and its reply
//! `[[C, H, W], is_float, is_continuous, outputs, warnings]`.
//!
//! | A later request | Its reply |
//! |---|---|
//! | A list of `["reset", index, seed]` and `["act", index, action]` | for each, the step type `u8`, `is_success` `i8` or −1, and the reward `f32`; then each observation |
//! | The index of an instance to render | height `u8`, width `u8`, `[3, H, W]` bytes; or nothing |
//!
//! An action is an index, or a list of values in `[-1, 1]`.

mod options;
mod worker;

use std::time::Duration;

use serde_json::{Value, json};

use super::env::{RenderFrame, StepType, TimeStep};
use super::error::GymError;
use super::spaces::{Action, ActionSpace, EnvSpec, ObsDtype};
use super::vec_env::{EnvCommand, VecEnv};
use crate::geometry::FrameShape;
pub use options::GymOptions;
use worker::Worker;

/// Added to the timeout of the first reply, since imports can be slow on a cold disk.
const STARTUP_TIME: Duration = Duration::from_secs(60);
/// The step type, the success and the reward.
const STEP_HEADER_BYTES: usize = 2 + size_of::<f32>();

/// A [`VecEnv`] of a Gymnasium environment.
///
/// `FOVEATE_PYTHON` names the Python interpreter. The default is `python3`.
pub struct Gym {
    worker: Worker,
    spec: EnvSpec,
    warnings: Vec<String>,
    /// The commands whose steps are yet to be received.
    pending: usize,
}

impl Gym {
    /// The Python package encodes observations with the same code.
    #[doc(hidden)]
    pub const WORKER_SCRIPT: &str = worker::SCRIPT;

    /// Starts the worker, which makes instance 0.
    pub fn start(options: GymOptions) -> Result<Self, GymError> {
        let mut worker = Worker::spawn(&options)?;
        worker.send(&options.to_json())?;
        let reply = worker.receive(STARTUP_TIME)?;
        let (spec, warnings) = parse_spec(&reply).map_err(|error| worker.error(error))?;
        Ok(Self { worker, spec, warnings, pending: 0 })
    }

    /// Where the environment does not do what its options or its id seem to say.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn encode(&self, index: usize, command: &EnvCommand) -> Result<Value, GymError> {
        match command {
            EnvCommand::Reset(seed) => Ok(json!(["reset", index, seed])),
            EnvCommand::Step(action) => match (action, self.spec.action_space) {
                (Action::Discrete(action), ActionSpace::Discrete(_)) => Ok(json!(["act", index, action])),
                (Action::Continuous(action), ActionSpace::Continuous { .. }) => {
                    Ok(json!(["act", index, action]))
                }
                (_, space) => {
                    Err(self.worker.error(format!("{action:?} is not in its action space, {space:?}")))
                }
            },
        }
    }
}

impl VecEnv for Gym {
    fn spec(&self) -> EnvSpec {
        self.spec
    }

    fn send(&mut self, commands: &[(usize, EnvCommand)]) -> Result<(), GymError> {
        self.pending = commands.len();
        if commands.is_empty() {
            return Ok(());
        }
        let encoded = commands.iter().map(|(index, command)| self.encode(*index, command));
        let request = encoded.collect::<Result<Value, _>>()?;
        self.worker.send(&request)
    }

    fn receive(&mut self) -> Result<Vec<TimeStep>, GymError> {
        let count = std::mem::take(&mut self.pending);
        if count == 0 {
            return Ok(Vec::new());
        }
        let reply = self.worker.receive(Duration::ZERO)?;
        parse_steps(&reply, count, self.spec.obs_bytes())
            .ok_or_else(|| self.worker.error("the Python worker's reply is garbled"))
    }

    fn render(&mut self, index: usize) -> Result<Option<RenderFrame>, GymError> {
        self.worker.send(&json!(index))?;
        let reply = self.worker.receive(Duration::ZERO)?;
        let Some((&[height, width], pixels)) = reply.split_first_chunk() else { return Ok(None) };
        let shape = FrameShape { channels: 3, height: height.into(), width: width.into() };
        Ok(Some((shape, pixels.to_vec())))
    }
}

fn parse_spec(json: &[u8]) -> serde_json::Result<(EnvSpec, Vec<String>)> {
    let ([channels, height, width], is_float, is_continuous, outputs, warnings) =
        serde_json::from_slice(json)?;
    let obs_shape = FrameShape { channels, height, width };
    let obs_dtype = if is_float { ObsDtype::F32 } else { ObsDtype::U8 };
    let action_space =
        if is_continuous { ActionSpace::Continuous { dim: outputs } } else { ActionSpace::Discrete(outputs) };
    Ok((EnvSpec::new(obs_shape, obs_dtype, action_space), warnings))
}

fn parse_steps(reply: &[u8], count: usize, obs_bytes: usize) -> Option<Vec<TimeStep>> {
    let (headers, observations) = reply.split_at_checked(count * STEP_HEADER_BYTES)?;
    if observations.len() != count * obs_bytes {
        return None;
    }
    let parse = |(&[step_type, success, reward @ ..], observation): (&[u8; STEP_HEADER_BYTES], &[u8])| {
        let step_type = StepType::from_byte(step_type)?;
        let step = TimeStep::new(observation.to_vec(), f32::from_le_bytes(reward), step_type);
        Some(TimeStep { is_success: (success <= 1).then_some(success == 1), ..step })
    };
    headers.as_chunks().0.iter().zip(observations.chunks(obs_bytes)).map(parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_holds_one_observation_for_each_step() {
        let headers = [[1, 255, 0, 0, 0, 0], [2, 1, 0, 0, 128, 63]].concat();
        let parse = |observations: &[u8]| parse_steps(&[&headers, observations].concat(), 2, 1);
        let steps = parse(&[7, 9]).unwrap();
        assert_eq!((&steps[0].observation[..], steps[0].reward, steps[0].is_success), (&[7][..], 0.0, None));
        assert_eq!(
            (&steps[1].observation[..], steps[1].reward, steps[1].is_success),
            (&[9][..], 1.0, Some(true))
        );
        assert!(parse(&[7]).is_none() && parse(&[7, 9, 9]).is_none());
    }
}
