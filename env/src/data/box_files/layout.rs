//! Finds a file's header below its titles, and the line at which its rows begin.

use super::column::Column;
use super::header::Header;
use super::row::{Row, quote};

/// Titles and the header are sought in this many lines.
const MAX_TITLES: usize = 1000;
/// The fewest columns that can hold a box.
const MIN_COLUMNS: usize = 4;
/// What R, MATLAB and spreadsheets put before the number of a column without a name.
const DEFAULT_NAMES: [&str; 7] = ["v", "var", "col", "col_", "column", "column_", "field"];

/// A line that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// From 1.
    pub(super) number: usize,
    pub(super) text: &'a str,
}

impl Line<'_> {
    pub(super) fn blame(&self, cause: &str) -> String {
        format!("line {}: {cause}", self.number)
    }
}

pub(super) enum Columns {
    /// The values go by position, after `margin` columns that are empty or hold an index.
    Positional {
        margin: usize,
    },
    Named(Header),
}

pub(super) struct Layout {
    pub(super) columns: Columns,
    /// The number of the last line above the rows, or 0.
    pub(super) last_title: usize,
    /// A line of separators between a title and unnamed columns. It is taken as a gap, but may be a frame.
    pub(super) gap: Option<usize>,
}

impl Layout {
    pub(super) fn find<'a>(lines: impl Iterator<Item = Line<'a>> + Clone) -> Result<Self, String> {
        let mut header = None;
        let mut titles = Vec::new();
        let mut last_title = 0;
        let mut first_row = None;
        for line in lines.clone().take(MAX_TITLES) {
            let row = Row::split(line.text);
            if row.width() == 0 {
                continue;
            }
            if header.is_none()
                && let Some(margin) = margin_of_default_header(&row)
            {
                header = Some(Columns::Positional { margin });
            } else if !row.is_text() {
                first_row = Some((line.number, row));
                break;
            } else if let Some(named) = Header::parse(&row).map_err(|cause| line.blame(&cause))? {
                header = Some(Columns::Named(named));
            } else if header.is_none() {
                titles.push(line);
            } else if !holds_units(&row) {
                break;
            }
            last_title = line.number;
        }
        if let Some(columns) = header {
            return Ok(Self { columns, last_title, gap: None });
        }

        let Some(last) = titles.last() else {
            return Ok(Self { columns: Columns::by_position(lines), last_title, gap: None });
        };
        let Some((first_line, first_row)) = first_row else {
            return Err(last.blame(&format!("{} is no row of numbers, and none follows", quote(last.text))));
        };
        titles.iter().try_for_each(|title| check_title(title, &first_row))?;
        let gap = lines.clone().map(|line| line.number).find(|&number| number > last.number);
        Ok(Self {
            columns: Columns::by_position(lines.skip_while(|line| line.number < first_line)),
            last_title: first_line - 1,
            gap: gap.filter(|&number| number < first_line),
        })
    }
}

impl Columns {
    /// The margin is the columns at the left that are empty in every row.
    fn by_position<'a>(lines: impl Iterator<Item = Line<'a>>) -> Self {
        let margin_of = |line: Line| Row::split(line.text).cells.iter().position(|cell| !cell.is_empty());
        let mut margins = lines.filter_map(margin_of);
        let mut margin = margins.next().unwrap_or(0);
        while margin > 0
            && let Some(next) = margins.next()
        {
            margin = margin.min(next);
        }
        Self::Positional { margin }
    }
}

/// The index columns before names that only count, as pandas' `0,1,2,3` or R's `V1,V2,V3,V4`.
fn margin_of_default_header(row: &Row) -> Option<usize> {
    let names = &row.cells[..row.width()];
    let margin = Column::of_names(names).iter().take_while(|&&column| column == Column::Index).count();
    let names = &names[margin..];
    let counts = |prefix: &str, first: usize| {
        names
            .iter()
            .zip(first..)
            .all(|(name, number)| name.eq_ignore_ascii_case(&format!("{prefix}{number}")))
    };
    let is_default =
        counts("", 0) || DEFAULT_NAMES.iter().any(|prefix| counts(prefix, 0) || counts(prefix, 1));
    (names.len() >= MIN_COLUMNS && is_default).then_some(margin)
}

/// Whether it is a row of units, or the rule of a Markdown table.
fn holds_units(row: &Row) -> bool {
    let is_unit = |cell: &str| {
        let word = cell.trim_matches(['(', ')', '[', ']']).to_lowercase();
        matches!(word.as_str(), "px" | "pixel" | "pixels") || word.contains("---")
    };
    row.filled().any(is_unit)
}

/// Refuses a title that is more likely a header: it has a cell for each column, or names part of a box.
fn check_title(line: &Line, first_row: &Row) -> Result<(), String> {
    let title = Row::split(line.text);
    let count = title.filled().count();
    if count < MIN_COLUMNS {
        return Ok(());
    }
    let words: Vec<&str> = title.filled().flat_map(|cell| cell.split([' ', '_'])).collect();
    let columns = Column::of_names(&words);
    let measures = columns.iter().filter(|column| matches!(column, Column::Measure(..))).count();
    let is_as_wide = count == first_row.filled().count();
    let text = quote(line.text);
    if measures >= MIN_COLUMNS || (is_as_wide && (measures > 0 || title.separator != ' ')) {
        return Err(line.blame(&format!(
            "the header {text} names no whole box: name its columns x,y,w,h or x1,y1,x2,y2 or cx,cy,w,h, \
             or remove it"
        )));
    }
    if is_as_wide {
        tracing::warn!("{text} is taken as a title, so the columns below it go by position");
    }
    Ok(())
}
