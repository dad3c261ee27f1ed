//! Scores several objects, from files with a row for each box.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::mot_benchmark::{MotBenchmark, Role};
use crate::data::box_files::tracks::{self, Source, TrackRow};
use crate::error::DataError;
use crate::metrics::mot::{self, MotMetrics};
use crate::metrics::mot_frame::Frame;

// The time of an assignment grows with the cube of these, at worst.
const MAX_IDENTITIES: usize = 5000;
const MAX_IN_FRAME: usize = 500;

/// Scores several objects, as TrackEval does for MOTChallenge.
///
/// Without a `benchmark`, the truth's columns and folder tell it. A file may have 5,000 ids, and 500 boxes
/// in a frame.
pub fn score_many(
    result: &Path,
    truth: &Path,
    benchmark: Option<MotBenchmark>,
) -> Result<MotMetrics, DataError> {
    let predictions = tracks::read(result, Source::Tracker)?;
    check_identities(result, predictions.iter().map(|row| (row, Role::Scored)))?;
    let targets = tracks::read(truth, Source::GroundTruth)?;
    let benchmark = benchmark.unwrap_or_else(|| MotBenchmark::infer(truth, &targets));
    let roles = benchmark.roles(truth, &targets)?;
    check_identities(truth, targets.iter().zip(roles.iter().copied()))?;

    let mut frames = BTreeMap::<i64, (Frame, Vec<Role>)>::new();
    for row in &predictions {
        let (frame, _) = frames.entry(row.frame).or_default();
        frame.tracks.push((row.id, row.bbox));
    }
    for (row, role) in targets.iter().zip(roles) {
        let (frame, roles) = frames.entry(row.frame).or_default();
        frame.objects.push((row.id, row.bbox));
        roles.push(role);
    }
    let frames: Vec<Frame> = frames.into_values().map(|(frame, roles)| scored_part(frame, &roles)).collect();
    let metrics = mot::score_frames(&frames).ok_or_else(|| {
        DataError::new(
            result,
            format!("it cannot be scored, since {} holds no box that counts", truth.display()),
        )
    })?;

    let [result, truth] = [result, truth].map(Path::display);
    let has_frame_0 = |rows: &[TrackRow]| rows.iter().any(|row| row.frame == 0);
    if predictions.is_empty() {
        tracing::warn!("{result} holds no box, so every object is missed");
    } else if metrics.idf1 == 0.0 {
        tracing::warn!(
            "no box of {result} matches one of {truth}; are the columns frame, id, x, y, w and h?"
        );
    } else if has_frame_0(&predictions) != has_frame_0(&targets) {
        tracing::warn!("only one of {result} and {truth} has a frame 0; do both count from the same number?");
    }
    Ok(metrics)
}

/// Drops the tracks that match a distractor, and then the objects that are not scored.
fn scored_part(frame: Frame, roles: &[Role]) -> Frame {
    let mut is_distracted = vec![false; frame.tracks.len()];
    if roles.contains(&Role::Distractor) {
        for (object, track) in frame.assign(&BTreeMap::new()) {
            is_distracted[track] = roles[object] == Role::Distractor;
        }
    }
    let objects = frame.objects.into_iter().zip(roles).filter(|&(_, &role)| role == Role::Scored);
    let tracks = frame.tracks.into_iter().zip(is_distracted).filter(|&(_, is_distracted)| !is_distracted);
    Frame {
        objects: objects.map(|(object, _)| object).collect(),
        tracks: tracks.map(|(track, _)| track).collect(),
    }
}

/// Refuses an id that a frame has twice, and files over the limits. Only the ids of scored boxes matter.
fn check_identities<'a>(
    path: &Path,
    rows: impl Iterator<Item = (&'a TrackRow, Role)>,
) -> Result<(), DataError> {
    let mut box_counts = BTreeMap::<i64, usize>::new();
    let mut detections = BTreeSet::new();
    let mut identities = BTreeSet::new();
    for (&TrackRow { line, frame, id, .. }, role) in rows {
        let refuse = |cause: String| Err(DataError::new(path, format!("line {line}: {cause}")));
        let box_count = box_counts.entry(frame).or_default();
        *box_count += 1;
        if *box_count > MAX_IN_FRAME {
            return refuse(format!("frame {frame} has more boxes than the limit of {MAX_IN_FRAME}"));
        }
        if role != Role::Scored {
            continue;
        }
        if !detections.insert((frame, id)) {
            return refuse(format!("frame {frame} has the id {id} twice"));
        }
        identities.insert(id);
        if identities.len() > MAX_IDENTITIES {
            return refuse(format!("there are more ids than the limit of {MAX_IDENTITIES}"));
        }
    }
    Ok(())
}
