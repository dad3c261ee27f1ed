//! A frame of tracking: search, decide, and act. No place goes to two objects.

use std::sync::Arc;

use foveate_env::data::video::{Frame, Glance};
use foveate_env::geometry::{RotatedBox, ViewChange};
use foveate_models::networks::{TrackingPolicy, VideoNet};
use foveate_models::ops::Kernels;
use rayon::prelude::*;

use super::agent::VideoAgent;
use super::cues::Options;
use super::decision::{Action, Verdict};
use super::search::search_all;
use super::sighting::Search;
use super::status::Observation;
use super::track::VideoTrack;
use crate::work::Work;

/// Two boxes that overlap by more are on one object.
const SAME_OBJECT_IOU: f64 = 0.6;

/// A video tracker's frame. One object's arithmetic is what two cores would do in the time that it takes them.
pub(crate) const PER_FRAME: Work =
    Work { multiply_adds: 0.0, launches: 30.0, replayed_launches: 0.0, read_backs: 1.0 };
pub(crate) const PER_OBJECT: Work =
    Work { multiply_adds: 180e6, launches: 5.0, replayed_launches: 0.0, read_backs: 0.0 };

/// The weights that track.
#[derive(Clone, Copy)]
pub(crate) struct Tracking<'a> {
    pub(crate) agent: &'a VideoAgent,
    pub(crate) network: &'a VideoNet,
    pub(crate) policy: &'a TrackingPolicy,
}

/// What one track has seen of a frame, and what the policy makes of it.
pub(crate) struct Proposal {
    search: Search,
    glance: Arc<Glance>,
    pub(crate) options: Options,
    pub(crate) verdict: Verdict,
}

impl Proposal {
    pub(crate) fn is_peek(&self) -> bool {
        self.search.embedding.is_none()
    }
}

impl<'a> Tracking<'a> {
    /// With the agent's own policy.
    pub(crate) fn new(agent: &'a VideoAgent, network: &'a VideoNet) -> Self {
        Self { agent, network, policy: &agent.policy }
    }

    pub(crate) fn start(self, frame: &Frame, bbox: RotatedBox) -> VideoTrack {
        VideoTrack::new(self.agent, self.network, self.policy, frame, bbox)
    }

    /// Moves each track on to `frame`. The camera's motion is sought around the one that it is `told`.
    pub(crate) fn update(
        self,
        frame: &Frame,
        told: ViewChange,
        tracks: &mut [VideoTrack],
    ) -> Vec<Observation> {
        let glance = self.advance(frame, told, tracks);
        let mut proposals = self.propose(frame, glance, tracks);
        self.settle_rivalries(tracks, &mut proposals);
        let kernels = Kernels::current();
        let act = |(track, proposal): (_, Proposal)| {
            kernels.scope(|| self.act(track, &proposal, proposal.verdict.best_action()))
        };
        (tracks, proposals).into_par_iter().map(act).collect()
    }

    /// An update begins by moving all that the tracks know with the camera.
    pub(crate) fn advance(self, frame: &Frame, told: ViewChange, tracks: &mut [VideoTrack]) -> Arc<Glance> {
        let glance = Arc::new(Glance::of(frame));
        if let Some(oldest) = tracks.first() {
            let camera = glance.motion_since(oldest.known.scenery.last_glance(), told.shift);
            tracks.iter_mut().for_each(|track| track.advance(camera, told.zoom));
        }
        glance
    }

    /// Each track then takes its look, and the policy judges what it finds.
    pub(crate) fn propose(
        self,
        frame: &Frame,
        glance: Arc<Glance>,
        tracks: &mut [VideoTrack],
    ) -> Vec<Proposal> {
        let config = &self.agent.config;
        let queries = Vec::from_iter(tracks.iter().map(|track| track.query(config)));
        let searches = search_all(self.agent, self.network, frame, &queries);
        let kernels = Kernels::current();
        let propose = |(track, search): (&mut VideoTrack, Option<Search>)| {
            let peek = track.peek(frame);
            let search = search.unwrap_or_else(|| peek.to_search(&track.known.likeness.last));
            let options = track.known.options(&search, &peek, &glance);
            let verdict = kernels
                .scope(|| Verdict::new(self.policy, &options, config.params.pixel_price, &mut track.state));
            Proposal { search, glance: glance.clone(), options, verdict }
        };
        (tracks, searches).into_par_iter().map(propose).collect()
    }

    /// An update ends with each track's action.
    pub(crate) fn act(self, track: &mut VideoTrack, proposal: &Proposal, action: Action) -> Observation {
        track.act(self.network, &proposal.search, proposal.glance.clone(), &proposal.verdict, action);
        let seen = proposal.verdict.observation(action.option, self.agent.config.params.confidence);
        Observation { bbox: track.known.motion.inside(seen.bbox), ..seen }
    }

    /// The surest track chooses first, and its place is then closed to the others.
    fn settle_rivalries(self, tracks: &[VideoTrack], proposals: &mut [Proposal]) {
        let sureness = |Proposal { verdict, .. }: &Proposal| verdict.on_object[verdict.best_action().option];
        let mut order = Vec::from_iter(0..tracks.len());
        order.sort_by(|&a, &b| sureness(&proposals[b]).total_cmp(&sureness(&proposals[a])));
        let mut taken: Vec<(RotatedBox, RotatedBox)> = Vec::new();
        for index in order {
            let (first, verdict) = (tracks[index].known.motion.first, &mut proposals[index].verdict);
            for option in 1..verdict.boxes.len() {
                let is_same = |a: RotatedBox, b| a.iou(b) > SAME_OBJECT_IOU;
                // One object may be given twice.
                if taken
                    .iter()
                    .any(|&(place, theirs)| is_same(place, verdict.boxes[option]) && !is_same(theirs, first))
                {
                    verdict.veto(option);
                }
            }
            let option = verdict.best_action().option;
            if option > 0 && verdict.on_object[option] >= self.agent.config.params.confidence {
                taken.push((verdict.boxes[option], first));
            }
        }
    }
}
