//! What an agent made of one image.

use std::collections::BTreeMap;

use foveate_env::geometry::BBox;

use super::heat_map::HeatMap;

/// Its boxes are in the frame's pixels.
#[derive(Default)]
pub(crate) struct Episode {
    /// The probabilities of the classes, before the first glimpse and after each.
    pub(super) steps: Vec<Vec<f32>>,
    pub(crate) glimpses: Vec<BBox>,
    pub(super) multiply_adds: usize,
    /// What spoke for each of the likeliest classes, if the agent can tell.
    pub(super) heat_maps: Option<BTreeMap<usize, HeatMap>>,
    /// How far the image lies from the training images, if the agent can tell.
    pub(super) distance: Option<f32>,
}

impl Episode {
    pub(crate) fn probabilities(&self) -> &Vec<f32> {
        self.steps.last().expect("it has had a glance")
    }

    pub(crate) fn heat_map(&self, class: usize) -> Option<&HeatMap> {
        static EMPTY: HeatMap = HeatMap(Vec::new());
        self.heat_maps.as_ref().map(|maps| maps.get(&class).unwrap_or(&EMPTY))
    }
}
