//! Reads files of boxes: those of trackers, and the ground truth of benchmarks.

mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use foveate_env::geometry::BBox;
use foveate_env::metrics::mot::FrameBoxes;

pub(crate) use rows::numbers;

use crate::error::{bad_input, require};

// The time of an assignment grows with the cube of these.
const MAX_IDENTITIES: usize = 5000;
const MAX_IN_FRAME: usize = 500;

/// A row for each frame, as in OTB or VOT.
pub(crate) fn read_boxes(path: &Path) -> Result<Vec<Option<BBox>>> {
    let mut boxes = Vec::new();
    rows::read(path, usize::MAX, |row| {
        boxes.push(parse_box(row)?);
        Ok(())
    })?;
    Ok(boxes)
}

/// The box of a file's first row, and how many rows it has. The others' numbers are not read.
pub(crate) fn read_first_box(path: &Path) -> Result<(BBox, usize)> {
    let mut first = None;
    let count = rows::read(path, 1, |row| {
        first = parse_box(row)?;
        Ok(())
    })?;
    Ok((first.ok_or_else(|| bad_input!("{}: its first row holds no box", path.display()))?, count))
}

fn parse_box(row: &[f64]) -> Result<Option<BBox>> {
    require!(
        matches!(row.len(), 4 | 8),
        "it has {} numbers, but a box has x, y, w and h, or four corners; for several objects add --mot",
        row.len()
    );
    Ok(row.try_into().map_or_else(|_| BBox::around(row.as_chunks().0), BBox::new))
}

/// A row for each box, as in MOTChallenge. `keep` is given the numbers after the box.
pub(crate) fn read_tracks(path: &Path, keep: impl Fn(&[f64]) -> bool) -> Result<BTreeMap<i64, FrameBoxes>> {
    let mut frames = BTreeMap::<_, FrameBoxes>::new();
    let mut identities = BTreeSet::new();
    rows::read(path, usize::MAX, |row| {
        let &[frame, id, x, y, width, height, ref rest @ ..] = row else {
            return Err(bad_input!("it has {} numbers, but needs frame, id, x, y, w and h", row.len()));
        };
        require!(frame.fract() == 0.0 && id.fract() == 0.0, "the frame {frame} and id {id} must be whole");
        if !keep(rest) {
            return Ok(());
        }
        let bbox = BBox::new([x, y, width, height])
            .ok_or_else(|| bad_input!("{width}×{height} at {x}, {y} is no box"))?;
        let boxes = frames.entry(frame as i64).or_default();
        require!(boxes.insert(id as i64, bbox).is_none(), "frame {frame} has the id {id} twice");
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
