//! The agent of a run with one class: it takes one glance, and measures how far its cells lie from good ones.

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::AnomalyNet;
use foveate_models::ops::{cat, mean, values};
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
const GLANCE: usize = 224;
/// The cells among which the prototypes are chosen.
const SAMPLED_CELLS: usize = 25_000;

pub(super) struct AnomalyAgent {
    encoder: PhotoEncoder,
    /// The glance's width and height.
    size: [usize; 2],
}

impl PhotoAgent for AnomalyAgent {
    type Network = AnomalyNet;
    type Batch = Tensor<2>;

    fn encoder(&self) -> &PhotoEncoder {
        &self.encoder
    }

    fn network(&self, _: &mut KeyedRng, device: &Device) -> AnomalyNet {
        AnomalyNet::new(&*self.encoder.pretrained.encoder, device)
    }

    fn initialise(&self, network: &mut AnomalyNet, images: &Images) -> Result<()> {
        let rng = &mut keyed_rng(images.seed, Purpose::Weights, 1);
        let batches = images.first_examples(SAMPLED_CELLS.div_ceil(self.cell_count()));
        let cells =
            batches.map(|examples| Ok(self.collect(network, examples?, 0, rng))).collect::<Result<_>>()?;
        network.fit(cat(cells, 0), rng);
        Ok(())
    }

    /// Nothing is augmented, since a mirrored or a darker part may well be a faulty one.
    fn collect(&self, _: &AnomalyNet, examples: Vec<Example>, _: u64, _: &mut KeyedRng) -> Tensor<2> {
        self.cells(&Vec::from_iter(examples.into_iter().map(|example| example.frame)))
    }

    fn loss(network: &AnomalyNet, cells: Tensor<2>, _: &PhotoConfig) -> Tensor<1> {
        mean(network.distances(cells).square())
    }

    fn play(&self, network: &AnomalyNet, frames: &[Frame], _: Looking) -> Vec<Episode> {
        let episode = |(frame, distances): (&Frame, &[f32])| {
            let mut sorted = distances.to_vec();
            sorted.sort_by(f32::total_cmp);
            let cells =
                self.view(frame).cells(AnomalyNet::STRIDE).zip(distances).filter_map(|(cell, distance)| {
                    Some((cell?, (distance - sorted[sorted.len() / 2]).max(0.0).powi(2)))
                });
            Episode {
                steps: vec![vec![1.0]],
                glimpses: Vec::new(),
                multiply_adds: self.most_multiply_adds(network, None),
                heat_maps: Some([(0, HeatMap::new(cells.collect(), 0.0))].into()),
                distance: sorted.pop(),
            }
        };
        let distances = values(network.distances(self.cells(frames)));
        frames.iter().zip(distances.chunks(self.cell_count())).map(episode).collect()
    }

    fn most_multiply_adds(&self, network: &AnomalyNet, _: Option<&Plan>) -> usize {
        let [width, height] = self.size;
        self.encoder.pretrained.encoder.multiply_adds(height, width)
            + network.multiply_adds(self.cell_count())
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

    fn cell_count(&self) -> usize {
        self.size.iter().map(|side| side.div_ceil(AnomalyNet::STRIDE)).product()
    }

    fn cells(&self, frames: &[Frame]) -> Tensor<2> {
        let views: Vec<_> = frames.par_iter().map(|frame| self.view(frame).cut(frame)).collect();
        AnomalyNet::cells(self.encoder.features(self.encoder.upload(&views), &[]))
    }
}
