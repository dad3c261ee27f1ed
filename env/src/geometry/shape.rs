//! Points, and the shape of a frame.

use serde::{Deserialize, Serialize};

/// A position `[x, y]` in pixels, from the top left corner.
pub type Point = [f32; 2];

/// A pixel's byte times this is its value, from 0 to 1.
pub const BYTE_SCALE: f32 = 1.0 / 255.0;

/// The shape of a frame. Pixels are stored channels first, as `[C, H, W]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameShape {
    /// 1 for greyscale, 3 for RGB.
    pub channels: usize,
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
    pub width: usize,
}

impl FrameShape {
    /// The number of values in one frame, `C × H × W`.
    pub fn values(self) -> usize {
        self.channels * self.height * self.width
    }

    /// `[channels, height, width]`.
    pub fn dimensions(self) -> [usize; 3] {
        [self.channels, self.height, self.width]
    }

    /// Converts a gaze location in `[-1, 1]²` to pixels.
    pub fn to_pixels(self, [x, y]: [f32; 2]) -> Point {
        [(x + 1.0) * (self.width as f32 / 2.0), (y + 1.0) * (self.height as f32 / 2.0)]
    }

    /// Converts pixels to a gaze location in `[-1, 1]²`.
    pub fn to_gaze(self, [x, y]: Point) -> [f32; 2] {
        [2.0 * x / self.width as f32 - 1.0, 2.0 * y / self.height as f32 - 1.0]
    }
}

/// The root of the area of a picture with this width and height.
pub fn mean_side([width, height]: [usize; 2]) -> f64 {
    ((width * height) as f64).sqrt()
}
