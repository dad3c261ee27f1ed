//! What to track, and what to write.

use std::path::PathBuf;

use anyhow::Result;
use foveate_env::data::box_files;

use crate::error::bad_input;

/// What [`Tracker::track`](super::Tracker::track) follows, and the files that it writes.
#[derive(Clone, Debug, Default)]
pub struct TrackOptions {
    /// The x, y, w and h of each object, with pixels counted from 1. Without any, the sequence's true box is taken.
    pub boxes: Vec<[f64; 4]>,
    /// The frames before the one that the box belongs to.
    pub skip: usize,
    /// The number of the last frame to track, counted from 1.
    pub end: Option<usize>,
    /// A file to write, with a row for each box. Several objects get MOTChallenge's rows.
    pub out: Option<PathBuf>,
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
