//! The box that a track starts from.

use anyhow::{Context, Result};
use foveate_env::data::box_files::BoxFile;
use foveate_env::data::video::{Frame, Video};
use foveate_env::geometry::BBox;

use super::online::{OnlineTracker, TrackResult};
use crate::error::{bad_input, require};

/// Starts a track from each of the `boxes` in `frame`, which follows `skip` others in `video`. Without any, from the true one.
pub(super) fn add_all(
    tracker: &mut OnlineTracker,
    video: &Video,
    frame: &Frame,
    boxes: &[[f64; 4]],
    skip: usize,
) -> Result<Vec<TrackResult>> {
    let truth = boxes.is_empty().then(|| from_truth(video, skip)).transpose()?;
    let given: Result<_> = truth.iter().chain(boxes).map(|&bbox| add(tracker, frame, bbox)).collect();
    given.with_context(|| video.path().display().to_string())
}

/// The true box of the frame after the first `skip`, from the sequence of `video`.
fn from_truth(video: &Video, skip: usize) -> Result<[f64; 4]> {
    let path = video.path();
    let [truth] = video.truths() else {
        let count = video.truths().len();
        return Err(bad_input!(
            "{} has {count} groundtruth files, so pass the first box as `--box x,y,w,h`",
            path.display()
        ));
    };
    let boxes = BoxFile::open(truth)?;
    let truth = truth.display();
    let rows = boxes.row_count();
    let frames = video.pictures().len();
    let start = skip + 1;
    require!(start <= frames, "{} has no frame {start}", path.display());
    let row = match rows {
        _ if rows >= frames => skip,
        // The rows begin at the start, as those of OTB's David do.
        _ if rows == frames - skip => 0,
        0 | 1 if skip == 0 => 0,
        _ => {
            // They may begin late or end early, and nothing tells which.
            let counts = format!("{truth} has {rows} rows for {frames} frames");
            require!(
                skip == 0 || rows == 1,
                "{counts}, so the row of frame {start} is unknown: pass `--box`"
            );
            tracing::warn!(
                "{counts}, and its first is taken for frame {start}; if that is wrong, change `--start`"
            );
            0
        }
    };
    Ok(boxes.bbox(row)?.values())
}

/// Starts a track from a box whose pixels count from 1. Returns it as its own first result.
fn add(tracker: &mut OnlineTracker, frame: &Frame, [x, y, w, h]: [f64; 4]) -> Result<TrackResult> {
    let name = format!("the box {x},{y},{w},{h}");
    let bbox = BBox::new([x - 1.0, y - 1.0, w, h])
        .ok_or_else(|| bad_input!("{name} must be at least a pixel wide and high"))?;
    let id = tracker.add(frame, bbox).context(name)?;
    Ok(TrackResult { score: if tracker.has_scores { 1.0 } else { f32::NAN }, ..TrackResult::given(id, bbox) })
}
