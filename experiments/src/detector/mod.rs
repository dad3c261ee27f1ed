//! The detector for real pictures.
//!
//! A glance at the whole picture gives [candidates](candidate). The [gaze] plans a glimpse of each that is in doubt,
//! and the [search] lets those close looks correct the glance.

mod agent;
mod candidate;
mod gaze;
mod params;
mod search;

pub(crate) use agent::DetectorAgent;
pub(crate) use gaze::GazePolicy;
pub(crate) use params::DetectorParams;
pub(crate) use search::Search;
