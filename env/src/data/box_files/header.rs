//! A row that names the columns, and the box that follows from it.

use super::column::{Column, Measure};
use super::row::{Row, quote};

/// The header of foveate's own CSV file of tracks. Its boxes are upright, whatever their `angle`.
pub const TRACK_COLUMNS: [&str; 12] =
    ["frame", "time", "id", "x", "y", "w", "h", "angle", "score", "lost", "status", "label"];

pub(super) struct Header {
    names: Vec<String>,
    columns: Vec<Column>,
    separator: char,
    /// Along x and y.
    extents: [Extent; 2],
}

/// The columns that give a box along one axis.
#[derive(Clone, Copy)]
enum Extent {
    StartAndSize([usize; 2]),
    StartAndEnd([usize; 2]),
    CentreAndSize([usize; 2]),
    Polygon([usize; 4]),
}

impl Header {
    /// `None` unless the row names a whole box.
    pub(super) fn parse(row: &Row) -> Result<Option<Self>, String> {
        let mut names = &row.cells[..row.width()];
        // NumPy writes its header as a comment.
        if let (' ', ["#" | "%" | "//", rest @ ..]) = (row.separator, names) {
            names = rest;
        }
        let columns = Column::of_names(names);
        let [Some(x), Some(y)] = [0, 1].map(|axis| Extent::find(&columns, axis)) else { return Ok(None) };
        for (place, column) in columns.iter().enumerate() {
            let name = quote(names[place]);
            if *column == Column::Angle && !columns.contains(&Column::Lost) {
                return Err(format!("the column {name} turns the boxes: write their four corners instead"));
            }
            let is_single = matches!(column, Column::Measure(..) | Column::Frame | Column::Id);
            if is_single && let Some(twin) = columns[..place].iter().position(|other| other == column) {
                return Err(format!("the columns {} and {name} mean the same: keep one", quote(names[twin])));
            }
        }
        let names = names.iter().map(|&name| name.to_owned()).collect();
        Ok(Some(Self { names, columns, separator: row.separator, extents: [x, y] }))
    }

    /// Whether it is [`TRACK_COLUMNS`], which a spreadsheet may have rearranged.
    pub(super) fn is_track_csv(&self) -> bool {
        self.find(Column::Angle).and(self.find(Column::Lost)).is_some()
    }

    /// Whether foveate's own file flags the row's object as lost.
    pub(super) fn is_lost(&self, row: &Row) -> bool {
        self.is_track_csv() && self.find(Column::Lost).is_some_and(|column| row.number(column) == Ok(1.0))
    }

    pub(super) fn find(&self, column: Column) -> Option<usize> {
        self.columns.iter().position(|&other| other == column)
    }

    /// The name of the column at `place`, if its meaning is unknown.
    pub(super) fn unknown_name(&self, place: usize) -> Option<&str> {
        (self.columns.get(place) == Some(&Column::Unknown)).then(|| self.names[place].as_str())
    }

    /// Splits a line as the header was split, if that fits, since a cell may hold another separator.
    pub(super) fn split<'a>(&self, line: &'a str) -> Row<'a> {
        let row = Row::split_at(line, self.separator);
        if self.separator != ' ' && self.fits(&row) { row } else { Row::split(line) }
    }

    /// The row's x, y, w and h, or `None` if all their cells are empty.
    pub(super) fn xywh(&self, row: &Row) -> Result<Option<[f64; 4]>, String> {
        if row.width() == 0 {
            return Ok(None);
        }
        if !self.fits(row) {
            let count = row.width();
            return Err(format!("it has {count} cells, but the header names {} columns", self.names.len()));
        }
        if self.extents.iter().flat_map(Extent::columns).all(|&column| row.cell(column).is_empty()) {
            return Ok(None);
        }
        let [x, width] = self.extents[0].read(row)?;
        let [y, height] = self.extents[1].read(row)?;
        Ok(Some([x, y, width, height]))
    }

    fn fits(&self, row: &Row) -> bool {
        (row.width()..=row.cells.len()).contains(&self.names.len())
    }
}

impl Extent {
    fn find(columns: &[Column], axis: usize) -> Option<Self> {
        let find = |measure| columns.iter().position(|&column| column == Column::Measure(axis, measure));
        let corner = |number| find(Measure::Corner(number));
        let corners: Vec<usize> = (0..=u8::MAX).filter_map(corner).collect();
        let (start, end) = match corners[..] {
            [a, b, c, d] => return Some(Self::Polygon([a, b, c, d])),
            [start, end] => (Some(start), Some(end)),
            [] | [_] => (corner(0).or(corner(1)), corner(2)),
            _ => return None,
        };
        let start = find(Measure::Start).or(start);
        let end = find(Measure::End).or(end);
        let size = find(Measure::Size);
        let position = find(Measure::Position);
        let both = |first: Option<usize>, second: Option<usize>| Some([first?, second?]);
        // Edges come first, since a width beside them may be the picture's.
        (both(start, end).map(Self::StartAndEnd))
            .or(both(start, size).map(Self::StartAndSize))
            .or(both(find(Measure::Centre), size).map(Self::CentreAndSize))
            .or(both(position, end).map(Self::StartAndEnd))
            .or(both(position, size).map(Self::StartAndSize))
    }

    fn columns(&self) -> &[usize] {
        match self {
            Self::StartAndSize(pair) | Self::StartAndEnd(pair) | Self::CentreAndSize(pair) => pair,
            Self::Polygon(corners) => corners,
        }
    }

    /// `[start, size]`.
    fn read(&self, row: &Row) -> Result<[f64; 2], String> {
        let mut values =
            self.columns().iter().map(|&column| row.number(column)).collect::<Result<Vec<_>, _>>()?;
        Ok(match self {
            Self::StartAndSize(_) => [values[0], values[1]],
            Self::StartAndEnd(_) => [values[0], values[1] - values[0]],
            Self::CentreAndSize(_) => [values[0] - values[1] / 2.0, values[1]],
            Self::Polygon(_) => {
                // NaN sorts to an end, and so reaches the size.
                values.sort_by(f64::total_cmp);
                [values[0], values[3] - values[0]]
            }
        })
    }
}
