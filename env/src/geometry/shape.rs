//! Points, and the size of a frame.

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
