//! The digits and boxes of SVHN, from `digitStruct.mat` or `digitStruct.csv`.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use hdf5_pure::{DType, Dataset, File, Object};

use crate::data::labels::MAX_DIGITS;
use crate::error::{DataError, fault};

/// The values of a digit, in the order of [`Row`].
const FIELDS: [&str; 5] = ["label", "left", "top", "width", "height"];
const MAX_CSV_MIB: u64 = 256;
const MAX_MAT_MIB: u64 = 4096;

type Row = (String, [f64; 5]);
type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Debug, PartialEq)]
pub(super) struct Number {
    pub(super) file: String,
    pub(super) digits: Vec<usize>,
    /// The union of the digits' boxes: left, top, right and bottom.
    pub(super) bounds: [f64; 4],
}

pub(super) fn read(folder: &Path) -> Result<Vec<Number>, DataError> {
    // The CSV comes first, since it reads far faster.
    let [csv, mat] = ["digitStruct.csv", "digitStruct.mat"].map(|name| folder.join(name));
    let (path, limit) = if csv.exists() { (&csv, MAX_CSV_MIB) } else { (&mat, MAX_MAT_MIB) };
    let file =
        path.metadata().map_err(|error| fault(path, format!("{error}, and there is no digitStruct.csv")))?;
    if file.len() > limit << 20 {
        return Err(fault(path, format!("larger than the limit of {limit} MiB")));
    }
    let rows = if *path == csv {
        std::fs::read_to_string(path).map_err(Into::into).and_then(|text| csv_rows(&text))
    } else {
        mat_rows(path).map_err(|error| format!("not SVHN's MATLAB 7.3 file: {error}").into())
    };
    rows.and_then(gather).map_err(|error| fault(path, error))
}

/// Joins the rows of each file, whose digits are in reading order.
fn gather(rows: Vec<Row>) -> Fallible<Vec<Number>> {
    let (mut numbers, mut places) = (Vec::new(), HashMap::new());
    for (file, values @ [label, left, top, width, height]) in rows {
        if !(0.0..=10.0).contains(&label) || label.fract() != 0.0 {
            return Err(format!("{file} has the label {label}, which is no digit").into());
        }
        if values.iter().any(|value| !value.is_finite()) || width <= 0.0 || height <= 0.0 {
            return Err(format!("{file} has a box of {width}×{height} at {left}, {top}").into());
        }
        let place = *places.entry(file.clone()).or_insert_with(|| {
            numbers.push(Number { file, digits: Vec::new(), bounds: [left, top, left, top] });
            numbers.len() - 1
        });
        let Number { file, digits, bounds: [x0, y0, x1, y1] } = &mut numbers[place];
        // SVHN writes the digit 0 as 10.
        digits.push(label as usize % 10);
        (*x0, *y0, *x1, *y1) = (x0.min(left), y0.min(top), x1.max(left + width), y1.max(top + height));
        if digits.len() > MAX_DIGITS {
            return Err(format!("{file} has more digits than the limit of {MAX_DIGITS}").into());
        }
    }
    if numbers.is_empty() { Err("it holds no numbers".into()) } else { Ok(numbers) }
}

fn csv_rows(text: &str) -> Fallible<Vec<Row>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let is_header = |line: &&str| FIELDS.iter().all(|field| line.to_lowercase().contains(field));
    let header = text
        .lines()
        .find(is_header)
        .ok_or("no line names the columns name, label, left, top, width and height")?;
    let delimiter = [b';', b'\t', b',', b'|'].into_iter().find(|byte| header.as_bytes().contains(byte));
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter.unwrap_or(b' ')).has_headers(false).flexible(true).trim(csv::Trim::All);
    let title_lines = text.lines().take_while(|line| !is_header(line)).count();
    let body: String = text.split_inclusive('\n').skip(title_lines).collect();
    let mut records = reader.from_reader(body.as_bytes()).into_records();

    let names = records.next().ok_or("it is empty")??;
    let column = |field: &str| {
        // Some converters write FileName and DigitLabel.
        let matches: Vec<usize> =
            (0..names.len()).filter(|&at| names[at].to_lowercase().ends_with(field)).collect();
        if let [at] = matches[..] {
            Ok(at)
        } else {
            Err(format!("it has {} `{field}` columns", matches.len()))
        }
    };
    let (name, columns) = (column("name")?, FIELDS.into_iter().map(column).collect::<Result<Vec<_>, _>>()?);
    let mut rows = Vec::new();
    for record in records {
        let record = record?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let line = title_lines as u64 + record.position().map_or(0, csv::Position::line);
        if record.len() < names.iter().filter(|name| !name.is_empty()).count()
            || record.iter().skip(names.len()).any(|cell| !cell.is_empty())
        {
            return Err(
                format!("line {line} has {} cells, and the header {}", record.len(), names.len()).into()
            );
        }
        let mut values = [0.0; 5];
        for ((value, &at), field) in values.iter_mut().zip(&columns).zip(FIELDS) {
            let cell = record.get(at).unwrap_or_default();
            *value = cell.parse().map_err(|_| format!("line {line}: the {field} `{cell}` is no number"))?;
        }
        rows.push((record.get(name).unwrap_or_default().to_owned(), values));
    }
    Ok(rows)
}

fn mat_rows(path: &Path) -> Fallible<Vec<Row>> {
    let file = File::open(path)?;
    let (names, boxes) = (file.dataset("digitStruct/name")?, file.dataset("digitStruct/bbox")?);
    let mut rows = Vec::new();
    for pair in names.dereference()?.into_iter().zip(boxes.dereference()?) {
        let (Object::Dataset(name), Object::Group(boxes)) = pair else {
            return Err("an entry has no name or boxes".into());
        };
        let name = String::from_utf16(&name.read_u16()?)?;
        let columns =
            FIELDS.iter().map(|field| mat_values(&boxes.dataset(field)?)).collect::<Fallible<Vec<_>>>()?;
        if columns.iter().any(|column| column.len() != columns[0].len()) {
            return Err(format!("the boxes of {name} are incomplete").into());
        }
        rows.extend(
            (0..columns[0].len()).map(|digit| (name.clone(), std::array::from_fn(|at| columns[at][digit]))),
        );
    }
    Ok(rows)
}

/// A field holds a value for one digit, and references to values for several.
fn mat_values(field: &Dataset) -> Fallible<Vec<f64>> {
    if field.dtype()? != DType::ObjectReference {
        return Ok(field.read_f64()?);
    }
    let value = |object| match object {
        Object::Dataset(value) => value.read_f64()?.first().copied().ok_or("a box has no value".into()),
        _ => Err("a box holds no values".into()),
    };
    field.dereference()?.into_iter().map(value).collect()
}

#[cfg(test)]
mod tests;
