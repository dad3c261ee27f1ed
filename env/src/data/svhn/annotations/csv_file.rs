//! `digitStruct.csv`: a row for each digit. Converters differ in delimiter, column order and column names.

use std::path::Path;

use csv::{Position, ReaderBuilder, StringRecord, Trim};

use super::digit_box::{DigitBox, FIELDS, ParseResult};

const BYTE_ORDER_MARK: char = '\u{feff}';
/// The first of these that the header has is the delimiter. Without any, a space is.
const DELIMITERS: [u8; 4] = *b";\t,|";

pub(super) fn read(path: &Path) -> ParseResult<Vec<DigitBox>> {
    parse(&std::fs::read_to_string(path)?)
}

pub(super) fn parse(text: &str) -> ParseResult<Vec<DigitBox>> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    // Titles may precede the header.
    let header_index = (lines.iter().position(|line| is_header(line)))
        .ok_or("no line names the columns name, label, left, top, width and height")?;
    let delimiter = DELIMITERS.into_iter().find(|byte| lines[header_index].as_bytes().contains(byte));
    let table = lines[header_index..].concat();
    let mut records = ReaderBuilder::new()
        .delimiter(delimiter.unwrap_or(b' '))
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(table.as_bytes())
        .into_records();

    let header = Header::new(&records.next().ok_or("it is empty")??)?;
    let mut boxes = Vec::new();
    for record in records {
        let record = record?;
        if !record.iter().all(str::is_empty) {
            let line = header_index as u64 + record.position().map_or(0, Position::line);
            boxes.push(header.parse_row(&record, line)?);
        }
    }
    Ok(boxes)
}

fn is_header(line: &str) -> bool {
    let line = line.to_lowercase();
    FIELDS.iter().all(|field| line.contains(field))
}

struct Header {
    num_columns: usize,
    /// Without the unnamed columns that a trailing delimiter makes.
    num_named_columns: usize,
    file_column: usize,
    /// For each of the [`FIELDS`].
    value_columns: Vec<usize>,
}

impl Header {
    fn new(names: &StringRecord) -> Result<Self, String> {
        Ok(Self {
            num_columns: names.len(),
            num_named_columns: names.iter().filter(|name| !name.is_empty()).count(),
            file_column: find_column(names, "name")?,
            value_columns: FIELDS.iter().map(|field| find_column(names, field)).collect::<Result<_, _>>()?,
        })
    }

    fn parse_row(&self, record: &StringRecord, line: u64) -> Result<DigitBox, String> {
        let has_extra_cells = record.iter().skip(self.num_columns).any(|cell| !cell.is_empty());
        if record.len() < self.num_named_columns || has_extra_cells {
            return Err(format!(
                "line {line} has {} cells, and the header {}",
                record.len(),
                self.num_columns
            ));
        }
        let mut values = [0.0; FIELDS.len()];
        for (index, field) in FIELDS.into_iter().enumerate() {
            let cell = record.get(self.value_columns[index]).unwrap_or_default();
            values[index] =
                cell.parse().map_err(|_| format!("line {line}: the {field} `{cell}` is no number"))?;
        }
        let file = record.get(self.file_column).unwrap_or_default().to_owned();
        Ok(DigitBox { file, values })
    }
}

/// The one column whose name ends with `field`, since some converters write `FileName` and `DigitLabel`.
fn find_column(names: &StringRecord, field: &str) -> Result<usize, String> {
    let matches: Vec<usize> =
        (0..names.len()).filter(|&column| names[column].to_lowercase().ends_with(field)).collect();
    match matches[..] {
        [column] => Ok(column),
        _ => Err(format!("it has {} `{field}` columns", matches.len())),
    }
}
