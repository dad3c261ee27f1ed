//! Splits a line into cells, and reads their numbers.

use std::path::Path;

use crate::error::DataError;

/// The first of these that a line holds separates its cells. Failing that, spaces do.
const SEPARATORS: [char; 4] = [';', '|', ',', '\t'];
/// What Python, R and spreadsheets write in place of NaN.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "<na>", "none", "null"];
/// A message quotes this many characters of a cell.
const MAX_QUOTED: usize = 60;

/// Reads a box as it is typed, such as `10,20,30,40` or `[10 20 30 40]`. It may lack an area.
pub fn parse_box(text: &str) -> Result<[f64; 4], DataError> {
    let refuse = |cause| DataError::new(Path::new(text), cause);
    let numbers = Row::split(text.trim()).numbers(0).map_err(refuse)?;
    let count = numbers.len();
    numbers.try_into().map_err(|_| refuse(format!("a box has the four numbers x,y,w,h, not {count}")))
}

/// The cells of a line, without quotes and padding. Empty cells keep their place.
pub(super) struct Row<'a> {
    pub(super) cells: Vec<&'a str>,
    pub(super) separator: char,
}

impl<'a> Row<'a> {
    pub(super) fn split(line: &'a str) -> Self {
        let line = unwrap(line);
        let is_unquoted = |&separator: &char| line.split('"').step_by(2).any(|part| part.contains(separator));
        Self::split_at(line, SEPARATORS.into_iter().find(is_unquoted).unwrap_or(' '))
    }

    pub(super) fn split_at(line: &'a str, separator: char) -> Self {
        let mut quoted = false;
        let ends_cell = |character: char| {
            quoted ^= character == '"';
            !quoted && (character == separator || (separator == ' ' && character.is_whitespace()))
        };
        let cells = line.split(ends_cell).filter(|cell| separator != ' ' || !cell.is_empty());
        Self { cells: cells.map(|cell| cell.trim().trim_matches('"').trim()).collect(), separator }
    }

    /// The cell in `column`, which is empty beyond the row's end.
    pub(super) fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or_default()
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// The cells that are not empty.
    pub(super) fn filled(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    /// Whether at least half of it is words. A row of numbers with one slip is not.
    pub(super) fn is_text(&self) -> bool {
        let tokens =
            self.filled().flat_map(|cell| cell.split([' ', '\t', ','])).filter(|token| !token.is_empty());
        let (numbers, words): (Vec<_>, Vec<_>) = tokens.partition(|token| self.parse(token).is_ok());
        !words.is_empty() && words.len() >= numbers.len()
    }

    pub(super) fn number(&self, column: usize) -> Result<f64, String> {
        self.parse(self.cell(column))
    }

    /// All numbers from the column `first` on.
    pub(super) fn numbers(&self, first: usize) -> Result<Vec<f64>, String> {
        let cells = self.cells.get(first..self.width()).unwrap_or_default();
        let tokens: Vec<&str> = cells.iter().flat_map(|cell| cell.split_whitespace()).collect();
        // Four numbers are a box, even if tabs align them or separators are mixed.
        let is_box = tokens.len() == 4;
        let has_tabs = self.separator == '\t';
        if cells.contains(&"") && !(is_box && has_tabs) {
            return Err("a cell is empty".into());
        }
        let numbers = tokens.iter().map(|token| self.parse(token)).collect::<Result<_, _>>()?;
        if tokens.len() > cells.len() && cells.len() > 1 && !is_box && !has_tabs {
            return Err("its commas or spaces may be separators, decimal marks or marks of thousands: \
                        write decimals with a point, and use one separator"
                .into());
        }
        Ok(numbers)
    }

    fn parse(&self, cell: &str) -> Result<f64, String> {
        if let Ok(number) = cell.parse() {
            return Ok(number);
        }
        if cell.is_empty() {
            return Err("a cell is empty".into());
        }
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(f64::NAN);
        }
        let number = cell.replace(',', ".").parse().map_err(|_| format!("{} is no number", quote(cell)))?;
        // Spreadsheets write semicolons where the comma is the decimal mark.
        if self.separator != ';' && may_group_thousands(cell) {
            return Err(format!(
                "the comma of `{cell}` may mark decimals or thousands: write a point or nothing"
            ));
        }
        Ok(number)
    }
}

/// The start of `text` in backticks, for a message.
pub(super) fn quote(text: &str) -> String {
    let start: String = text.chars().take(MAX_QUOTED).flat_map(char::escape_debug).collect();
    format!("`{start}`")
}

/// Takes off the brackets of a printed list, or the quotes of a row that was saved as one cell.
fn unwrap(line: &str) -> &str {
    let inside = |(open, close): (char, char)| {
        line.trim().strip_prefix(open)?.strip_suffix(close).filter(|inside| !inside.contains(close))
    };
    [('[', ']'), ('(', ')'), ('"', '"')].into_iter().find_map(inside).unwrap_or(line)
}

fn may_group_thousands(number: &str) -> bool {
    let parts = number.trim_start_matches('-').split_once(',');
    parts.is_some_and(|(before, after)| before.len() <= 3 && !before.starts_with('0') && after.len() == 3)
}
