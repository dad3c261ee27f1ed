//! Tables of text.

use std::fmt;

/// A header and rows. It prints as aligned Markdown.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with only its header.
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.push(header);
        table
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl ToString>) {
        self.rows.push(row.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// Cells with users' text should have been through [`spreadsheet_text`].
    pub(crate) fn to_csv(&self) -> anyhow::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.rows.iter().try_for_each(|row| writer.write_record(row))?;
        Ok(writer.into_inner()?)
    }

    /// A `tabular` that needs no package. Its first column is flush left, and the others flush right.
    pub(crate) fn to_latex(&self) -> String {
        let line = |row: &Vec<String>| {
            Vec::from_iter(row.iter().map(|cell| latex_text(cell))).join(" & ") + " \\\\\n"
        };
        let columns = "r".repeat(self.rows[0].len() - 1);
        let body: String = self.rows[1..].iter().map(line).collect();
        format!(
            "\\begin{{tabular}}{{l{columns}}}\n\\hline\n{}\\hline\n{body}\\hline\n\\end{{tabular}}\n",
            line(&self.rows[0])
        )
    }
}

fn latex_text(text: &str) -> String {
    let escape = |character| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        // After the end of a row, these would be its options.
        '[' | '*' => format!("{{{character}}}"),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

/// `text` behind an apostrophe, if a spreadsheet would run it as a formula.
pub(crate) fn spreadsheet_text(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

/// `text` with its control characters as escapes, which a terminal would obey.
pub fn terminal_text(text: &str) -> String {
    let escape =
        |letter: char| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() };
    text.chars().map(escape).collect()
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rows = Vec::from_iter(
            self.rows.iter().map(|row| Vec::from_iter(row.iter().map(|cell| terminal_text(cell)))),
        );
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        for row in [&rows[0], &rule].into_iter().chain(&rows[1..]) {
            for (cell, width) in row.iter().zip(&widths) {
                write!(formatter, "| {cell:width$} ")?;
            }
            writeln!(formatter, "|")?;
        }
        Ok(())
    }
}

pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}
