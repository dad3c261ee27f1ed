//! What people look at: tables, charts, pages and animations.

pub(crate) mod animation;
mod canvas;
mod chart;
mod page;
mod path;
mod table;

pub(crate) use chart::{Chart, Series};
pub(crate) use page::Page;
pub(crate) use path::glimpse_path;
pub use table::Table;

pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

/// A value of `metric`, for people.
pub(crate) fn score(metric: &str, value: f64) -> String {
    if metric == "return" { format!("{value:.2}") } else { percent(value) }
}

/// The label of a chart's axis for `metric`, and the factor on its values.
pub(crate) fn axis(metric: &str) -> (String, f64) {
    if metric == "return" {
        (metric.to_owned(), 1.0)
    } else {
        (format!("{}, %", metric.replace('_', " ")), 100.0)
    }
}
