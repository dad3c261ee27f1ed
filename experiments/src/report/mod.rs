//! What people look at: tables, charts, pages and animations.

mod animation;
mod canvas;
mod chart;
mod page;
mod path;
pub(crate) mod run;
mod table;

pub(crate) use chart::{Chart, Series};
pub(crate) use page::Page;
pub(crate) use path::glimpse_path;
pub use table::Table;

pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}
