//! Reads a video's frames in any order, and backwards without a jump for each.

use std::sync::Arc;

use super::frame::Frame;
use super::reader::Video;
use crate::error::DataError;

/// The most memory for frames that are decoded ahead of a walk backwards.
const BUFFER_BYTES: usize = 256 << 20;
/// A step back by at most so many frames is taken for the start of a walk backwards.
const MAX_STEP_BACK: usize = 4;

/// A video file or a folder, with the frames that were read last.
pub struct Scrubber {
    video: Video,
    /// The index of the first of the `frames`.
    first: usize,
    frames: Vec<Arc<Frame>>,
    stretch: usize,
}

impl Scrubber {
    /// A walk backwards decodes up to a `stretch` of so many frames at a time. A longer one is quicker, and stalls longer.
    ///
    /// The `video` must not be a pipe.
    pub fn new(video: Video, stretch: usize) -> Self {
        Self { video, first: 0, frames: Vec::new(), stretch }
    }

    /// The frame with this `index`, counted from 0, or `None` past the end.
    pub fn frame(&mut self, index: usize) -> Result<Option<Arc<Frame>>, DataError> {
        if !(self.first..self.first + self.frames.len()).contains(&index) {
            // A file decodes only forwards, and each jump starts again at a key frame.
            let goes_back =
                self.video.is_file() && (1..=MAX_STEP_BACK).contains(&self.first.wrapping_sub(index));
            let room = self.frames.first().map_or(1, |frame| BUFFER_BYTES / frame.as_rgb8().len());
            let count = if goes_back { self.stretch.min(room).max(1) } else { 1 };
            self.frames.clear();
            self.first = (index + 1).saturating_sub(count);
            self.video.seek(self.first)?;
            for _ in self.first..=index {
                self.frames.extend(self.video.read()?.map(Arc::new));
            }
        }
        Ok(self.frames.get(index - self.first).cloned())
    }
}
