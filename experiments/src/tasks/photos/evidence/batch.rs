//! What an update learns from: each image's scan, a glance, and glimpses that the scan and the glance choose in turn.

use burn::prelude::*;
use foveate_env::data::video::Frame;
use foveate_env::rng::KeyedRng;
use foveate_models::networks::{EncodedGlances, EvidenceNet};
use foveate_models::nn::Dropout;
use foveate_models::nn::loss::{binary_cross_entropy, cross_entropy};
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Change, Kernels, RowTracer, Tensors, to_host, upload, upload_rows, values};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::eye::Eye;
use super::gaze::{Gaze, GazeMap};
use super::scan::{Scan, Scans};
use crate::tasks::agent;
use crate::tasks::images::draw_gains;
use crate::tasks::photos::config::PhotoConfig;
use crate::tasks::photos::images::Example;
use crate::view::{View, random_crop, random_point};

/// The most that a glimpse's middle lies off, as a share of its side.
const SHIFT: f64 = 0.2;
/// The σ of a glimpse's size, in octaves.
const JITTER: f64 = 0.15;
/// The gaze has weights of its own, so this only keeps its sum over all places from hiding the other losses.
const GAZE_WEIGHT: f32 = 0.05;
/// An image whose strongest cell has less evidence than this hardly teaches the gaze.
const WEAK_EVIDENCE: f32 = 0.15;
/// What a cell in a user's box is worth, at least, before it has any evidence.
const BOXED_WORTH: f32 = 0.3;

#[derive(Clone)]
pub(crate) struct TrainingBatch {
    /// The scans' whitened cells, and `[B, slots, 1]`: whether each slot has one.
    scans: [Tensor<3>; 2],
    glances: EncodedGlances,
    /// The pixels of all glimpses, and `[B, cells, C]`: their cells, for each image.
    glimpses: (Tensor<4>, Tensor<3>),
    /// Of the scans, of the views' cells, and of the vote.
    dropouts: [Dropout; 3],
    gaze_targets: Tensor<2>,
    /// `[B, 1]`.
    labels: Tensor<2>,
}

impl TrainingBatch {
    /// With the size of glance that has this index.
    pub(super) fn collect(
        eye: &Eye,
        scans: &Scans,
        network: &EvidenceNet,
        mut examples: Vec<Example>,
        glance: usize,
        rng: &mut KeyedRng,
    ) -> Self {
        let (config, device, count) = (&eye.encoder.config, &eye.encoder.device, examples.len());
        let (frozen, kernels, host) = (network.valid(), Kernels::current(), &host_of(device));
        let scans: Vec<_> =
            examples.par_iter().map(|example| kernels.scope(|| scans.get(eye, &frozen, example))).collect();
        let slots = scans[0].gazes.len();
        let channels = scans[0].cells.len() / slots;
        let cells = Vec::from_iter(scans.iter().map(|scan| &scan.cells[..])).concat();
        let cells = upload(cells, [count, slots, channels], device);
        let is_filled = scans.iter().flat_map(|scan| &scan.gazes).map(|gaze| f32::from(gaze.is_some()));

        let (views, pixels): (Vec<_>, Vec<_>) =
            examples.par_iter_mut().map(|example| draw_glance(eye, example, glance)).unzip();
        let glances = eye.glances(network, glance, &pixels);
        let (evidence, gaze_logits) = to_host((
            frozen.evidence(cells.clone(), None, Dropout::off()),
            frozen.gaze_logits(&glances).without_autodiff(),
        ));
        let (evidence, gaze_logits) = (values(evidence), values(gaze_logits));

        let teach = |(image, example): (usize, &mut Example)| {
            let [evidence, logits] =
                [&evidence, &gaze_logits].map(|all| &all[image * all.len() / count..][..all.len() / count]);
            let lesson = Lesson { eye, scan: &scans[image], evidence, glance: views[image] };
            let own = GazeMap::from_logits(views[image], eye.scales.sides.len(), logits);
            (
                lesson.gaze_targets(example.label),
                lesson.glimpses(example, own, eye.scales.first_beyond(glance)),
            )
        };
        let (targets, glimpses): (Vec<_>, Vec<_>) = examples.par_iter_mut().enumerate().map(teach).unzip();
        let pixels = eye.encoder.upload(&Vec::from_iter(glimpses.into_iter().flatten()));
        let glimpses = eye.cells(pixels.clone(), network.encoder_deltas());
        let shapes = [[count, channels], [count, channels], glances.descriptors().dims()];
        Self {
            scans: [cells, upload(is_filled.collect(), [count, slots, 1], host)],
            dropouts: shapes.map(|shape| Dropout::draw(config.dropout, shape, rng, host)),
            glances,
            glimpses: (pixels, glimpses.reshape([count as i32, -1, channels as i32])),
            gaze_targets: upload_rows(targets.concat(), count, host),
            labels: upload_rows(examples.iter().map(|example| example.label as f32).collect(), count, host),
        }
    }

