//! The rows of a file of boxes, and errors that name their lines.

use std::path::{Path, PathBuf};

use super::layout::{Columns, Layout, Line};
use super::row::Row;
use crate::data::text::read_text;
use crate::error::DataError;

const LIMIT_MIB: u64 = 256;
const MAX_ROWS: usize = 10_000_000;
const MAX_LINE_KIB: usize = 256;
const MAX_BREAKS_IN_CELL: usize = 100;

pub(super) struct Table {
    path: PathBuf,
    text: String,
    pub(super) layout: Layout,
}

impl Table {
    pub(super) fn read(path: &Path) -> Result<Self, DataError> {
        let text = read_text(path, LIMIT_MIB)?.replace("\r\n", "\n").replace('\r', "\n");
        let layout = check_limits(&text).and_then(|()| Layout::find(lines(&text)));
        let layout = layout.map_err(|cause| DataError::new(path, cause))?;
        Ok(Self { path: path.to_owned(), text, layout })
    }

    /// The lines below the titles and the header.
    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        lines(&self.text).skip_while(|line| line.number <= self.layout.last_title)
    }

    pub(super) fn split<'a>(&self, line: Line<'a>) -> Row<'a> {
        match &self.layout.columns {
            Columns::Positional { .. } => Row::split(line.text),
            Columns::Named(header) => header.split(line.text),
        }
    }

    /// The numbers of each row that has some, if the columns go by position.
    pub(super) fn unnamed_rows(&self) -> impl Iterator<Item = Vec<f64>> {
        let margin = match self.layout.columns {
            Columns::Positional { margin } => Some(margin),
            Columns::Named(_) => None,
        };
        let rows = self.lines().map_while(move |line| Some(Row::split(line.text).numbers(margin?)));
        rows.flatten().filter(|numbers| numbers.len() > 1)
    }

    pub(super) fn error(&self, cause: impl ToString) -> DataError {
        DataError::new(&self.path, cause)
    }
}

/// A line of tabs is a row of empty cells, and so not blank.
fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let is_blank = |text: &str| text.trim().is_empty() && text.matches('\t').count() < 3;
    let (mut rest, mut number) = (text, 1);
    let lines = std::iter::from_fn(move || {
        let (text, after) = rest.split_at_checked(row_length(rest)).filter(|_| !rest.is_empty())?;
        let line = Line { number, text };
        number += 1 + text.matches('\n').count();
        rest = after.strip_prefix('\n').unwrap_or(after);
        Some(line)
    });
    lines.filter(move |line| !is_blank(line.text))
}

/// The bytes of the first row. It goes on past a line break in a quoted cell, unless no line that follows soon ends the cell.
fn row_length(text: &str) -> usize {
    let is_odd = |line: &str| line.matches('"').count() % 2 == 1;
    let mut lines = text.split('\n');
    let first = lines.next().unwrap_or_default();
    let opens_cell = first
        .rsplit_once('"')
        .is_some_and(|(before, _)| before.is_empty() || before.ends_with([',', ';', '\t', '|', '"']));
    let more = (is_odd(first) && opens_cell)
        .then(|| lines.clone().take(MAX_BREAKS_IN_CELL).position(is_odd))
        .flatten();
    first.len() + more.map_or(0, |last| lines.take(last + 1).map(|line| 1 + line.len()).sum())
}

fn check_limits(text: &str) -> Result<(), String> {
    for (row, line) in lines(text).enumerate() {
        if row == MAX_ROWS {
            return Err(format!("there are more rows than the limit of {MAX_ROWS}"));
        }
        if line.text.len() > MAX_LINE_KIB << 10 {
            return Err(line.blame(&format!("it is longer than the limit of {MAX_LINE_KIB} KiB")));
        }
    }
    Ok(())
}
