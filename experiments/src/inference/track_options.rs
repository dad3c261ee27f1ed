//! What to track, and what to write.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::box_files;

use super::online::OnlineTracker;
use crate::error::{bad_input, require};

/// What [`Tracker::track`](super::Tracker::track) follows, and the files that it writes.
#[derive(Clone, Debug, Default)]
pub struct TrackOptions {
    /// The x, y, w and h of each object, with pixels counted from 1. Without any, the sequence's true box is taken.
    pub boxes: Vec<[f64; 4]>,
    /// In place of `boxes`: a file of `frame,id,label,x,y,w,h`, from whose boxes it tracks in both directions.
    pub prompts: Option<PathBuf>,
    /// In place of `boxes`: the run of a detector, whose detections begin and end the tracks.
    pub detector: Option<PathBuf>,
    /// In place of `detector`: a file of detections, as in MOTChallenge.
    pub detections: Option<PathBuf>,
    /// The frames from one use of detections to the next.
    pub detect_every: Option<usize>,
    /// The least score of a detection.
    pub min_score: Option<f32>,
    /// The frames before the one that the box belongs to.
    pub skip: usize,
    /// The number of the last frame to track, counted from 1.
    pub end: Option<usize>,
    /// A file to write, with a row for each box. Several objects get MOTChallenge's rows.
    pub out: Option<PathBuf>,
    /// A CSV file to write, with a row for each frame and object.
    pub csv: Option<PathBuf>,
    /// A video file to write, with the boxes drawn on it.
    pub annotated: Option<PathBuf>,
    /// An HTML file to write, with paths, speeds and the spans to check.
    pub report: Option<PathBuf>,
}

impl TrackOptions {
    /// Reads a box such as `10,20,30,40`.
    pub fn parse_box(text: &str) -> Result<[f64; 4]> {
        box_files::parse_box(text).map_err(|error| bad_input!("{error}"))
    }

    pub(super) fn is_by_detection(&self) -> bool {
        self.detector.is_some() || self.detections.is_some()
    }

    /// Refuses what cannot work for any video. Returns the first of the files to write.
    pub(super) fn check(&self) -> Result<&Path> {
        require_order(self.skip, self.end)?;
        let (objects, limit) = (self.boxes.len(), OnlineTracker::MAX_OBJECTS);
        require!(objects <= limit, "there are {objects} boxes, and it follows at most {limit} objects");
        let files = [&self.prompts, &self.detector, &self.detections].into_iter().flatten().count();
        require!(
            files + objects.min(1) <= 1,
            "pass only one of `--box`, `--prompts`, `--detector` and `--detections`"
        );
        require!(
            self.is_by_detection() || (self.detect_every.is_none() && self.min_score.is_none()),
            "`--detect-every` and `--min-score` go with `--detector` or `--detections`"
        );
        require!(self.detect_every != Some(0), "`--detect-every` must be at least 1");
        require!(self.min_score.is_none_or(f32::is_finite), "`--min-score` must be a number");
        let file =
            [&self.out, &self.csv, &self.annotated, &self.report].into_iter().find_map(Option::as_deref);
        file.ok_or_else(|| bad_input!("pass `--out`, `--csv`, `--annotate` or `--report`"))
    }
}

pub(super) fn require_order(skip: usize, end: Option<usize>) -> Result<()> {
    let (start, end) = (skip + 1, end.unwrap_or(usize::MAX));
    require!(end >= start, "`--end` is {end}, which comes before the first frame, {start}");
    Ok(())
}
