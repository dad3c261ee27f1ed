//! The agent of a run with one class: it takes one glance, and measures how far its cells lie from good ones.

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::AnomalyNet;
use foveate_models::ops::{cat, mean, to_host, values};
use rayon::prelude::*;

use super::agent::{Looking, PhotoAgent};
use super::config::PhotoConfig;
use super::encoder::PhotoEncoder;
use super::episode::Episode;
use super::heat_map::HeatMap;
use super::images::{Example, Images};
use super::plan::Plan;
use crate::view::View;

/// The mean side of the glance, unless the config sets it. Without anomalies, no validation could choose one.
const GLANCE: usize = 256;
/// The coarse cells among which the prototypes are chosen.
const SAMPLED_CELLS: usize = 25_000;
/// An image's distance is the mean of so many of its furthest fine cells.
const DECIDING_CELLS: usize = 4;

pub(super) struct AnomalyAgent {
    encoder: PhotoEncoder,
    /// The glance's width and height.
    size: [usize; 2],
}

impl PhotoAgent for AnomalyAgent {
    type Network = AnomalyNet;
    type Batch = [Tensor<2>; 2];

    fn encoder(&self) -> &PhotoEncoder {
        &self.encoder
    }

    fn network(&self, _: &mut KeyedRng, device: &Device) -> AnomalyNet {
        AnomalyNet::new(&*self.encoder.pretrained.encoder, device)
    }

    fn initialise(&self, network: &mut AnomalyNet, images: &Images) -> Result<()> {
        let rng = &mut keyed_rng(images.seed, Purpose::Weights, 1);
        let batches = images.first_examples(SAMPLED_CELLS.div_ceil(self.cell_counts()[1]));
        let cells =
            |examples: Result<_>| anyhow::Ok(<(_, _)>::from(self.collect(network, examples?, 0, rng)));
        let (fine, coarse) = batches.map(cells).collect::<Result<_>>()?;
        network.fit([cat(fine, 0), cat(coarse, 0)], rng);
        Ok(())
    }

    /// Nothing is augmented, since a mirrored or a darker part may well be a faulty one.
    fn collect(&self, _: &AnomalyNet, examples: Vec<Example>, _: u64, _: &mut KeyedRng) -> [Tensor<2>; 2] {
        self.cells(&Vec::from_iter(examples.into_iter().map(|example| example.frame)))
    }

    fn loss(network: &AnomalyNet, cells: [Tensor<2>; 2], _: &PhotoConfig) -> Tensor<1> {
        let [fine, coarse] = network.distances(cells).map(|distances| mean(distances.square()));
        fine + coarse
    }

    fn play(&self, network: &AnomalyNet, frames: &[Frame], _: Looking) -> Vec<Episode> {
        let episode = |(frame, (fine, coarse)): (&Frame, (&[f32], &[f32]))| {
            let distances = self.joined(fine, coarse);
            let mut sorted = distances.clone();
            sorted.sort_by(|a, b| b.total_cmp(a));
            let deciding = &sorted[..DECIDING_CELLS.min(sorted.len())];
            let cells = self.view(frame).cells(AnomalyNet::STRIDES[0]).zip(distances).filter_map(
                |(cell, distance)| Some((cell?, (distance - sorted[sorted.len() / 2]).max(0.0).powi(2))),
            );
            Episode {
                steps: vec![vec![1.0]],
                glimpses: Vec::new(),
                multiply_adds: self.most_multiply_adds(network, None),
                heat_maps: Some([(0, HeatMap::new(cells.collect(), 0.0))].into()),
                distance: Some(deciding.iter().sum::<f32>() / deciding.len() as f32),
            }
        };
        let [fine, coarse] = to_host(network.distances(self.cells(frames))).map(values);
        let [fine_count, coarse_count] = self.cell_counts();
        frames.iter().zip(fine.chunks(fine_count).zip(coarse.chunks(coarse_count))).map(episode).collect()
    }

    fn most_multiply_adds(&self, network: &AnomalyNet, _: Option<&Plan>) -> usize {
        let [width, height] = self.size;
        self.encoder.pretrained.encoder.multiply_adds(height, width)
            + network.multiply_adds(self.cell_counts())
    }
}

impl AnomalyAgent {
    pub(super) fn new(encoder: PhotoEncoder, data: &DataRecord) -> Result<Self> {
        let median = data.photo_size.context("the run has no size of its images")?;
        Ok(Self { size: View::size_for(median, encoder.config.glance.unwrap_or(GLANCE)), encoder })
    }

    fn view(&self, frame: &Frame) -> View {
        View::squeezed(frame, frame.bounds(), self.size)
    }

    fn cell_counts(&self) -> [usize; 2] {
        AnomalyNet::STRIDES.map(|stride| self.size.iter().map(|side| side.div_ceil(stride)).product())
    }

    /// For each fine cell, the geometric mean of its distance and that of the coarse cell around it.
    fn joined(&self, fine: &[f32], coarse: &[f32]) -> Vec<f32> {
        let [columns, coarse_columns] = AnomalyNet::STRIDES.map(|stride| self.size[0].div_ceil(stride));
        let around = |cell: usize| coarse[cell / columns / 2 * coarse_columns + cell % columns / 2];
        fine.iter().enumerate().map(|(cell, distance)| (distance * around(cell)).sqrt()).collect()
    }

    fn cells(&self, frames: &[Frame]) -> [Tensor<2>; 2] {
        let views: Vec<_> = frames.par_iter().map(|frame| self.view(frame).cut(frame)).collect();
        AnomalyNet::cells(self.encoder.features(self.encoder.upload(&views), &[]))
    }
}
