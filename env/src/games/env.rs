//! The contract of a game with a few discrete actions.

use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

/// How a frame's bytes hold its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObsDtype {
    /// A byte each, where 255 stands for 1.
    Byte,
    /// A little-endian `f32` each.
    Float,
}

/// What a player sees and can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnvSpec {
    /// The size of a frame. A vector is one row of one channel.
    pub shape: FrameShape,
    /// How a frame is stored.
    pub coding: ObsDtype,
    /// The number of actions.
    pub actions: usize,
}

impl EnvSpec {
    /// The bytes of one frame.
    pub fn frame_bytes(&self) -> usize {
        self.shape.values() * if self.coding == ObsDtype::Byte { 1 } else { 4 }
    }

    /// Appends the values of `frame`.
    pub fn decode(&self, frame: &[u8], values: &mut Vec<f32>) {
        match self.coding {
            ObsDtype::Byte => values.extend(frame.iter().map(|&byte| f32::from(byte) * (1.0 / 255.0))),
            ObsDtype::Float => {
                values.extend(frame.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)))
            }
        }
    }
}

/// Where a frame stands in its episode. The numbers are part of every saved replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepType {
    /// No action led to it.
    First = 0,
    /// The episode goes on.
    Middle = 1,
    /// The game is over, and nothing more can be earned.
    Terminal = 2,
    /// A time limit cut the episode, so the frame still has a value.
    Truncated = 3,
}

impl StepType {
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        [Self::First, Self::Middle, Self::Terminal, Self::Truncated].get(usize::from(byte)).copied()
    }

    /// Whether the episode ends here.
    pub fn is_last(self) -> bool {
        matches!(self, Self::Terminal | Self::Truncated)
    }
}

/// What a player gets after a reset or an action.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TimeStep {
    /// All that the player sees.
    pub frame: Vec<u8>,
    /// The reward of the action.
    pub reward: f32,
    /// Where the frame stands.
    pub stage: StepType,
    /// Things that an evaluation counts, by their plural. The player never sees them.
    pub events: Vec<&'static str>,
}

impl TimeStep {
    /// A step without events.
    pub fn new(frame: Vec<u8>, reward: f32, stage: StepType) -> Self {
        Self { frame, reward, stage, events: Vec::new() }
    }
}

/// A picture for spectators: its size, and a byte for each value.
pub type RenderFrame = (FrameShape, Vec<u8>);

/// A game whose episodes follow from their stream and their actions alone.
pub trait Env {
    /// What the player sees and can do.
    fn spec(&self) -> EnvSpec;

    /// Starts an episode, which takes all its randomness from `rng`.
    fn reset(&mut self, rng: KeyedRng) -> TimeStep;

    /// Plays one action.
    fn step(&mut self, action: usize) -> TimeStep;

    /// The game as a spectator sees it, where that is more than the frame.
    fn still(&self) -> Option<RenderFrame> {
        None
    }
}

/// A scripted player, which sees frames as an agent does.
pub type ScriptedPolicy = fn(&[u8]) -> usize;
