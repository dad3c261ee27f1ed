//! Video clips with ground truth, for trackers. Nothing in a clip reacts to the agent.

mod ball;
mod generator;
mod labelled_clip;
mod long;
mod motion;
mod pond;
mod scan;
mod search;
mod studio;
mod world;

pub use ball::Ball;
pub use generator::{Background, ClipGenerator, Object, SceneConfig};
pub use labelled_clip::LabelledClip;
pub(crate) use long::paths;
pub use long::{Episode, Episodes, Truth, Whereabouts};
pub use motion::Motion;
pub use pond::Pond;
pub use search::{LabelledCrop, SearchClips};
pub use world::{Clip, Frames, World};
