//! The interface of a source of clips with one point target.

use crate::geometry::{FrameShape, Point};
use crate::rng::KeyedRng;

/// The frames of a clip.
#[derive(Clone, Debug, PartialEq)]
pub enum Frames {
    /// The pixels, as `[T, C, H, W]`.
    Pixels(Vec<f32>),
    /// `T` indices into the world's [gallery](World::gallery).
    Stored(Vec<u32>),
}

/// One episode. Frame 0 is observed but not scored, so a clip has at least two frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// The ground-truth position of the target in each frame. The agent never sees it.
    pub path: Vec<Point>,
    /// The observations, one for each position.
    pub frames: Frames,
}

/// A world whose target moves regardless of the agent, so that whole episodes can be sampled in advance.
pub trait World: Send + Sync {
    /// The shape of every frame.
    fn shape(&self) -> FrameShape;

    /// Samples an episode. All randomness must come from `rng`, or resuming is not exact.
    fn clip(&self, rng: &mut KeyedRng) -> Clip;

    /// Frames that recur in many clips, as `[N, C, H, W]`. They are uploaded to the device once.
    fn gallery(&self) -> Vec<f32> {
        Vec::new()
    }

    /// Whether finding the target once solves an episode, as with a target that never moves.
    fn is_search(&self) -> bool {
        false
    }
}
