//! Plans the views, and writes them and their clip.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use foveate_env::data::video::{ClipCutter, Timeline, Video};
use foveate_env::geometry::BBox;
use serde::Serialize;

use super::options::FollowOptions;
use super::subjects::Subjects;
use crate::error::require;
use crate::files::with_folder;
use crate::inference::row_file::RowFile;
use crate::inference::track_guards::{Files, sign_images};
use crate::inference::tracker::{Tracker, to_one_based};

/// What [`Tracker::follow`] did.
#[derive(Clone, Debug, Serialize)]
pub struct FollowSummary {
    /// The clip's frames.
    pub frames: usize,
    /// The time for everything.
    pub seconds: f64,
    /// The clip, or else the CSV file.
    pub file: PathBuf,
    /// The clip's width and height.
    pub size: [usize; 2],
    /// The number of each frame that begins a new shot.
    pub cuts: Vec<usize>,
    /// The frames with no object in view.
    pub lost_frames: usize,
}

impl Tracker {
    /// Writes a steady clip of the video `path`, which keeps some objects framed and has the video's sound.
    pub fn follow(&self, path: &Path, options: &FollowOptions) -> Result<FollowSummary> {
        let clock = Instant::now();
        options.check()?;
        let FollowOptions { prompts, tracks, skip, out, csv, .. } = options;
        let mut video = Video::open_for(path, *skip, self.setup.stop.0.clone())?;
        require!(
            !video.drops_frames(),
            "{} is live, and a path is planned for a recording: pass `--live`",
            video.path().display()
        );
        self.require_free(
            &video,
            Files { read: [prompts, tracks], rows: [csv, &None], video: out, report: &None },
        )?;
        let first = video.read_at(*skip)?;
        let (frame_size, pixel_aspect) = (first.size(), video.pixel_aspect());
        let size = options.clip_size(&options.framing(frame_size, pixel_aspect, Timeline::USUAL_RATE));
        let cutter = |file| anyhow::Ok(ClipCutter::new(&video, with_folder(file)?, size)?);
        let (cutter, rows) =
            (out.as_deref().map(cutter).transpose()?, csv.as_deref().map(RowFile::open).transpose()?);

        let subjects = Subjects::find(self, &mut video, first, options)?;
        let views = options
            .framing(frame_size, pixel_aspect, subjects.timeline.rate())
            .plan(&subjects.boxes, &subjects.cuts);
        if let Some(mut rows) = rows {
            rows.append(csv_of(&views, &subjects.timeline, *skip).as_bytes())?;
        }
        if let Some(mut cutter) = cutter {
            let cut = self.cut_out(&mut cutter, *skip, &views).context("the clip is not whole");
            cut.and(cutter.finish().map_err(Into::into))?;
            sign_images(out.as_deref(), views.len())?;
        }
        Ok(FollowSummary {
            frames: views.len(),
            seconds: clock.elapsed().as_secs_f64(),
            file: out.clone().or(csv.clone()).expect("there is an output"),
            size,
            cuts: subjects.cuts.iter().map(|index| skip + index + 1).collect(),
            lost_frames: subjects.boxes.iter().filter(|boxes| boxes.is_empty()).count(),
        })
    }

    fn cut_out(&self, cutter: &mut ClipCutter, skip: usize, views: &[BBox]) -> Result<()> {
        for (index, &view) in views.iter().enumerate() {
            self.setup.stop.check()?;
            cutter.cut(skip + index, view)?;
            self.setup.report_frames(index as u64 + 1, Some(views.len() as u64));
        }
        Ok(())
    }
}

fn csv_of(views: &[BBox], timeline: &Timeline, skip: usize) -> String {
    let row = |(index, &view): (usize, &BBox)| {
        let (number, time) = (skip + index + 1, timeline.time(index));
        let ([x, y, width, height], time) = (to_one_based(view), time.map(|time| format!("{time:.3}")));
        format!("{number},{},{x},{y},{width},{height}\n", time.unwrap_or_default())
    };
    "frame,time,x,y,w,h\n".to_owned() + &String::from_iter(views.iter().enumerate().map(row))
}
