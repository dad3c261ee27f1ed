//! Rows of a frame, an id, a box and a label: prompts, tracks and detections.

use std::collections::HashMap;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::column::{Column, Measure};
use super::header::Header;
use super::layout::{Columns, Line};
use super::polygon;
use super::row::Row;
use super::table::Table;
use crate::error::DataError;
use crate::geometry::BBox;

/// What a row says of an object in one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelledRow {
    /// Its line in the file, from 1.
    pub line: usize,
    /// From 1.
    pub frame: usize,
    /// Set if it is a whole number that is not negative.
    pub id: Option<u32>,
    /// With pixels counted from 1, unless the cells are empty, missing values or zeros. It may lack an area.
    pub xywh: Option<[f64; 4]>,
    /// Empty if there is none.
    pub label: String,
    /// The column `score` or `conf`, or MOTChallenge's seventh.
    pub score: Option<f64>,
    /// The column `status`, in lower case. Empty if there is none.
    pub status: String,
    /// Whether the column `lost` is 1, or the status is `hidden` or `left`.
    pub is_lost: bool,
}

impl LabelledRow {
    /// Reads a file with a header, or else one of MOTChallenge's or OTB's rows, unless it must have this `header`.
    pub fn read_all(path: &Path, header: Option<&str>) -> Result<Vec<Self>, DataError> {
        let table = Table::read(path)?;
        if polygon::are_corners(table.unnamed_rows()) {
            return Err(table.error("its rows are the four corners of a box, as in VOT: write x,y,w,h"));
        }
        let parse = |((line, row), place): ((Line, Row), u32)| {
            let parsed = match (&table.layout.columns, header) {
                (Columns::Named(header), _) => Self::by_name(line, &row, header),
                (Columns::Positional { margin }, None) => Self::by_position(line, &row, *margin, place),
                (_, Some(header)) => Err(format!("the file must begin with the header {header}")),
            };
            parsed.map_err(|cause| table.error(line.blame(&cause)))
        };
        let rows = table.lines().map(|line| (line, table.split(line))).zip(1..);
        let mut rows: Vec<Self> =
            rows.filter(|((_, row), _)| row.width() > 0).map(parse).collect::<Result<_, _>>()?;
        respell_labels(&mut rows);
        Ok(rows)
    }

    /// Its box, with pixels counted from 0.
    pub fn bbox(&self) -> Option<BBox> {
        Some(BBox::new(self.xywh?)?.moved([-1.0; 2]))
    }

    fn by_position(line: Line, row: &Row, margin: usize, place: u32) -> Result<Self, String> {
        let numbers = row.numbers(margin)?;
        // As in OTB, a box alone is that of one object, in the frame that its place gives.
        if let Ok(xywh) = numbers[..].try_into() {
            return Self::new(line, place.into(), Some(1.0), Some(xywh));
        }
        let &[frame, id, x, y, width, height, ref rest @ ..] = &numbers[..] else {
            return Err("it needs frame, id, x, y, w and h, or the last four alone".into());
        };
        Ok(Self {
            score: rest.first().copied(),
            ..Self::new(line, frame, Some(id), Some([x, y, width, height]))?
        })
    }

    fn by_name(line: Line, row: &Row, header: &Header) -> Result<Self, String> {
        let filled = |column| header.find(column).filter(|&place| !row.cell(place).is_empty());
        let number = |column| filled(column).map(|place| row.number(place)).transpose();
        let named = |name: &str| {
            (0..row.width())
                .find(|&place| header.unknown_name(place).is_some_and(|own| own.eq_ignore_ascii_case(name)))
        };
        let frame = row.number(header.find(Column::Frame).ok_or("the header lacks `frame`")?)?;
        // A typed row without a box often lacks its last commas.
        let ends_before_box =
            header.find(Column::Measure(0, Measure::Position)).is_some_and(|x| row.width() <= x);
        let xywh = if ends_before_box { None } else { header.xywh(row)? };
        let status = named("status").map(|place| row.cell(place).to_lowercase()).unwrap_or_default();
        Ok(Self {
            label: named("label")
                .or(filled(Column::Class))
                .map(|place| text(line, row, place))
                .unwrap_or_default(),
            score: number(Column::Confidence)?,
            is_lost: number(Column::Lost)? == Some(1.0) || status == "hidden" || status == "left",
            status,
            ..Self::new(line, frame, number(Column::Id)?, xywh)?
        })
    }

