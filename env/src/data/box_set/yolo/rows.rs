//! The rows of YOLO's text files.

use std::collections::BTreeMap;

use crate::data::box_set::annotation::{Label, around};

pub(super) const MAX_MIB: u64 = 64;

/// The objects in a file's `text`. A first line without any digit is a title.
pub(super) fn labels(
    text: &str,
    names: &BTreeMap<usize, String>,
    has_key_points: bool,
) -> Result<Vec<Label>, String> {
    let is_title =
        |&(index, (_, row)): &(usize, (usize, &str))| index == 0 && !row.contains(char::is_numeric);
    let label = |(_, (line, row))| {
        label(line, row, names, has_key_points).map_err(|cause| format!("line {line}: {cause}"))
    };
    rows(text).enumerate().filter(|row| !is_title(row)).map(label).collect()
}

/// Each line that is not blank or a comment, with its number.
pub(super) fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim))
        .filter(|(_, row)| !row.is_empty() && !row.starts_with('#'))
}

/// A class, and then a centre and a size with any confidence, or a polygon.
fn label(
    line: usize,
    row: &str,
    names: &BTreeMap<usize, String>,
    has_key_points: bool,
) -> Result<Label, String> {
    // Where something else separates the numbers, a comma is a decimal one.
    let is_separator = |letter: char| letter.is_whitespace() || letter == ';';
    let row = if row.contains(is_separator) {
        row.replace(", ", " ").replace(',', ".")
    } else {
        row.replace(',', " ")
    };
    let number = |word: &str| {
        word.parse().ok().filter(|value: &f64| value.is_finite()).ok_or(format!("{word:.40} is no number"))
    };
    let numbers: Vec<f64> =
        row.split(is_separator).filter(|word| !word.is_empty()).map(number).collect::<Result<_, _>>()?;
    let (class, edges) = match numbers[..] {
        [class, x, y, width, height, ref rest @ ..] if rest.len() <= 1 || has_key_points => {
            (class, [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0])
        }
        [class, ref polygon @ ..] if polygon.len() >= 6 && polygon.len() % 2 == 0 => (class, around(polygon)),
        _ => return Err(format!("{} numbers are not a class with a box or a polygon", numbers.len())),
    };
    let class = match names.get(&(class as usize)) {
        _ if class < 0.0 || class.fract() != 0.0 => {
            return Err(format!("the class {class} is no whole number from 0 on"));
        }
        Some(name) => name.clone(),
        None if names.is_empty() => class.to_string(),
        None => return Err(format!("the class {class} is not among the {} that have names", names.len())),
    };
    Ok(Label { place: format!("line {line}"), class, edges, is_crowd: false, area: None })
}
