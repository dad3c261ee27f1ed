//! The contract of a world in which an agent tracks one target.

use crate::stream::Stream;

/// A position `[x, y]` in pixels, from the top left corner.
pub type Point = [f32; 2];

/// The size of a frame. Pixels are stored by channel, then row, then column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameShape {
    /// 1 for grey, 3 for colour.
    pub channels: usize,
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
    pub width: usize,
}

impl FrameShape {
    /// The number of values in one frame.
    pub fn values(self) -> usize {
        self.channels * self.height * self.width
    }

    /// `[channels, height, width]`.
    pub fn dimensions(self) -> [usize; 3] {
        [self.channels, self.height, self.width]
    }

    /// Converts a gaze in `[-1, 1]²` to pixels.
    pub fn to_pixels(self, [x, y]: [f32; 2]) -> Point {
        [(x + 1.0) * (self.width as f32 / 2.0), (y + 1.0) * (self.height as f32 / 2.0)]
    }

    /// Converts pixels to a gaze in `[-1, 1]²`.
    pub fn to_gaze(self, [x, y]: Point) -> [f32; 2] {
        [2.0 * x / self.width as f32 - 1.0, 2.0 * y / self.height as f32 - 1.0]
    }
}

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
    fn clip(&self, rng: &mut Stream) -> Clip;

    /// Frames that recur, one after another. They go to the device once.
    fn gallery(&self) -> Vec<f32> {
        Vec::new()
    }

    /// Whether finding the target once wins an episode, as with a target that never moves.
    fn is_search(&self) -> bool {
        false
    }
}
