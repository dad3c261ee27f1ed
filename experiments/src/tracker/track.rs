//! One object: where to look for it, and what to keep of each frame.

use std::sync::Arc;

use foveate_env::data::video::{CameraMotion, Frame, Glance, Patch};
use foveate_env::geometry::{Point, RotatedBox, ViewChange};
use foveate_models::networks::{FilterSample, Filters, Template, TrackingPolicy, VideoNet};
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Change, RnnState, Tensors};

use super::agent::VideoAgent;
use super::appearance::Likeness;
use super::cues::Knowledge;
use super::decision::{Action, Verdict};
use super::first_look::FirstLook;
use super::look::{Bearings, Look};
use super::look_alikes::LookAlikes;
use super::memory::Memory;
use super::motion::Motion;
use super::params::TrackerConfig;
use super::peek::Peek;
use super::region::SearchRegion;
use super::scenery::Scenery;
use super::search::Query;
use super::sighting::Search;

/// The weight of the first frame in the filters' fit. Each other frame has 1.
const FIRST_WEIGHT: f32 = 2.0;
/// After so many frames without the object, every second look is a scan, so that no part of the frame is left out.
const PATIENCE: usize = 12;

#[derive(Clone)]
pub(crate) struct VideoTrack {
    pub(super) template: Template,
    pub(super) filters: Filters,
    pub(super) memory: Memory<FilterSample>,
    /// The last box that the network drew.
    pub(super) patch: Patch,
    pub(super) known: Knowledge,
    pub(super) state: RnnState,
    pub(super) runner_up: Option<RotatedBox>,
    pub(super) scans: usize,
}

impl VideoTrack {
    pub(super) fn new(
        agent: &VideoAgent,
        network: &VideoNet,
        policy: &TrackingPolicy,
        frame: &Frame,
        bbox: RotatedBox,
    ) -> Self {
        let FirstLook { region, pixels, template, sample, appearance } =
            FirstLook::at(agent, network, frame, bbox);
        let memory = Memory::new(sample, &agent.config.params.memory);
        let glance = Arc::new(Glance::of(frame));
        Self {
            template,
            filters: fit_filters(network, &memory),
            memory,
            patch: Patch::of(&pixels, region.box_in_region(bbox)),
            known: Knowledge {
                motion: Motion::new(bbox, glance.size),
                likeness: Likeness::new(appearance),
                look_alikes: LookAlikes::default(),
                scenery: Scenery::new(glance, bbox),
                camera: CameraMotion::default(),
                upheaval: 0.0,
                usual_log_odds: 6.0,
                look: Look::Usual,
                age: 0,
                patch_age: 0,
            },
            state: policy.initial_state(1, &host_of(&agent.device)),
            runner_up: None,
            scans: 0,
        }
    }

    /// Goes on to the next frame, for which the lens has zoomed in by the factor `zoom`.
    pub(super) fn advance(&mut self, camera: CameraMotion, zoom: f32) {
        let (known, change) = (&mut self.known, ViewChange { shift: camera.shift, zoom });
        let size = known.motion.frame;
        let carry = |bbox| change.carry(bbox, size);
        known.motion.advance(change);
        known.look_alikes.advance(carry);
        known.scenery.advance(camera.shift);
        known.camera = camera;
        known.upheaval = known.upheaval.max(camera.residual);
        known.age += 1;
        known.patch_age += 1;
        self.runner_up = self.runner_up.map(|bbox| known.motion.inside(carry(bbox)));
    }

    /// How far the scene has moved through the frame since the last one.
    pub(crate) fn scene_shift(&self) -> Point {
        self.known.camera.shift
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

    pub(crate) fn peek(&self, frame: &Frame) -> Peek {
        Peek::new(frame, &self.patch, self.known.motion.expected())
    }

    /// What the network is asked of the current frame, if anything.
    pub(super) fn query(&self, config: &TrackerConfig) -> Option<Query<'_>> {
        (self.known.look != Look::Peek).then(|| Query {
            region: self.region(config, self.known.look),
            template: &self.template,
            filters: &self.filters,
            expected: self.known.motion.expected(),
        })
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
        known.scenery.remember(glance, bbox, is_trusted);
        self.scans += usize::from(known.look == Look::Scan);
        let is_in_vain = followed.is_none() && known.motion.unseen > PATIENCE && known.look != Look::Scan;
        let is_new_check = action.next_look == Look::Check && known.look != Look::Check;
        known.look = if is_in_vain && !is_new_check { Look::Scan } else { action.next_look };
        match followed {
            Some(_) => known.motion.follow(bbox, is_trusted),
            None => known.motion.miss(),
        }
        if is_trusted {
            known.upheaval = 0.0;
        }

        // A peek teaches nothing of how the object or its rivals look.
        let Some((embedding, index)) = &search.embedding else { return };
        known.look_alikes.update(
            search.region,
            &search.sightings,
            followed.map(|seen| seen.bbox),
            is_trusted,
        );
        self.runner_up = verdict.runner_up(action.option);
        let Some(followed) = followed else { return };
        known.likeness.follow(&followed.appearance, is_trusted);
        (self.patch, known.patch_age) =
            (Patch::of(&search.view.pixels, search.region.box_in_region(bbox)), 0);
        if is_trusted {
            known.usual_log_odds += 0.1 * (followed.log_odds.min(15.0) - known.usual_log_odds);
            if self.memory.offer(|| embedding.sample_of(*index, search.region.edges_in_region(bbox))) {
                self.filters = fit_filters(network, &self.memory);
            }
        }
    }
}

impl Tensors for VideoTrack {
    fn replace_each(&mut self, change: &mut Change) {
        ((&mut self.template, &mut self.filters), (&mut self.memory, &mut self.state)).replace_each(change);
    }
}

fn fit_filters(network: &VideoNet, memory: &Memory<FilterSample>) -> Filters {
    let weighted = |(slot, sample)| (sample, vec![if slot == 0 { FIRST_WEIGHT } else { 1.0 }]);
    network.fit_filters(&Vec::from_iter(memory.frames().enumerate().map(weighted)))
}
