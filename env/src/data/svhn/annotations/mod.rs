//! The labels and boxes of SVHN, from `digitStruct.mat` or `digitStruct.csv`.

mod csv_file;
mod digit_box;
mod mat_file;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::Path;

use crate::data::labels::MAX_DIGITS;
use crate::error::DataError;
use digit_box::{DigitBox, ParseResult};

const MAX_CSV_MIB: u64 = 256;
const MAX_MAT_MIB: u64 = 4096;

/// The house number in one image.
#[derive(Debug, PartialEq)]
pub(super) struct Annotation {
    pub(super) file: String,
    pub(super) digits: Vec<usize>,
    /// The box around all digits, as `[left, top, right, bottom]`.
    pub(super) bounds: [f64; 4],
}

pub(super) fn read(folder: &Path) -> Result<Vec<Annotation>, DataError> {
    // The CSV file is preferred, since it reads far faster.
    let csv_path = folder.join("digitStruct.csv");
    let has_csv = csv_path.exists();
    let path = if has_csv { csv_path } else { folder.join("digitStruct.mat") };
    let max_mib = if has_csv { MAX_CSV_MIB } else { MAX_MAT_MIB };

    let metadata = path
        .metadata()
        .map_err(|error| DataError::new(&path, format!("{error}, and there is no digitStruct.csv")))?;
    if metadata.len() > max_mib << 20 {
        return Err(DataError::new(&path, format!("larger than the limit of {max_mib} MiB")));
    }
    let boxes = if has_csv {
        csv_file::read(&path)
    } else {
        mat_file::read(&path).map_err(|error| format!("not SVHN's MATLAB 7.3 file: {error}").into())
    };
    boxes.and_then(group_by_image).map_err(|error| DataError::new(&path, error))
}

/// Validates the boxes, and joins those of each image, which are in reading order.
fn group_by_image(boxes: Vec<DigitBox>) -> ParseResult<Vec<Annotation>> {
    let mut annotations = Vec::new();
    let mut index_of_file = HashMap::new();
    for DigitBox { file, values } in boxes {
        let [label, left, top, width, height] = values;
        if !(0.0..=10.0).contains(&label) || label.fract() != 0.0 {
            return Err(format!("{file} has the label {label}, which is no digit").into());
        }
        if values.iter().any(|value| !value.is_finite()) || width <= 0.0 || height <= 0.0 {
            return Err(format!("{file} has a box of {width}×{height} at {left}, {top}").into());
        }

        let index = *index_of_file.entry(file.clone()).or_insert(annotations.len());
        if index == annotations.len() {
            annotations.push(Annotation { file, digits: Vec::new(), bounds: [left, top, left, top] });
        }
        let annotation = &mut annotations[index];
        // SVHN labels the digit 0 as 10.
        annotation.digits.push(label as usize % 10);
        let [x0, y0, x1, y1] = annotation.bounds;
        annotation.bounds = [x0.min(left), y0.min(top), x1.max(left + width), y1.max(top + height)];
        if annotation.digits.len() > MAX_DIGITS {
            return Err(format!("{} has more digits than the limit of {MAX_DIGITS}", annotation.file).into());
        }
    }
    if annotations.is_empty() {
        return Err("it holds no numbers".into());
    }
    Ok(annotations)
}
