//! Every object of a kind: detections begin and end the tracks, and the tracker carries them in between.

mod detections;
mod hindsight;
mod lifeline;
mod roster;

pub(super) use detections::Detections;
pub(super) use roster::Roster;
