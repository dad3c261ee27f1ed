//! What the page is told, as JSON. Frames count from 1, and pixels from 0.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use anyhow::Result;
use serde_json::{Value, json};

use super::project::{Project, lock};
use crate::error::bad_input;
use crate::inference::{COLOURS, TrackResult};
use crate::outputs::resolve;

/// The frames whose boxes the page gets at a time.
const BLOCK: usize = 200;
/// The spans to check that it lists.
const MAX_REVIEW: usize = 200;
const JPEG_QUALITY: u8 = 89;

impl Project {
    /// What never changes.
    pub(super) fn describe(&self) -> Value {
        let video = resolve(lock(&self.video).path());
        json!({
            "video": video.display().to_string(),
            "name": video.file_name().unwrap_or_default().display().to_string(),
            "file": lock(&self.prompts).path.display().to_string(),
            "length": self.timeline.length(),
            "size": self.size,
            "rate": self.timeline.rate(),
            "block": BLOCK,
            "colours": COLOURS,
        })
    }

    /// The prompts and what is tracked of them, or null if the page has `known` that version.
    pub(super) fn state(&self, known: &str) -> Value {
        let (tracked, is_paused) = (self.tracked(), self.is_paused.load(Ordering::Relaxed));
        let mut file = lock(&self.prompts);
        let unreadable = file.refresh().err().map(|error| format!("{error:#}"));
        let version = format!("{}-{}-{is_paused}-{}", tracked.version, file.revision, unreadable.is_some());
        if version == known {
            return Value::Null;
        }
        let is_done = tracked.steps_left == 0 && tracked.revision == file.revision;
        let stretches = tracked.tracks.0.iter().map(|(id, track)| (id, stretches(&track.results)));
        json!({
            "version": version,
            "objects": file.prompts,
            "stretches": BTreeMap::from_iter(stretches),
            "review": tracked.review[..tracked.review.len().min(MAX_REVIEW)],
            "stepsLeft": tracked.steps_left,
            "isDone": is_done,
            "isPaused": is_paused,
            "failure": unreadable.or(tracked.failure.clone()),
        })
    }

    /// For each object, its box and its status in each frame of a `block`. An object that is absent has none.
    pub(super) fn boxes(&self, block: usize) -> Value {
        let tracked = self.tracked();
        let entry = |result: &TrackResult| (result.score > 0.0).then_some((result.bbox, result.status));
        let of_track = |results: &[TrackResult]| {
            Vec::from_iter(results.chunks(BLOCK).nth(block).into_iter().flatten().map(entry))
        };
        json!(BTreeMap::from_iter(tracked.tracks.0.iter().map(|(id, track)| (id, of_track(&track.results)))))
    }

    /// The frame with this `number` as a JPEG file, at most so many pixels wide.
    pub(super) fn picture(&self, number: usize, max_width: usize) -> Result<Vec<u8>> {
        let index = number.checked_sub(1).filter(|&index| index < self.timeline.length());
        let frame = index.map(|index| lock(&self.frames).frame(index)).transpose()?.flatten();
        let frame = frame.ok_or_else(|| bad_input!("the video has no frame {number}"))?;
        let [width, height] = self.size;
        let size = [max_width.max(1), (height * max_width.clamp(1, width)).div_ceil(width)];
        let smaller = (max_width < width).then(|| frame.resized_crop(frame.bounds(), size));
        Ok(smaller.as_ref().unwrap_or(&frame).to_jpeg(JPEG_QUALITY))
    }
}

/// The length and the status of each run of frames.
fn stretches(results: &[TrackResult]) -> Value {
    results.chunk_by(|a, b| a.status == b.status).map(|run| json!([run.len(), run[0].status])).collect()
}
