//! What people look at: tables, charts, pages and animations.

pub(crate) mod animation;
mod canvas;
mod chart;
mod episode;
mod page;
mod table;

pub(crate) use chart::{Chart, Series};
pub(crate) use episode::{EpisodeVideo, Image, MAX_FRAMES, MAX_SIDE, TrackerView, VideoFrame};
pub(crate) use page::Page;
pub use table::{Table, terminal_text};
pub(crate) use table::{percent, spreadsheet_text};
