//! `digitStruct.mat`, as SVHN publishes it: a MATLAB 7.3 file, which is HDF5.

use std::path::Path;

use hdf5_pure::{DType, Dataset, File, Object};

use super::digit_box::{DigitBox, FIELDS, ParseResult};

pub(super) fn read(path: &Path) -> ParseResult<Vec<DigitBox>> {
    let file = File::open(path)?;
    let names = file.dataset("digitStruct/name")?;
    let bboxes = file.dataset("digitStruct/bbox")?;
    let mut boxes = Vec::new();
    for entry in names.dereference()?.into_iter().zip(bboxes.dereference()?) {
        let (Object::Dataset(name), Object::Group(bbox)) = entry else {
            return Err("an entry has no name or boxes".into());
        };
        let name = String::from_utf16(&name.read_u16()?)?;
        let mut columns = Vec::new(); // [field][digit]
        for field in FIELDS {
            columns.push(read_field(&bbox.dataset(field)?)?);
        }
        let num_digits = columns[0].len();
        if columns.iter().any(|column| column.len() != num_digits) {
            return Err(format!("the boxes of {name} are incomplete").into());
        }
        let digit_box = |digit: usize| DigitBox {
            file: name.clone(),
            values: std::array::from_fn(|field| columns[field][digit]),
        };
        boxes.extend((0..num_digits).map(digit_box));
    }
    Ok(boxes)
}

/// A field's value for each digit. One is stored in place, and several by reference.
fn read_field(field: &Dataset) -> ParseResult<Vec<f64>> {
    if field.dtype()? != DType::ObjectReference {
        return Ok(field.read_f64()?);
    }
    let mut values = Vec::new();
    for object in field.dereference()? {
        let Object::Dataset(scalar) = object else { return Err("a box holds no values".into()) };
        values.push(*scalar.read_f64()?.first().ok_or("a box has no value")?);
    }
    Ok(values)
}
