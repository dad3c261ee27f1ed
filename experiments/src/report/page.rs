//! Self-contained HTML pages. All text is escaped on its way in.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_safe;

use super::chart::Chart;
use super::table::Table;
use crate::files;

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;max-width:66rem;margin:2rem auto;padding:0 1rem;color:#1c2128;background:#fff}\
    table{border-collapse:collapse;margin:1rem 0;font-variant-numeric:tabular-nums}\
    th,td{padding:.25rem .8rem;border-bottom:1px solid #d0d7de;text-align:left}\
    figure{display:inline-block;width:20rem;margin:0 1rem 1rem 0;vertical-align:top}\
    svg,img{max-width:100%;height:auto}pre{background:#f6f8fa;padding:1rem;overflow:auto}";

/// The folder beside a report that holds its charts.
const PLOTS: &str = "plots";

pub(crate) struct Page {
    html: String,
    /// The title, the SVG and the numbers of each chart.
    charts: Vec<(String, String, Table)>,
}

impl Page {
    pub(crate) fn new(title: &str) -> Self {
        let html = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<style>{STYLE}</style>\n"
        );
        let mut page = Self { html, charts: Vec::new() };
        page.element("title", title).element("h1", title);
        page
    }

    pub(crate) fn heading(&mut self, text: &str) -> &mut Self {
        self.element("h2", text)
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.element("p", text)
    }

    pub(crate) fn code(&mut self, text: &str) -> &mut Self {
        self.element("pre", text)
    }

    pub(crate) fn table(&mut self, table: &Table) -> &mut Self {
        self.html += "<table>\n";
        for (index, row) in table.rows.iter().enumerate() {
            self.html += "<tr>";
            for cell in row {
                self.element(if index == 0 { "th" } else { "td" }, cell);
            }
            self.html += "</tr>\n";
        }
        self.html += "</table>\n";
        self
    }

    /// A grid of texts, each on a blue that darkens with its value.
    pub(crate) fn heat_map(&mut self, cells: &[(String, f64)], columns: usize) -> &mut Self {
        let (low, high) =
            cells.iter().fold((f64::MAX, f64::MIN), |(low, high), cell| (low.min(cell.1), high.max(cell.1)));
        self.html += "<table style=\"white-space:nowrap;font-size:14px\">\n";
        for row in cells.chunks(columns) {
            self.html += "<tr>";
            for (text, value) in row {
                let lightness = 98.0 - 38.0 * (value - low) / (high - low).max(f64::MIN_POSITIVE);
                let style = format!("padding:1rem .5rem;background:hsl(205 70% {lightness:.0}%)");
                self.html += &format!("<td style=\"{style}\">{}</td>", encode_safe(text));
            }
            self.html += "</tr>\n";
        }
        self.html += "</table>\n";
        self
    }

    pub(crate) fn chart(&mut self, chart: &Chart) -> Result<&mut Self> {
        let svg = chart.svg()?;
        self.html += &svg;
        self.charts.push((chart.title.clone(), svg, chart.table()));
        Ok(self)
    }

    pub(crate) fn gif(&mut self, description: &str, bytes: &[u8]) -> &mut Self {
        self.image(description, "gif", bytes)
    }

    pub(crate) fn jpeg(&mut self, description: &str, bytes: &[u8]) -> &mut Self {
        self.image(description, "jpeg", bytes)
    }

    /// A small JPEG picture over its caption. Several stand side by side.
    pub(crate) fn figure(&mut self, caption: &str, bytes: &[u8]) -> &mut Self {
        self.html += "<figure>";
        self.jpeg(caption, bytes).element("figcaption", caption).html += "</figure>\n";
        self
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        files::write(path, &self.html)
    }

    /// Also writes each chart as SVG and as CSV into a folder beside the page, under the words of its title.
    pub(crate) fn write_with_plots(&self, path: &Path) -> Result<()> {
        self.write(path)?;
        let mut counts = HashMap::new();
        for (title, svg, table) in &self.charts {
            let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
            let name = format!("{:.60}", Vec::from_iter(words).join("-").to_lowercase());
            let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let stem =
                path.with_file_name(PLOTS).join(if count > 1 { format!("{name}-{count}") } else { name });
            files::write_new(&stem.with_extension("svg"), svg)?;
            files::write_new(&stem.with_extension("csv"), table.to_csv()?)?;
        }
        Ok(())
    }

    fn image(&mut self, description: &str, format: &str, bytes: &[u8]) -> &mut Self {
        let (description, data) = (encode_safe(description), BASE64_STANDARD.encode(bytes));
        self.html += &format!("<img alt=\"{description}\" src=\"data:image/{format};base64,{data}\">\n");
        self
    }

    fn element(&mut self, tag: &str, text: &str) -> &mut Self {
        self.html += &format!("<{tag}>{}</{tag}>\n", encode_safe(text));
        self
    }
}
