//! Cuts a view out of each frame of a video, and writes those as a clip.

use std::path::Path;

use super::file::VideoFile;
use super::reader::Video;
use super::writer::VideoWriter;
use crate::error::DataError;
use crate::geometry::BBox;

/// A clip that plays like its video, and has its sound. Its pixels are square.
pub struct ClipCutter {
    video: Video,
    writer: VideoWriter,
    size: [usize; 2],
}

impl ClipCutter {
    /// Starts `file` with frames of an even `[width, height]`. It reads `video` anew, so a pipe gives an error.
    pub fn new(video: &Video, file: &Path, size: [usize; 2]) -> Result<Self, DataError> {
        let video = video.reopen_by(VideoFile::reopen_planar)?;
        Ok(Self { writer: video.clip_writer(file, size)?, video, size })
    }

    /// Appends the `view` of the frame with this `index`, counted from 0.
    pub fn cut(&mut self, index: usize, view: BBox) -> Result<(), DataError> {
        let pixels = self.video.read_view(index, view, self.size)?;
        self.writer.write_pixels(&pixels, self.video.time())
    }

    /// Completes the file, which is not playable before.
    pub fn finish(&mut self) -> Result<(), DataError> {
        self.writer.finish()
    }
}