    fn new(line: Line, frame: f64, id: Option<f64>, xywh: Option<[f64; 4]>) -> Result<Self, String> {
        let whole = |number: f64| Some(number as u32).filter(|&whole| f64::from(whole) == number);
        let number = whole(frame).filter(|&frame| frame > 0);
        let xywh = xywh.filter(|xywh| !xywh.iter().all(|&value| value == 0.0 || value.is_nan()));
        if let Some([x, y, width, height]) = xywh.filter(|xywh| !xywh.iter().all(|value| value.is_finite())) {
            return Err(format!("{width}×{height} at {x}, {y} is no box"));
        }
        Ok(Self {
            line: line.number,
            frame: number.ok_or(format!("frames are whole numbers from 1, and this one is {frame}"))?
                as usize,
            id: id.and_then(whole),
            xywh,
            ..Self::default()
        })
    }
}

/// Gives an object's first label to those of its rows that have none, or the same in another letter case.
fn respell_labels(rows: &mut [LabelledRow]) {
    let labelled = rows.iter().rev().filter(|row| !row.label.is_empty());
    let first_labels: HashMap<u32, String> =
        labelled.filter_map(|row| Some((row.id?, row.label.clone()))).collect();
    for row in rows {
        let is_meant =
            |first: &&String| row.label.is_empty() || row.label.to_lowercase() == first.to_lowercase();
        if let Some(first) = row.id.and_then(|id| first_labels.get(&id)).filter(is_meant) {
            row.label.clone_from(first);
        }
    }
}

/// A cell with its own quotes, and without the apostrophe that keeps a spreadsheet from running it.
fn text(line: Line, row: &Row, place: usize) -> String {
    let exact = || {
        let mut builder = csv::ReaderBuilder::new();
        let reader =
            builder.has_headers(false).delimiter(row.separator as u8).from_reader(line.text.as_bytes());
        Some(reader.into_records().next()?.ok()?.get(place)?.trim().to_owned())
    };
    let cell = line.text.contains("\"\"").then(exact).flatten().unwrap_or_else(|| row.cell(place).to_owned());
    cell.strip_prefix('\'')
        .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
        .unwrap_or(&cell)
        .nfc()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<LabelledRow>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let rows = LabelledRow::read_all(file.path(), None).map_err(|error| error.to_string())?;
        Ok(rows.into_iter().map(|row| LabelledRow { line: 0, ..row }).collect())
    }

    #[test]
    fn a_file_as_a_spreadsheet_saves_it_gives_the_rows_of_the_clean_one() {
        let clean = read("frame,id,label,x,y,w,h\n3,1,\"say \"\"a,b\"\"\",1.5,2,3,4\n9,1,'=2,,,,\n").unwrap();
        let first =
            LabelledRow { frame: 3, id: Some(1), xywh: Some([1.5, 2.0, 3.0, 4.0]), ..Default::default() };
        let absent = LabelledRow { frame: 9, label: "=2".into(), xywh: None, ..first.clone() };
        assert_eq!(clean, [LabelledRow { label: "say \"a,b\"".into(), ..first }, absent]);
        let saved = "\u{feff}My boxes\r\nFrame;ID;Label;X;Y;W;H\r\n3;1;\"say \"\"a,b\"\"\";1,5;2;3;4\r\n;;;\r\n9;1;=2\r\n";
        assert_eq!(read(saved).unwrap(), clean);
        let labels = read("frame,id,label,x,y,w,h\n1,1\n2,1,Rene\u{301}\n3,1,RENÉ\n3,2,rené").unwrap();
        assert_eq!(Vec::from_iter(labels.iter().map(|row| &row.label)), ["René", "René", "René", "rené"]);
        assert!(read("0,-1,1,2,3,4").unwrap_err().contains("line 1: frames are whole numbers from 1"));
    }
}
