//! One glance at an image, and the glimpses that it guides.

use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::rng::KeyedRng;
use foveate_models::networks::{CELL_STRIDE, EncodedGlances, EvidenceNet};
use foveate_models::nn::Dropout;
use foveate_models::ops::{cat, to_host, values};

use super::eye::Eye;
use super::gaze::GazeMap;
use crate::tasks::photos::heat_map::HeatMap;
use crate::view::{View, random_point};

/// Unless some cell has more evidence than this, no place has decided.
const MIN_EVIDENCE: f32 = 0.03;
/// The factor on the evidence of a new image, which is weaker than that of the images that the network has learnt.
const UNSEEN_GAIN: f32 = 3.0;
/// An image's distance is the mean of those to so many remembered images. The nearest alone varies too much.
const NEIGHBOURS: usize = 8;

/// An image at one size of glance, before anything is read from its cells.
pub(super) struct Glance<'a> {
    eye: &'a Eye,
    network: &'a EvidenceNet,
    frame: &'a Frame,
    index: usize,
    view: View,
    encoded: EncodedGlances,
    pub(super) vote: Vec<f32>,
    pub(super) distance: f32,
}

/// What the cells of a glance and of its glimpses say.
pub(super) struct Sight {
    /// The glance, and then each glimpse.
    pub(super) views: Vec<View>,
    /// The chance that each glimpse had of finding evidence. It never rises from one to the next.
    pub(super) worths: Vec<f32>,
    /// The logits of the cells so far, after each view.
    pub(super) logits: Vec<Vec<f32>>,
    /// `[cells, classes]`, for all views.
    pub(super) evidence: Vec<f32>,
}

impl<'a> Glance<'a> {
    pub(super) fn take(eye: &'a Eye, network: &'a EvidenceNet, frame: &'a Frame, index: usize) -> Self {
        let view = View::squeezed(frame, frame.bounds(), eye.scales.glances[index]);
        let encoded = eye.glances(network, index, &[view.cut(frame)]);
        let [vote, mut cosines] =
            to_host([network.vote(&encoded, Dropout::off()), network.likenesses(&encoded)]).map(values);
        cosines.sort_by(|a, b| b.total_cmp(a));
        let distances = cosines[..NEIGHBOURS].iter().map(|cosine| (2.0 - 2.0 * cosine).max(0.0).sqrt());
        let distance = distances.sum::<f32>() / NEIGHBOURS as f32;
        Self { eye, network, frame, index, view, encoded, vote, distance }
    }

    /// Takes up to `most` glimpses, while one is worth at least `min_worth`. With a `chance`, they land anywhere.
    pub(super) fn search(&self, most: usize, min_worth: f32, chance: Option<&mut KeyedRng>) -> Sight {
        let Self { eye, network, frame, .. } = *self;
        let (glimpses, worths) = self.choose_glimpses(most, min_worth, chance);
        let evidence_in = |cells, pixels| network.evidence(network.whiten(cells), pixels, Dropout::off());
        let mut evidence = vec![evidence_in(self.encoded.cells(), None)];
        if !glimpses.is_empty() {
            let pixels = eye.encoder.upload(&Vec::from_iter(glimpses.iter().map(|view| view.cut(frame))));
            evidence.push(evidence_in(eye.cells(pixels.clone(), network.encoder_deltas()), Some(pixels)));
        }
        let totals: Vec<Tensor<2>> =
            evidence.iter().map(|views| views.clone().sum_dim(1).squeeze_dim(1)).collect();
        let logits = network.pooled(cat(totals, 0).cumsum(0) * UNSEEN_GAIN);
        let (logits, evidence) = to_host((logits, evidence));
        Sight {
            views: std::iter::once(self.view).chain(glimpses).collect(),
            worths,
            logits: values(logits).chunks(self.vote.len()).map(<[f32]>::to_vec).collect(),
            evidence: evidence.into_iter().flat_map(values).collect(),
        }
    }

    fn choose_glimpses(
        &self,
        most: usize,
        min_worth: f32,
        mut chance: Option<&mut KeyedRng>,
    ) -> (Vec<View>, Vec<f32>) {
        let Self { eye, network, frame, .. } = *self;
        let (mut views, mut worths) = (Vec::new(), Vec::new());
        if most == 0 {
            return (views, worths);
        }
        let logits = values(network.gaze_logits(&self.encoded));
        let mut map = GazeMap::from_logits(self.view, eye.scales.sides.len(), &logits);
        while views.len() < most {
            let (gaze, worth) = map.take_best(eye.scales.first_beyond(self.index));
            if worth < min_worth {
                break;
            }
            map.settle(eye.glimpse(frame, gaze.centre, gaze.scale, 1.0).region, gaze.scale);
            let centre = chance.as_deref_mut().map_or(gaze.centre, |rng| random_point(frame, rng));
            views.push(eye.glimpse(frame, centre, gaze.scale, 1.0));
            worths.push(worths.last().map_or(worth, |&last: &f32| last.min(worth)));
        }
        (views, worths)
    }
}

impl Sight {
    pub(super) fn heat_map(&self, class: usize) -> HeatMap {
        let cells = self.views.iter().flat_map(|view| view.cells(CELL_STRIDE));
        let strengths = self.evidence.iter().skip(class).step_by(self.logits[0].len());
        HeatMap::new(
            cells.zip(strengths).filter_map(|(cell, &strength)| Some((cell?, strength))).collect(),
            MIN_EVIDENCE,
        )
    }
}
