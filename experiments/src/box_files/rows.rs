//! The rows of numbers in a file of boxes.

use std::path::Path;

use anyhow::{Context, Result};

use crate::error::{bad_input, require};
use crate::files;

const LIMIT_MIB: u64 = 256;

/// Hands the first `limit` rows to `take`, names the file and line in its errors, and counts all rows.
///
/// Titles and empty rows are passed over.
pub(super) fn read(path: &Path, limit: usize, mut take: impl FnMut(&[f64]) -> Result<()>) -> Result<usize> {
    let text = files::read_text(path, LIMIT_MIB)?.replace("\r\n", "\n").replace('"', "");
    let lines = text.split(['\n', '\r']).zip(1..).skip_while(|(line, _)| is_title(line));
    let lines = lines.filter(|(line, _)| !line.chars().all(is_separator));
    for (line, number) in lines.clone().take(limit) {
        numbers(line)
            .and_then(|row| take(&row))
            .with_context(|| format!("{}, line {number}", path.display()))?;
    }
    Ok(lines.count())
}

fn is_separator(character: char) -> bool {
    matches!(character, ',' | ';' | '|') || character.is_whitespace()
}

/// A first row with one slip in it is an error, and no title.
fn is_title(line: &str) -> bool {
    let cells: Vec<&str> = line.split(is_separator).filter(|cell| !cell.is_empty()).collect();
    let words = cells.iter().filter(|cell| cell.parse::<f64>().is_err()).count();
    2 * words >= cells.len()
}

pub(crate) fn numbers(line: &str) -> Result<Vec<f64>> {
    // Between semicolons a comma can only be a decimal mark.
    let line = if line.contains(';') { line.replace(',', ".") } else { line.to_owned() };
    let cells: Vec<&str> = line.trim_matches(is_separator).split([',', ';', '|']).collect();
    require!(cells.iter().all(|cell| !cell.trim().is_empty()), "a cell is empty");
    let words = cells.iter().flat_map(|cell| cell.split_whitespace());
    let number = |word: &str| word.parse().map_err(|_| bad_input!("`{word}` is no number"));
    let row: Vec<f64> = words.map(number).collect::<Result<_>>()?;
    require!(
        cells.len() == 1 || cells.len() == row.len() || row.len() == 4,
        "its commas may be separators or decimal marks: write decimals with a point, and use one separator"
    );
    Ok(row)
}
