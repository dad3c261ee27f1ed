//! Follows an object as its frames come, and says how a head should turn after each.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use foveate_env::camera::RATE;
use foveate_env::data::video::Video;
use serde::Serialize;

use super::options::FollowOptions;
use crate::error::require;
use crate::inference::camera::{Camera, Speeds};
use crate::inference::first_box;
use crate::inference::online::TrackResult;
use crate::inference::track_options::require_order;
use crate::inference::tracker::{Tracker, to_one_based};
use crate::tracker::TrackStatus;

/// The least seconds between two decisions. In a faster stream, the motors' delay would span more steps than in training.
const MIN_INTERVAL: f64 = 0.7 / RATE as f64;

/// What [`Tracker::follow_live`] did.
#[derive(Clone, Debug, Serialize)]
pub struct LiveSummary {
    /// The frames that have a line.
    pub frames: usize,
    /// Those that came too soon to be tracked.
    pub dropped: usize,
}

#[derive(Serialize)]
struct Line {
    frame: usize,
    time: Option<f64>,
    #[serde(rename = "box")]
    bbox: [f64; 4],
    status: TrackStatus,
    #[serde(flatten)]
    speeds: Speeds,
}

impl Tracker {
    /// Writes a line of JSON for each frame of the video `path` as it comes, with the speeds that `camera` asks for.
    ///
    /// Of the `options`, it takes one of the `boxes`, `skip` and `end`.
    pub fn follow_live(
        &self,
        path: &Path,
        options: &FollowOptions,
        camera: &mut Camera,
        mut lines: impl Write,
    ) -> Result<LiveSummary> {
        let FollowOptions { boxes, skip, end, .. } = options;
        require_order(*skip, *end)?;
        require!(boxes.len() <= 1, "a head follows one object: pass `--box` once");
        let mut video = Video::open_for(path, options.skip, self.setup.stop.0.clone())?;
        let (first, mut online) = (video.read_at(*skip)?, self.start());
        let mut result = first_box::add_all(&mut online, &video, &first, boxes, *skip)?[0];
        let (first_number, mut frames) = (video.number(), 0);
        let (mut speeds, mut decided_at, mut shift) = (Speeds::default(), f64::NEG_INFINITY, [0.0; 2]);
        loop {
            let (frame, time) = (video.number(), video.time());
            shift = [0, 1].map(|axis| shift[axis] + result.shift[axis]);
            if time.is_none_or(|time| (time - decided_at).abs() >= MIN_INTERVAL) {
                speeds =
                    camera.act(&TrackResult { shift: std::mem::take(&mut shift), ..result }, first.size())?;
                decided_at = time.unwrap_or(decided_at);
            }
            let time = time.map(|seconds| (1e3 * seconds).round() / 1e3);
            let line = Line { frame, time, bbox: to_one_based(result.bbox), status: result.status, speeds };
            let text = serde_json::to_string(&line)? + "\n";
            lines.write_all(text.as_bytes()).and_then(|()| lines.flush()).context("cannot write a line")?;
            frames += 1;
            let Some(next) = self.next_frame(&mut video, *end)? else {
                return Ok(LiveSummary { frames, dropped: frame + 1 - first_number - frames });
            };
            result = online.update(&next)?[0];
        }
    }
}
