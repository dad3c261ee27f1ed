//! Draws tracks on the frames of a video.

use std::collections::{BTreeMap, VecDeque};

use foveate_env::data::video::Frame;

use super::online::{TrackId, TrackResult};
use crate::tracker::TrackStatus;

/// The objects take these in turn.
pub(crate) const COLOURS: [[u8; 3]; 9] = [
    [60, 230, 110],
    [80, 200, 255],
    [255, 220, 0],
    [255, 130, 255],
    [255, 160, 60],
    [170, 150, 255],
    [90, 245, 220],
    [200, 240, 90],
    [255, 255, 255],
];
const LOST_COLOUR: [u8; 3] = [255, 70, 70];
const TEXT_COLOUR: [u8; 3] = [255; 3];
/// The frames that a trail covers.
const TRAIL: usize = 40;

/// Where each object has lately been.
#[derive(Default)]
pub(super) struct Overlay(BTreeMap<TrackId, VecDeque<[f64; 2]>>);

impl Overlay {
    /// Draws the results of the frame with this `number`. The frames come in order.
    pub(super) fn draw(&mut self, frame: &mut Frame, number: usize, results: &[(TrackResult, &str)]) {
        let mut earlier = std::mem::take(&mut self.0);
        for (TrackResult { id, bbox, .. }, _) in results.iter().filter(|(result, _)| !result.lost) {
            let trail = self.0.entry(*id).or_insert(earlier.remove(id).unwrap_or_default());
            trail.push_front(bbox.centre());
            trail.truncate(TRAIL);
            trail.iter().zip(trail.iter().skip(1)).for_each(|(&from, &to)| frame.line(from, to, colour(*id)));
        }
        // A score of 0 says that the object is absent, so its box is not even a guess.
        let guesses = results.iter().filter(|(result, _)| result.lost && result.score != 0.0);
        for (result, label) in guesses.chain(results.iter().filter(|(result, _)| !result.lost)) {
            draw_box(frame, result, label);
        }
        frame.write_text(&number.to_string(), [0.0; 2], TEXT_COLOUR);
    }
}

pub(super) fn draw_box(frame: &mut Frame, &TrackResult { id, bbox, status, .. }: &TrackResult, label: &str) {
    let (state, colour) = match status {
        TrackStatus::Held => ("", colour(id)),
        TrackStatus::Doubtful => ("?", colour(id)),
        TrackStatus::Hidden | TrackStatus::Left => (" lost", LOST_COLOUR),
    };
    frame.label(bbox, &format!("{}{state}", name(id, label)), colour);
}

pub(super) fn name(id: TrackId, label: &str) -> String {
    format!("{id} {label}").trim_end().to_owned()
}

pub(super) fn colour(id: TrackId) -> [u8; 3] {
    COLOURS[(id.0 as usize + COLOURS.len() - 1) % COLOURS.len()]
}
