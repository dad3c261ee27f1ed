//! What is found in a search region.

use foveate_env::geometry::RotatedBox;
use foveate_models::networks::Embedding;
use serde::{Deserialize, Serialize};

use super::appearance::{Appearance, View};
use super::region::SearchRegion;

/// The most places of a region that are weighed.
pub(super) const MAX_SIGHTINGS: usize = 4;

/// A place in a frame that looks like the object.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sighting {
    pub(super) bbox: RotatedBox,
    pub(super) log_odds: f32,
    pub(super) appearance: Appearance,
}

/// What was seen in one object's region.
pub(super) struct Search {
    pub(super) region: SearchRegion,
    pub(super) view: View,
    /// The embedding of its whole batch, and its place in that. A peek has none.
    pub(super) embedding: Option<(Embedding, usize)>,
    /// The best first.
    pub(super) sightings: Vec<Sighting>,
}
