//! The interface of one environment.

use super::spaces::{Action, EnvSpec};
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

/// The position of a time step in its episode. The discriminants are part of every saved replay buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepType {
    /// The result of a reset.
    First = 0,
    /// The episode goes on.
    Middle = 1,
    /// Gymnasium's `terminated`: no more reward can follow, so targets do not bootstrap.
    Terminal = 2,
    /// Gymnasium's `truncated`: a time limit cut the episode, so targets still bootstrap.
    Truncated = 3,
}

impl StepType {
    pub(super) fn from_byte(byte: u8) -> Option<Self> {
        match byte {
            0 => Some(Self::First),
            1 => Some(Self::Middle),
            2 => Some(Self::Terminal),
            3 => Some(Self::Truncated),
            _ => None,
        }
    }

    /// Whether the episode ends here.
    pub fn is_last(self) -> bool {
        matches!(self, Self::Terminal | Self::Truncated)
    }
}

/// The result of a reset or a step.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeStep {
    /// `[C, H, W]`, stored as the [`EnvSpec`] says.
    pub observation: Vec<u8>,
    /// The reward of the action, or 0 after a reset.
    pub reward: f32,
    /// Whether the episode starts, goes on or ends.
    pub step_type: StepType,
    /// Events that an evaluation counts, named in the plural, such as `"apples"`. The agent never sees them.
    pub events: Vec<&'static str>,
    /// Whether the episode has reached its goal, if the game tells that. It counts only in an episode's last step.
    pub is_success: Option<bool>,
}

impl TimeStep {
    /// A time step without events.
    pub fn new(observation: Vec<u8>, reward: f32, step_type: StepType) -> Self {
        Self { observation, reward, step_type, events: Vec::new(), is_success: None }
    }
}

/// A rendered image: its shape, and its bytes as `[C, H, W]`.
pub type RenderFrame = (FrameShape, Vec<u8>);

/// An environment whose episodes are determined by the generator of the reset and by the actions.
pub trait Env {
    /// The observation and action spaces.
    fn spec(&self) -> EnvSpec;

    /// Starts an episode. All its randomness must come from `rng`, or resuming is not exact.
    fn reset(&mut self, rng: KeyedRng) -> TimeStep;

    /// Advances by one action.
    ///
    /// # Panics
    /// It may, if `action` is not in the action space.
    fn step(&mut self, action: &Action) -> TimeStep;

    /// An image of the present state, if there is more to show than the observation.
    fn render(&self) -> Option<RenderFrame> {
        None
    }
}

/// A hand-written policy, from an observation to a discrete action.
pub type ScriptedPolicy = fn(&[u8]) -> usize;