    /// Each part must name the label alone. In a sum, the vote would learn the images by heart and leave no work.
    pub(super) fn loss(self, network: &EvidenceNet, config: &PhotoConfig) -> Tensor<1> {
        let Self { scans: [scanned, is_filled], glances, glimpses, dropouts, gaze_targets, labels } = self;
        let [scan_dropout, view_dropout, vote_dropout] = dropouts;
        let of_cells = |evidence: Tensor<3>| {
            let totals: Tensor<2> = evidence.sum_dim(1).squeeze_dim(1);
            // The penalty leaves a class without evidence if the absence of the others' is enough to tell it.
            let tracer = RowTracer::default();
            let amount = tracer.mean((tracer.vector(totals.clone()) + 1.0).ln().sum());
            cross_entropy(network.pooled(totals), labels.clone().int()) + amount * config.sparsity
        };
        let seen = [(glances.cells(), None), (glimpses.1, Some(glimpses.0))]
            .map(|(cells, pixels)| network.evidence(network.whiten(cells), pixels, view_dropout.clone()));
        let tracer = RowTracer::default();
        let gazes =
            binary_cross_entropy(tracer.vector(network.gaze_logits(&glances)), tracer.vector(gaze_targets));
        of_cells(network.evidence(scanned, None, scan_dropout) * is_filled) * config.scan_weight
            + of_cells(Tensor::cat(seen.into(), 1))
            + cross_entropy(network.vote(&glances, vote_dropout), labels.clone().int())
            + tracer.mean(gazes.sum()) * GAZE_WEIGHT
    }
}

impl Tensors for TrainingBatch {
    fn replace_each(&mut self, change: &mut Change) {
        ((&mut self.scans, &mut self.glances), (&mut self.glimpses, &mut self.dropouts)).replace_each(change);
        [&mut self.gaze_targets, &mut self.labels].replace_each(change);
    }
}

/// A glance that is cropped, mirrored and exposed at random, and its pixels.
pub(super) fn draw_glance(
    eye: &Eye,
    Example { frame, rng, .. }: &mut Example,
    glance: usize,
) -> (View, Frame) {
    let config = &eye.encoder.config;
    let view = View::squeezed(frame, random_crop(frame, config.crop, rng), eye.scales.glances[glance]);
    let view = view.mirrored(config.mirror.draw(rng));
    (view, view.cut(frame).exposed(draw_gains(config.exposure, rng)))
}

/// What the scan of one image teaches.
struct Lesson<'a> {
    eye: &'a Eye,
    scan: &'a Scan,
    /// `[slots, classes]`.
    evidence: &'a [f32],
    glance: View,
}

impl Lesson<'_> {
    /// Each scanned cell, with the `worth` of its evidence for all classes.
    fn gazes(&self, worth: impl Fn(&[f32]) -> f32) -> impl Iterator<Item = (Gaze, f32)> {
        let rows = self.evidence.chunks(self.evidence.len() / self.scan.gazes.len());
        let least = if self.scan.is_boxed { BOXED_WORTH } else { 0.0 };
        self.scan
            .gazes
            .iter()
            .zip(rows)
            .filter_map(move |(gaze, row)| Some(((*gaze)?, worth(row).max(least))))
    }

    /// How far each place explains the label, as a share of the place that does so best.
    fn gaze_targets(&self, label: usize) -> Vec<f32> {
        let peak = self.gazes(|row| row[label]).map(|(_, worth)| worth).fold(0.0, f32::max);
        let factor = peak / (peak.powi(2) + WEAK_EVIDENCE.powi(2));
        GazeMap::from_gazes(self.glance, self.eye.scales.sides.len(), self.gazes(|row| factor * row[label]))
            .values
    }

    /// The scan's choices ignore the label, which they would otherwise give away.
    fn glimpses(
        &self,
        Example { frame, rng, .. }: &mut Example,
        own: GazeMap,
        first_scale: usize,
    ) -> Vec<Frame> {
        let Self { eye, glance, .. } = self;
        let config = &eye.encoder.config;
        let strongest = |row: &[f32]| row.iter().copied().fold(0.0, f32::max);
        let whole = View::squeezed(frame, frame.bounds(), glance.size);
        let mut maps = [GazeMap::from_gazes(whole, eye.scales.sides.len(), self.gazes(strongest)), own];
        let glimpse = |number: usize| {
            let (Gaze { mut centre, scale }, _) = maps[number % 2].take_best(first_scale);
            if config.gaze == agent::Gaze::Random {
                centre = random_point(frame, rng);
            }
            let region = eye.glimpse(frame, centre, scale, 1.0).region;
            maps.iter_mut().for_each(|map| map.settle(region, scale));
            let centre = centre.map(|at| at + region.values()[2] * rng.random_range(-SHIFT..SHIFT));
            let stretch = (JITTER * rng.sample::<f64, _>(StandardNormal)).exp2();
            let view = eye.glimpse(frame, centre, scale, stretch).mirrored(config.mirror.draw(rng));
            view.cut(frame).exposed(draw_gains(config.exposure, rng))
        };
        (0..config.training_glimpses).map(glimpse).collect()
    }
}
