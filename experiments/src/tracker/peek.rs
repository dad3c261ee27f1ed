//! A look without the network: the pixels of the last box that it drew are sought where the object is expected.

use foveate_env::data::video::{Frame, Patch, PatchMatch};
use foveate_env::geometry::RotatedBox;

use super::appearance::{Appearance, Features, View};
use super::region::SearchRegion;
use super::sighting::{Search, Sighting};

/// The pixels of its region that the box spans.
const SPAN: f32 = 24.0;
/// The ends of a very thin box are left out.
const MAX_SIDE: usize = 96;

pub(crate) struct Peek {
    region: SearchRegion,
    pixels: Frame,
    pub(crate) bbox: RotatedBox,
    /// The match's correlation, stretched to the range of the network's log odds.
    pub(super) log_odds: f32,
}

impl Peek {
    pub(super) fn new(frame: &Frame, patch: &Patch, expected: RotatedBox) -> Self {
        let region = Self::region(expected);
        let pixels = region.crop(frame);
        let PatchMatch { shift, correlation } = patch.seek(&pixels, region.box_in_region(expected));
        let bbox = expected.moved([0, 1].map(|axis| shift[axis] * expected.size[axis]));
        Self { region, pixels, bbox, log_odds: -2.0 * (1.01 - correlation).ln() }
    }

    pub(super) fn region(expected: RotatedBox) -> SearchRegion {
        let longer_side = SPAN * expected.size[0].max(expected.size[1]) / expected.mean_side();
        SearchRegion::around(expected, SPAN, ((Patch::SOUGHT * longer_side) as usize + 2).min(MAX_SIDE))
    }

    /// A search with this one sighting. The network's features are taken to be those of the `last` appearance.
    pub(super) fn to_search(&self, last: &Appearance) -> Search {
        let view = View { pixels: self.pixels.clone(), features: Features::AsIn(last.clone()) };
        let appearance = view.appearance(self.region.edges_in_region(self.bbox));
        let sightings = vec![Sighting { bbox: self.bbox, log_odds: self.log_odds, appearance }];
        Search { region: self.region, view, embedding: None, sightings }
    }
}
