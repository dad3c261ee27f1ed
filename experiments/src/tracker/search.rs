//! The network's search for each object in its region.

use std::collections::HashMap;

use foveate_env::data::video::Frame;
use foveate_env::geometry::{Point, RotatedBox};
use foveate_models::networks::{Filters, Peak, Template, VideoNet};
use foveate_models::ops::Kernels;
use foveate_models::ops::backend::is_cpu;
use rayon::prelude::*;

use super::agent::VideoAgent;
use super::appearance::{Features, View};
use super::region::SearchRegion;
use super::sighting::{MAX_SIGHTINGS, Search, Sighting};

/// The most search regions in a batch.
const MAX_BATCH: usize = 32;

/// What the network is told of one object.
pub(super) struct Query<'a> {
    pub(super) region: SearchRegion,
    pub(super) template: &'a Template,
    pub(super) filters: &'a Filters,
    pub(super) expected: RotatedBox,
}

/// Regions of one size form a batch. On a CPU each thread takes a part, since small maps split badly.
pub(super) fn search_all(
    agent: &VideoAgent,
    network: &VideoNet,
    frame: &Frame,
    queries: &[Option<Query>],
) -> Vec<Option<Search>> {
    let threads = if is_cpu(&agent.device) { rayon::current_num_threads() } else { 1 };
    let mut asked =
        Vec::from_iter(queries.iter().zip(0..).filter_map(|(query, index)| Some((query.as_ref()?, index))));
    asked.sort_by_key(|(query, _)| query.region.side());
    let groups = asked.chunk_by(|(a, _), (b, _)| a.region.side() == b.region.side());
    let batches =
        Vec::from_iter(groups.flat_map(|group| group.chunks(group.len().div_ceil(threads).min(MAX_BATCH))));
    let kernels = Kernels::current();
    let search_batch = |batch: &[(&Query, usize)]| {
        let (batch, indices): (Vec<_>, Vec<_>) = batch.iter().copied().unzip();
        indices.into_iter().zip(kernels.scope(|| search(agent, network, frame, &batch)))
    };
    let mut searches: HashMap<_, _> = batches.into_par_iter().flat_map_iter(search_batch).collect();
    (0..queries.len()).map(|index| searches.remove(&index)).collect()
}

fn search(agent: &VideoAgent, network: &VideoNet, frame: &Frame, queries: &[&Query]) -> Vec<Search> {
    let crops = Vec::from_iter(queries.iter().map(|query| query.region.crop(frame)));
    let embedding = agent.embed(network, &Vec::from_iter(&crops));
    let templates = Template::cat(queries.iter().map(|query| query.template));
    let filters = Filters::cat(queries.iter().map(|query| query.filters));
    let aspects = Vec::from_iter(queries.iter().map(|query| query.expected.log_aspect()));
    let (head, features) = embedding.read_back(network.predict(&embedding, &templates, filters, &aspects));
    // Among many twins, the near ones must be on the list.
    let nearness = |index: usize, point: Point| {
        let Query { region, expected, .. } = queries[index];
        let step =
            expected.distance(RotatedBox::square(region.point_in_frame(point), 0.0)) / expected.mean_side();
        -2.0 * (step * step).ln_1p()
    };
    let views = crops
        .into_iter()
        .zip(features)
        .map(|(pixels, features)| View { pixels, features: Features::Seen(features) });
    let search = |(index, (peaks, view)): (usize, (Vec<Peak>, View))| {
        let region = queries[index].region;
        let sighting = |Peak { edges, log_odds }| Sighting {
            bbox: region.box_in_frame(edges),
            log_odds,
            appearance: view.appearance(edges),
        };
        let sightings = peaks.into_iter().map(sighting).collect();
        Search { region, view, embedding: Some((embedding.clone(), index)), sightings }
    };
    head.peaks(MAX_SIGHTINGS, nearness).into_iter().zip(views).enumerate().map(search).collect()
}
