//! Files with a row for each frame, as in OTB and VOT.

use std::path::Path;

use super::column::Column;
use super::layout::{Columns, Line};
use super::polygon;
use super::row::Row;
use super::table::Table;
use crate::error::DataError;
use crate::geometry::BBox;

/// What a row says of its frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Region {
    Box(BBox),
    /// NaN, or a box without area.
    Absent,
    /// Separators alone. It has no box either, but may have been meant as a gap.
    Empty {
        line: usize,
    },
    /// VOT's code 0: the tracker did not run.
    Skipped,
    /// VOT's code 1: the tracker was given the true box.
    Initialized,
    /// VOT's code 2: the tracker lost the object, and is started again later.
    Failed,
}

impl Region {
    pub(crate) fn bbox(self) -> Option<BBox> {
        if let Self::Box(bbox) = self { Some(bbox) } else { None }
    }
}

/// The boxes of one object, a row for each frame.
///
/// A row is read when it is asked for, so a bad one does not stand in the way of the others.
pub struct BoxFile {
    table: Table,
    /// The column that numbers the frames, and its value in the first row.
    numbering: Option<(usize, f64)>,
}

impl BoxFile {
    /// Opens a file, and reads its header if it has one.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        let table = Table::read(path)?;
        let has_ids = match &table.layout.columns {
            // With several objects, its frames will not count up.
            Columns::Named(header) if header.is_track_csv() => false,
            Columns::Named(header) => header.find(Column::Frame).and(header.find(Column::Id)).is_some(),
            Columns::Positional { .. } => polygon::are_tracks(table.unnamed_rows()),
        };
        if has_ids {
            return Err(table.error(
                "its rows have a frame and an id, as in MOTChallenge: for several objects add --mot \
                 (four corners can be named by the header x1,y1,x2,y2,x3,y3,x4,y4)",
            ));
        }
        if polygon::are_irregular(table.unnamed_rows()) {
            tracing::warn!("{} is read as four corners a row, but most form no rectangle", path.display());
        }
        let numbering = match table.lines().next() {
            Some(line) => numbering(&table, line).map_err(|cause| table.error(line.blame(&cause)))?,
            None => None,
        };
        Ok(Self { table, numbering })
    }

    /// The number of rows, without titles, the header and blank lines.
    pub fn row_count(&self) -> usize {
        self.table.lines().count()
    }

    /// The box in a row, counted from 0. It is an error if there is none.
    pub fn bbox(&self, row: usize) -> Result<BBox, DataError> {
        let Some(line) = self.table.lines().nth(row) else {
            let cause = format!("it has {} rows, and so no row {}", self.row_count(), row.saturating_add(1));
            return Err(self.table.error(cause));
        };
        let bbox = self.region(row, line)?.bbox();
        bbox.ok_or_else(|| self.table.error(line.blame(&format!("row {} holds no box", row + 1))))
    }

    pub(crate) fn regions(&self) -> Result<Vec<Region>, DataError> {
        self.table.lines().enumerate().map(|(row, line)| self.region(row, line)).collect()
    }

    /// The first row's frame number, if the rows are numbered.
    pub(crate) fn first_frame(&self) -> Option<f64> {
        self.numbering.map(|(_, first)| first)
    }

    /// The line of separators below a title that was passed over, though it may be a frame without a box.
    pub(crate) fn gap(&self) -> Option<usize> {
        self.table.layout.gap
    }

    fn region(&self, index: usize, line: Line) -> Result<Region, DataError> {
        let row = self.table.split(line);
        if row.width() == 0 {
            return Ok(Region::Empty { line: line.number });
        }
        let region = self.check_number(index, &row).and_then(|()| self.parse(&row));
        region.map_err(|cause| self.table.error(line.blame(&cause)))
    }

    fn check_number(&self, index: usize, row: &Row) -> Result<(), String> {
        let Some((column, first)) = self.numbering else { return Ok(()) };
        let number = row.number(column)?;
        let expected = first + index as f64;
        if number != expected {
            return Err(format!(
                "it is numbered {number} where {expected} is due: give each frame one row, in order, \
                 with nan for a missing box"
            ));
        }
        Ok(())
    }

    fn parse(&self, row: &Row) -> Result<Region, String> {
        let xywh = match &self.table.layout.columns {
            Columns::Positional { margin } => return from_numbers(&row.numbers(*margin)?),
            Columns::Named(_) if row.width() == 1 && self.numbering.is_none() => {
                return from_numbers(&[row.number(0)?]);
            }
            Columns::Named(header) => header.xywh(row)?,
        };
        Ok(xywh.and_then(BBox::new).map_or(Region::Absent, Region::Box))
    }
}

/// The column that numbers the frames and its first value, from the first row.
fn numbering(table: &Table, first_line: Line) -> Result<Option<(usize, f64)>, String> {
    let row = table.split(first_line);
    let index = match &table.layout.columns {
        Columns::Positional { margin } => margin.checked_sub(1),
        Columns::Named(header) => match header.find(Column::Frame) {
            Some(column) if !row.cell(column).contains(char::is_alphabetic) => {
                return Ok(Some((column, row.number(column)?)));
            }
            // Ids that do not count the rows may belong to several objects.
            frame => frame.or(header.find(Column::Id)).or(header.find(Column::Index)),
        },
    };
    // An index may also hold names or times, which say nothing about gaps.
    Ok(index.and_then(|column| Some((column, row.number(column).ok().filter(|first| first.fract() == 0.0)?))))
}

fn from_numbers(numbers: &[f64]) -> Result<Region, String> {
    let bbox = match *numbers {
        [0.0] => return Ok(Region::Skipped),
        [1.0] => return Ok(Region::Initialized),
        [2.0] => return Ok(Region::Failed),
        [x, y, width, height] => BBox::new([x, y, width, height]),
        [_, _, _, _, _, _, _, _] => BBox::around(numbers.as_chunks().0),
        _ if numbers.iter().all(|number| number.is_nan()) => None,
        _ => {
            return Err(format!(
                "it has {} numbers, but a box has x, y, w and h, or four corners; \
                 name other columns in a header, and for several objects add --mot",
                numbers.len()
            ));
        }
    };
    Ok(bbox.map_or(Region::Absent, Region::Box))
}
