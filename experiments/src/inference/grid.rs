//! Draws a frame of a video under a grid of coordinates, from which a first box can be read.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::video::Video;

use super::track_guards::{input_files, require_outside_frames};
use crate::error::require;
use crate::files;
use crate::outputs::Inputs;

/// Writes the frame of `video` with this `number`, counted from 1, as a PNG file. Returns the video's width and height.
///
/// Only with `force` does it replace a picture that foveate did not write.
pub fn write_frame_with_grid(video: &Path, number: usize, out: &Path, force: bool) -> Result<[usize; 2]> {
    let is_png = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    require!(is_png, "{}: the drawing is a PNG file, so name it .png", out.display());
    require!(number > 0, "frames count from 1");
    let mut frames = Video::open_for(video, number - 1, Arc::default())?;
    let inputs = Inputs { files: input_files(&frames), run: None, force };
    inputs.require_replaceable(out)?;
    require_outside_frames(out, &frames)?;
    let frame = frames.read_at(number - 1)?;
    files::write(out, frame.with_grid().to_png())?;
    Ok(frame.size())
}
