//! Makes a track of an object's whole life, with all its detections known.

use std::collections::BTreeMap;

use foveate_env::geometry::BBox;

use super::lifeline::Lifeline;
use crate::inference::online::{TrackId, TrackResult};
use crate::inference::smoothing::local_line;
use crate::inference::tracks::Track;
use crate::tracker::TrackStatus::{Doubtful, Held};

/// An object needs so many detections, and one fewer where those come more rarely than in this many frames.
const MIN_HITS: usize = 3;
const RARE_INTERVAL: usize = 4;
/// The least score of a detected box, and the score of one that only a line between detections gives.
const DETECTED_SCORE: f32 = 0.9;
const BRIDGED_SCORE: f32 = 0.6;
/// The tracker vouches for a box that overlaps its own by this much.
const VOUCHED_IOU: f64 = 0.5;
/// The frames on each side that a box is smoothed over.
const SMOOTHING: usize = 3;

impl Lifeline {
    /// Whether it is more than a false alarm, in so many `frames` with detections once in an `interval`.
    pub(super) fn is_confirmed(&self, interval: usize, frames: usize) -> bool {
        self.hits.len() >= (MIN_HITS - usize::from(interval > RARE_INTERVAL)).min(frames.div_ceil(interval))
    }

    pub(super) fn into_track(self, id: TrackId, interval: usize) -> Track {
        let mut results = vec![self.results[0]];
        for pair in self.hits.windows(2) {
            let ((from, earlier), (to, later)) = (&pair[0], &pair[1]);
            results.extend(bridge(earlier.bbox, &self.results[from + 1..=*to], later.bbox));
        }
        // After its last detection it goes on while it is held, but for no longer than it was detected.
        let tail = self.results[results.len()..]
            .iter()
            .take(self.hits.len() * interval)
            .take_while(|result| !result.lost);
        let mut tail = Vec::from_iter(tail.copied());
        tail.truncate(tail.iter().rposition(|result| result.status == Held).map_or(0, |last| last + 1));
        results.extend(tail);

        let path = Vec::from_iter(
            results.iter().zip(0..).map(|(result, frame)| (f64::from(frame), result.bbox.values())),
        );
        for (index, result) in results.iter_mut().enumerate() {
            let [smooth, _] = local_line(&path, index, SMOOTHING);
            *result = TrackResult { id, bbox: BBox::new(smooth).unwrap_or(result.bbox), ..*result };
        }
        let mut votes = BTreeMap::<&str, usize>::new();
        self.hits.iter().for_each(|(_, detected)| *votes.entry(&detected.label).or_default() += 1);
        let label =
            votes.into_iter().max_by_key(|&(_, count)| count).map(|(label, _)| label).unwrap_or_default();
        Track { label: label.to_owned(), first: self.first, results }
    }
}

/// The frames after one detection, up to the next. The tracker's path is bent to end on that. If it was in doubt on
/// the way, a line takes its place.
fn bridge(from: BBox, tracked: &[TrackResult], to: BBox) -> impl Iterator<Item = TrackResult> {
    let is_held = tracked.iter().all(|result| result.status == Held);
    let arrival = tracked[tracked.len() - 1].bbox.values();
    tracked.iter().zip(1..).map(move |(result, step)| {
        let share = step as f64 / tracked.len() as f64;
        let bent = std::array::from_fn(|part| {
            result.bbox.values()[part] + share * (to.values()[part] - arrival[part])
        });
        let bbox = BBox::new(bent).filter(|_| is_held).unwrap_or(from.towards(to, share));
        let (score, status) = match result.status {
            _ if step == tracked.len() => (result.score.max(DETECTED_SCORE), Held),
            Held if result.bbox.iou(bbox) >= VOUCHED_IOU => (result.score, Held),
            _ => (BRIDGED_SCORE, Doubtful),
        };
        TrackResult { bbox, score, status, lost: false, ..*result }
    })
}
