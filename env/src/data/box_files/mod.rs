//! Reads files of boxes: the results of trackers, and the ground truth of benchmarks.
//!
//! A file may have 256 MiB and 10 million rows. `docs/scoring.md` describes the formats.

pub(crate) mod absence;
mod column;
mod header;
mod labelled;
mod layout;
mod polygon;
mod row;
mod table;
#[cfg(test)]
mod tests;
pub(crate) mod tracks;
mod trajectory;

pub use header::TRACK_COLUMNS;
pub use labelled::LabelledRow;
pub use row::parse_box;
pub use trajectory::BoxFile;
pub(crate) use trajectory::Region;
