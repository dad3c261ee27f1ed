//! Scores the files of any tracker.

pub(crate) mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use foveate_env::geometry::BBox;
use foveate_env::metrics::{mot, sot};

use crate::error::{bad_input, require};

// The time of an assignment grows with the cube of these.
const MAX_IDENTITIES: usize = 5000;
const MAX_IN_FRAME: usize = 500;

/// Scores one object. Both files have a row for each frame, as in OTB or VOT, and the truth may end early.
pub fn single(result: &Path, truth: &Path) -> Result<sot::SotMetrics> {
    let (found, true_boxes) = (boxes(result)?, boxes(truth)?);
    let (result, truth) = (result.display(), truth.display());
    let (has, needs) = (found.len(), true_boxes.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
    require!(has >= needs, "{result} has {has} rows, but {truth} has boxes up to row {needs}");
    if has > true_boxes.len() {
        tracing::warn!("{truth} has {} rows, so the later rows of {result} are not scored", true_boxes.len());
    }
    sot::score(&found, &true_boxes).ok_or_else(|| bad_input!("{truth} holds no box"))
}

/// Scores several objects. Both files have a row for each box, as in MOTChallenge.
pub fn many(result: &Path, truth: &Path) -> Result<mot::MotMetrics> {
    // A true box with a confidence of 0 is one that the benchmark leaves out.
    let (found, true_boxes) = (tracks(result, |_| true)?, tracks(truth, |rest| rest.first() != Some(&0.0))?);
    if found.is_empty() {
        tracing::warn!("{} holds no box, so every object is missed", result.display());
    }
    mot::score(&found, &true_boxes).ok_or_else(|| bad_input!("{} holds no box", truth.display()))
}

fn boxes(path: &Path) -> Result<Vec<Option<BBox>>> {
    let mut boxes = Vec::new();
    rows::read(path, usize::MAX, |row| {
        boxes.push(rect(row)?);
        Ok(())
    })?;
    Ok(boxes)
}

/// The box of a file's first row, and how many rows it has. The others' numbers are not read.
pub(crate) fn first_box(path: &Path) -> Result<(BBox, usize)> {
    let mut first = None;
    let count = rows::read(path, 1, |row| {
        first = rect(row)?;
        Ok(())
    })?;
    Ok((first.ok_or_else(|| bad_input!("{}: its first row holds no box", path.display()))?, count))
}

fn rect(row: &[f64]) -> Result<Option<BBox>> {
    require!(
        matches!(row.len(), 4 | 8),
        "it has {} numbers, but a box has x, y, w and h, or four corners; for several objects add --mot",
        row.len()
    );
    Ok(row.try_into().map_or_else(|_| BBox::around(row.as_chunks().0), BBox::new))
}

/// Reads the rows for which `counts` holds of the numbers after the box.
fn tracks(path: &Path, counts: impl Fn(&[f64]) -> bool) -> Result<BTreeMap<i64, mot::FrameBoxes>> {
    let (mut frames, mut identities) = (BTreeMap::<_, mot::FrameBoxes>::new(), BTreeSet::new());
    rows::read(path, usize::MAX, |row| {
        let &[frame, id, x, y, width, height, ref rest @ ..] = row else {
            return Err(bad_input!("it has {} numbers, but needs frame, id, x, y, w and h", row.len()));
        };
        require!(frame.fract() == 0.0 && id.fract() == 0.0, "the frame {frame} and id {id} must be whole");
        if !counts(rest) {
            return Ok(());
        }
        let rect = BBox::new([x, y, width, height])
            .ok_or_else(|| bad_input!("{width}×{height} at {x}, {y} is no box"))?;
        let boxes = frames.entry(frame as i64).or_default();
        require!(boxes.insert(id as i64, rect).is_none(), "frame {frame} has the id {id} twice");
        require!(
            boxes.len() <= MAX_IN_FRAME,
            "frame {frame} has more boxes than the limit of {MAX_IN_FRAME}"
        );
        identities.insert(id as i64);
        require!(identities.len() <= MAX_IDENTITIES, "there are more ids than the limit of {MAX_IDENTITIES}");
        Ok(())
    })?;
    Ok(frames)
}
