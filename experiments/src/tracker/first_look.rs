//! The network's look at a given box, from which it learns what to search for.

use foveate_env::data::video::Frame;
use foveate_env::geometry::RotatedBox;
use foveate_models::networks::{FilterSample, Template, VideoNet};

use super::agent::VideoAgent;
use super::appearance::{Appearance, Features, View};
use super::region::SearchRegion;

pub(super) struct FirstLook {
    pub(super) region: SearchRegion,
    pub(super) pixels: Frame,
    pub(super) template: Template,
    pub(super) sample: FilterSample,
    pub(super) appearance: Appearance,
}

impl FirstLook {
    pub(super) fn at(agent: &VideoAgent, network: &VideoNet, frame: &Frame, bbox: RotatedBox) -> Self {
        let region = SearchRegion::around(bbox, agent.config.network.span, agent.config.patch);
        let (pixels, edges) = (region.crop(frame), region.edges_in_region(bbox));
        let embedding = agent.embed(network, &[&pixels]);
        let view = View { pixels, features: Features::Seen(embedding.cell_features().remove(0)) };
        Self {
            region,
            template: network.template(&embedding, &[edges]),
            sample: embedding.sample(&[edges]),
            appearance: view.appearance(edges),
            pixels: view.pixels,
        }
    }
}
