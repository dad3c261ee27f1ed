//! The tracks of a whole video. They hold boxes, and no pixels.

use std::collections::BTreeMap;

use super::online::TrackResult;

/// One object's results in consecutive frames.
#[derive(Clone)]
pub(crate) struct Track {
    /// Its class, or nothing.
    pub(crate) label: String,
    /// The number of its first frame.
    pub(crate) first: usize,
    pub(crate) results: Vec<TrackResult>,
}

impl Track {
    pub(crate) fn at(&self, number: usize) -> Option<&TrackResult> {
        self.results.get(number.checked_sub(self.first)?)
    }
}

/// By their ids.
#[derive(Clone, Default)]
pub(crate) struct Tracks(pub(crate) BTreeMap<u32, Track>);

impl Tracks {
    /// The results of the frame with this `number`, each with its label.
    pub(crate) fn at(&self, number: usize) -> Vec<(TrackResult, &str)> {
        self.0.values().filter_map(|track| Some((*track.at(number)?, track.label.as_str()))).collect()
    }

    /// Appends the results of the next frame, which has this `number`.
    pub(super) fn extend(&mut self, number: usize, results: &[TrackResult]) {
        for result in results {
            let new = || Track { label: String::new(), first: number, results: Vec::new() };
            self.0.entry(result.id.0).or_insert_with(new).results.push(*result);
        }
    }
}
