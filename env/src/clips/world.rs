//! The contract of a world in which an agent tracks one target.

use crate::geometry::{FrameShape, Point};
use crate::rng::KeyedRng;

/// The pictures of a clip, one for each point of its path.
#[derive(Clone, Debug, PartialEq)]
pub enum Frames {
    /// The frames themselves, one after another.
    Pixels(Vec<f32>),
    /// Indices into the world's [gallery](World::gallery).
    Stored(Vec<u32>),
}

/// One episode. Frame 0 is seen but not scored, so a clip has at least two frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// Where the target is in each frame. It gives the loss and the score; the agent never sees it.
    pub path: Vec<Point>,
    /// What the agent's retina looks at.
    pub frames: Frames,
}

/// A world whose target moves regardless of the gaze, so that whole episodes can be drawn ahead.
pub trait World: Send + Sync {
    /// The size of every frame.
    fn shape(&self) -> FrameShape;

    /// Draws an episode. All randomness must come from `rng`, or resuming is not exact.
    fn clip(&self, rng: &mut KeyedRng) -> Clip;

    /// Frames that recur, one after another. They go to the device once.
    fn gallery(&self) -> Vec<f32> {
        Vec::new()
    }

    /// Whether finding the target once wins an episode, as with a target that never moves.
    fn is_search(&self) -> bool {
        false
    }
}
