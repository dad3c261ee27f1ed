//! The online tracker for real video.
//!
//! In each frame a network [searches](search) a region for each object, or a [peek] does. Its [track](track) describes the
//! [options](cues), a learnt [policy](decision) chooses among them, and the track acts on that choice.

mod agent;
mod appearance;
mod cues;
mod decision;
mod examples;
mod first_look;
mod look;
mod look_alikes;
mod memory;
mod motion;
mod params;
mod peek;
mod policy;
mod region;
mod saved;
mod scenery;
mod search;
mod sighting;
mod status;
mod track;
mod update;

pub(crate) use agent::VideoAgent;
pub(crate) use cues::Options;
pub(crate) use decision::{Action, Verdict, look_logit};
pub(crate) use examples::Examples;
pub(crate) use look::Look;
pub(crate) use params::{TrackerConfig, TrackerParams};
pub(crate) use policy::POLICY;
pub(crate) use region::{SearchRegion, edges, spread_point};
pub(crate) use saved::SavedTrack;
pub(crate) use status::Observation;
pub use status::TrackStatus;
pub(crate) use track::VideoTrack;
pub(crate) use update::{PER_FRAME, PER_OBJECT, Tracking};
