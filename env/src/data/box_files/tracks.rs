//! Files with a row for each box, as in MOTChallenge.

use std::path::Path;

use super::column::Column;
use super::header::Header;
use super::layout::Columns;
use super::polygon;
use super::row::{Row, quote};
use super::table::Table;
use crate::error::DataError;
use crate::geometry::BBox;

/// Where MOTChallenge has the confidence and the class.
const CONFIDENCE: usize = 6;
const CLASS: usize = 7;
/// A row of MOT15 has this many numbers. Its last three are world coordinates.
const MOT15_COLUMNS: usize = 10;

pub(crate) struct TrackRow {
    pub(crate) line: usize,
    pub(crate) frame: i64,
    pub(crate) id: i64,
    /// `None` for a box without area.
    pub(crate) bbox: Option<BBox>,
    /// Whether its confidence is 0, by which ground truth leaves a box out.
    pub(crate) is_zero_marked: bool,
    /// The column of that name, or else the eighth number.
    pub(crate) class: Option<f64>,
    /// Whether the row is as long as MOT15's, whose eighth number is no class.
    pub(crate) has_mot15_length: bool,
}

/// Only the ground truth's confidences and classes matter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Tracker,
    GroundTruth,
}

pub(crate) fn read(path: &Path, source: Source) -> Result<Vec<TrackRow>, DataError> {
    let table = Table::read(path)?;
    if polygon::are_corners(table.unnamed_rows()) {
        return Err(
            table.error("its rows are the four corners of a box, as in VOT: for one object drop --mot")
        );
    }
    let mut rows = Vec::new();
    for line in table.lines() {
        let row = table.split(line);
        if row.width() == 0 {
            continue;
        }
        let parsed = match &table.layout.columns {
            Columns::Positional { margin } => by_position(&row, *margin, line.number),
            Columns::Named(header) if header.is_lost(&row) => continue,
            Columns::Named(header) => by_name(&row, header, source, line.number),
        };
        rows.push(parsed.map_err(|cause| table.error(line.blame(&cause)))?);
    }
    Ok(rows)
}

fn by_position(row: &Row, margin: usize, line: usize) -> Result<TrackRow, String> {
    let numbers = row.numbers(margin)?;
    let &[frame, id, x, y, width, height, ..] = numbers.as_slice() else {
        let count = numbers.len();
        return Err(format!(
            "it has {count} numbers, but needs frame, id, x, y, w and h; for one object drop --mot"
        ));
    };
    Ok(TrackRow {
        is_zero_marked: numbers.get(CONFIDENCE) == Some(&0.0),
        class: numbers.get(CLASS).copied(),
        has_mot15_length: numbers.len() >= MOT15_COLUMNS,
        ..TrackRow::new(line, frame, id, [x, y, width, height])?
    })
}

fn by_name(row: &Row, header: &Header, source: Source, line: usize) -> Result<TrackRow, String> {
    let (Some(frame), Some(id)) = (header.find(Column::Frame), header.find(Column::Id)) else {
        return Err("it needs frame, id and a box, but the header lacks `frame` or `id`; \
                    for one object drop --mot"
            .into());
    };
    let xywh = header.xywh(row)?.ok_or("the cells of its box are empty")?;
    let track_row = TrackRow::new(line, row.number(frame)?, row.number(id)?, xywh)?;
    if source == Source::Tracker {
        return Ok(track_row);
    }
    // A column of unknown name in MOTChallenge's place is passed over only while that changes nothing.
    let read = |column, place, name: &str, matters: fn(f64) -> bool| {
        if let Some(place) = header.find(column) {
            return row.number(place).map(Some);
        }
        let place = frame.min(id) + place;
        match header.unknown_name(place) {
            Some(unknown) if row.number(place).is_ok_and(matters) => Err(format!(
                "the column {} stands where MOTChallenge has `{name}`: name it so, or remove it",
                quote(unknown)
            )),
            _ => Ok(None),
        }
    };
    Ok(TrackRow {
        is_zero_marked: read(Column::Confidence, CONFIDENCE, "conf", |value| value == 0.0)? == Some(0.0),
        class: read(Column::Class, CLASS, "class", |value| value > 1.0 && value.fract() == 0.0)?,
        ..track_row
    })
}

impl TrackRow {
    fn new(line: usize, frame: f64, id: f64, xywh: [f64; 4]) -> Result<Self, String> {
        if frame.fract() != 0.0 || id.fract() != 0.0 {
            return Err(format!("the frame {frame} and id {id} must be whole"));
        }
        if !xywh.iter().all(|value| value.is_finite()) {
            let [x, y, width, height] = xywh;
            return Err(format!("{width}×{height} at {x}, {y} is no box"));
        }
        Ok(Self {
            line,
            frame: frame as i64,
            id: id as i64,
            bbox: BBox::new(xywh),
            is_zero_marked: false,
            class: None,
            has_mot15_length: false,
        })
    }
}
