//! Writes a generated clip, on which the commands for videos can be tried.

use std::path::Path;

use anyhow::Result;
use foveate_env::clips::Pond;
use foveate_env::data::video::{Timeline, VideoWriter};
use rayon::prelude::*;

use super::tracker::to_one_based;
use crate::error::require;
use crate::files::with_folder;
use crate::outputs::{Inputs, is_video};

const FRAMES_AT_ONCE: usize = 30;

/// Returns the first box of each object, with pixels counted from 1.
///
/// Only with `force` does it replace a video that foveate did not write.
pub fn write_sample(out: &Path, force: bool) -> Result<Vec<[f64; 4]>> {
    require!(is_video(out), "{}: the sample is a video, so name it .mp4", out.display());
    Inputs { force, ..Inputs::default() }.require_replaceable(out)?;
    let mut video = VideoWriter::create(with_folder(out)?, Pond::SIZE, Timeline::USUAL_RATE)?;
    for indices in Vec::from_iter(0..Pond::FRAMES).chunks(FRAMES_AT_ONCE) {
        let frames: Vec<_> = indices.par_iter().map(|&index| Pond::frame(index).0).collect();
        frames.iter().try_for_each(|frame| video.write(frame))?;
    }
    video.finish()?;
    Ok(Pond::frame(0).1.into_iter().flatten().map(to_one_based).collect())
}
