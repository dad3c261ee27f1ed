//! The online tracker for real video. In each frame it [localises](search) every object, and then [updates](track) its track.

mod agent;
mod distractors;
mod memory;
mod params;
mod region;
mod search;
mod status;
mod track;

pub(crate) use agent::{TrackerConfig, VideoAgent};
pub(crate) use params::TrackerParams;
pub(crate) use region::{SearchRegion, edges, spread_point};
pub(crate) use search::update_tracks;
pub(crate) use track::{Observation, VideoTrack};
