//! Tracking in real videos: learnt on short clips, and scored on whole videos.

mod agent;
mod distractors;
mod memory;
mod objective;
mod recorder;
mod redetection;
mod region;
mod search;
mod task;
mod teacher;
mod track;

pub(crate) use agent::VideoAgent;
pub(crate) use region::spread_point;
pub(crate) use search::update_tracks;
pub(crate) use task::build;
pub(crate) use track::{Observation, VideoTrack};
