//! One object: where to look for it, and what to keep of each frame.

use std::sync::Arc;

use foveate_env::data::video::{CameraMotion, Frame, Glance};
use foveate_env::geometry::RotatedBox;
use foveate_models::networks::{FilterSample, Filters, Template, TrackingPolicy, VideoNet};
use foveate_models::ops::RnnState;
use foveate_models::ops::backend::host_of;

use super::agent::VideoAgent;
use super::appearance::{Likeness, View};
use super::cues::Knowledge;
use super::decision::{Action, Verdict};
use super::look::{Bearings, Look};
use super::look_alikes::LookAlikes;
use super::memory::Memory;
use super::motion::{Motion, moved};
use super::params::TrackerConfig;
use super::region::SearchRegion;
use super::scenery::Scenery;
use super::search::Query;
use super::sighting::Search;

/// The weight of the first frame in the filters' fit. Each other frame has 1.
const FIRST_WEIGHT: f32 = 2.0;

pub(crate) struct VideoTrack {
    template: Template,
    filters: Filters,
    memory: Memory<FilterSample>,
    pub(super) known: Knowledge,
    pub(super) state: RnnState,
    runner_up: Option<RotatedBox>,
    scans: usize,
}

impl VideoTrack {
    pub(super) fn new(
        agent: &VideoAgent,
        network: &VideoNet,
        policy: &TrackingPolicy,
        frame: &Frame,
        bbox: RotatedBox,
    ) -> Self {
        let config = &agent.config;
        let region = SearchRegion::around(bbox, config.network.span, config.patch);
        let pixels = region.crop(frame);
        let first = agent.embed(network, &[&pixels]);
        let edges = region.edges_in_region(bbox);
        let memory = Memory::new(first.sample(&[edges]), &config.params.memory);
        let view = View { pixels, features: first.cell_features().remove(0) };
        let glance = Arc::new(Glance::of(frame));
        Self {
            template: network.template(&first, &[edges]),
            filters: fit_filters(network, &memory),
            memory,
            known: Knowledge {
                motion: Motion::new(bbox, glance.size),
                likeness: Likeness::new(view.appearance(edges)),
                look_alikes: LookAlikes::default(),
                scenery: Scenery::new(glance, bbox),
                camera: CameraMotion::default(),
                upheaval: 0.0,
                usual_log_odds: 6.0,
                look: Look::Usual,
                age: 0,
            },
            state: policy.initial_state(1, &host_of(&agent.device)),
            runner_up: None,
            scans: 0,
        }
    }

    /// Goes on to the next frame.
    pub(super) fn advance(&mut self, camera: CameraMotion) {
        let known = &mut self.known;
        known.motion.advance(camera.shift);
        known.look_alikes.advance(camera.shift);
        known.scenery.advance(camera.shift);
        known.camera = camera;
        known.upheaval = known.upheaval.max(camera.residual);
        known.age += 1;
        self.runner_up = self.runner_up.map(|bbox| known.motion.inside(moved(bbox, camera.shift)));
    }

    /// The part of the current frame that `look` takes in.
    pub(crate) fn region(&self, config: &TrackerConfig, look: Look) -> SearchRegion {
        look.region(
            config,
            Bearings { motion: &self.known.motion, runner_up: self.runner_up, scans: self.scans },
        )
    }

    /// Overrules the look that the policy has chosen for the current frame.
    pub(crate) fn set_look(&mut self, look: Look) {
        self.known.look = look;
    }

    pub(super) fn query(&self, config: &TrackerConfig) -> Query<'_> {
        let region = self.region(config, self.known.look);
        Query {
            region,
            template: &self.template,
            filters: &self.filters,
            expected: self.known.motion.expected(),
        }
    }

    pub(super) fn act(
        &mut self,
        network: &VideoNet,
        search: &Search,
        glance: Arc<Glance>,
        verdict: &Verdict,
        action: Action,
    ) {
        let known = &mut self.known;
        let followed = action.option.checked_sub(1).map(|index| &search.sightings[index]);
        let is_trusted = action.trusts && followed.is_some();
        let bbox = known.motion.inside(verdict.boxes[action.option]);
        known.look_alikes.update(
            search.region,
            &search.sightings,
            followed.map(|seen| seen.bbox),
            is_trusted,
        );
        known.scenery.remember(glance, bbox, is_trusted);
        self.scans += usize::from(known.look == Look::Scan);
        self.runner_up = verdict.runner_up(action.option);
        known.look = action.next_look;
        let Some(followed) = followed else { return known.motion.miss() };
        known.motion.follow(bbox, is_trusted);
        known.likeness.follow(&followed.appearance, is_trusted);
        if is_trusted {
            known.upheaval = 0.0;
            known.usual_log_odds += 0.1 * (followed.log_odds.min(15.0) - known.usual_log_odds);
            if self
                .memory
                .offer(|| search.embedding.sample_of(search.index, search.region.edges_in_region(bbox)))
            {
                self.filters = fit_filters(network, &self.memory);
            }
        }
    }
}

fn fit_filters(network: &VideoNet, memory: &Memory<FilterSample>) -> Filters {
    let weighted = |(slot, sample)| (sample, vec![if slot == 0 { FIRST_WEIGHT } else { 1.0 }]);
    network.fit_filters(&Vec::from_iter(memory.frames().enumerate().map(weighted)))
}
