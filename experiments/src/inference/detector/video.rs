//! Searches each frame of a video.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::DataError;
use foveate_env::data::video::{Frame, Video, VideoWriter};
use rayon::prelude::*;

use super::detection::Found;
use super::in_memory::Detector;
use super::results::Searched;
use crate::files::with_folder;

impl Detector {
    /// Hands each frame's result to `take` as it comes, so those before a failure stay.
    pub(super) fn search_video(
        &self,
        file: &Path,
        drawing: Option<&PathBuf>,
        mut take: impl FnMut(Searched) -> Result<()>,
    ) -> Result<()> {
        let mut video = Video::open_for(file, 0, self.setup.stop.0.clone())?;
        let mut writer: Option<VideoWriter> = None;
        let mut done = 0;
        let mut search_all = || loop {
            let mut frames = Vec::new();
            let has_more = read_some(&mut video, &mut frames);
            // Each thread takes whole frames, since one frame's small maps split badly.
            let found: Vec<Found> =
                frames.par_iter().map(|(frame, _)| self.search(frame)).collect::<Result<_>>()?;
            for ((frame, time), found) in frames.into_iter().zip(found) {
                let size = frame.size();
                if let Some(drawing) = drawing.filter(|_| writer.is_none()) {
                    writer = Some(video.writer(with_folder(drawing)?, size)?);
                }
                writer
                    .as_mut()
                    .map_or(Ok(()), |writer| writer.write_at(&found.drawn_on(frame, 1.0), time))?;
                done += 1;
                take(Searched {
                    file: file.to_owned(),
                    frame: Some(done),
                    size,
                    detections: found.detections,
                })?;
            }
            let total = (!has_more?).then_some(done as u64);
            self.setup.report_frames(done as u64, total);
            if total.is_some() {
                return anyhow::Ok(());
            }
            self.setup.stop.check()?;
        };
        let searched = search_all();
        searched.and(writer.map_or(Ok(()), |mut writer| Ok(writer.finish()?)))
    }
}

/// Adds a few frames for each thread, with their times. Returns whether more may follow.
fn read_some(video: &mut Video, frames: &mut Vec<(Frame, Option<f64>)>) -> Result<bool, DataError> {
    for _ in 0..2 * rayon::current_num_threads() {
        let Some(frame) = video.read()? else { return Ok(false) };
        frames.push((frame, video.time()));
    }
    Ok(true)
}
