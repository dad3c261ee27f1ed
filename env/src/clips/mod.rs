//! Labelled clips for trackers. Nothing in a clip reacts to the agent.

mod ball;
mod generator;
mod motion;
mod world;

pub use ball::Ball;
pub use generator::{Background, ClipGenerator, LabelledClip, Object, SceneConfig};
pub use motion::Motion;
pub use world::{Clip, Frames, World};
