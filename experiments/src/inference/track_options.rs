//! What to track, and what to write.

use std::path::PathBuf;

use anyhow::Result;
use foveate_env::data::box_files;

use crate::error::bad_input;

/// What [`Tracker::track`](super::Tracker::track) can be told beyond its files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrackOptions {
    /// The object's x, y, w and h, with pixels counted from 1. Without it, the sequence's true box.
    pub first: Option<[f64; 4]>,
    /// The boxes of further objects, in the same frame.
    pub others: Vec<[f64; 4]>,
    /// The frames before the one that the box belongs to.
    pub skip: usize,
    /// The number of the last frame to track, counted from 1.
    pub end: Option<usize>,
    /// A CSV file to write, with a row for each frame and object.
    pub csv: Option<PathBuf>,
    /// A video file to write, with the boxes drawn on it.
    pub annotated: Option<PathBuf>,
}

impl TrackOptions {
    /// Reads a box such as `10,20,30,40`.
    pub fn parse_box(text: &str) -> Result<[f64; 4]> {
        box_files::parse_box(text).map_err(|error| bad_input!("{error}"))
    }
}
