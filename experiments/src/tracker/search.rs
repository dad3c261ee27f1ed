//! Looks for all objects in a frame together, and gives no place to two of them.

use foveate_env::data::video::Frame;
use foveate_models::networks::{Filters, Peak, Template, VideoNet};
use foveate_models::ops::Kernels;
use foveate_models::ops::backend::is_cpu;
use rayon::prelude::*;

use super::agent::VideoAgent;
use super::distractors::Sighting;
use super::track::{Candidate, Observation, Search, VideoTrack};

/// The most search regions in a batch.
const MAX_BATCH: usize = 32;

/// Moves each track on to `frame`.
pub(crate) fn update_tracks(
    agent: &VideoAgent,
    network: &VideoNet,
    frame: &Frame,
    tracks: Vec<&mut VideoTrack>,
) -> Vec<Observation> {
    let shared = Vec::from_iter(tracks.iter().map(|track| &**track));
    let searches = search_all(agent, network, frame, &shared);
    let chosen = assign(agent, &shared, &searches);
    let kernels = Kernels::current();
    let update = |(track, search, candidate): (&mut VideoTrack, Search, _)| {
        kernels.scope(|| track.update(&agent.config.params, network, frame, &search, candidate))
    };
    (tracks, searches, chosen).into_par_iter().map(update).collect()
}

/// Regions of one size form a batch. On a CPU each thread takes a part, since small maps split badly.
fn search_all(agent: &VideoAgent, network: &VideoNet, frame: &Frame, tracks: &[&VideoTrack]) -> Vec<Search> {
    let threads = if is_cpu(&agent.device) { rayon::current_num_threads() } else { 1 };
    let (wide, usual): (Vec<_>, Vec<_>) =
        (0..tracks.len()).partition(|&index| tracks[index].status.is_searching());
    let batches =
        [&wide, &usual].map(|group| group.par_chunks(group.len().div_ceil(threads).clamp(1, MAX_BATCH)));
    let kernels = Kernels::current();
    let search_batch = |indices: &[usize]| {
        let batch = Vec::from_iter(indices.iter().map(|&index| tracks[index]));
        Vec::from_iter(indices.iter().copied().zip(kernels.scope(|| search(agent, network, frame, &batch))))
    };
    let mut searches: Vec<_> = batches.into_par_iter().flatten().flat_map_iter(search_batch).collect();
    searches.sort_by_key(|&(index, _)| index);
    searches.into_iter().map(|(_, search)| search).collect()
}

fn search(agent: &VideoAgent, network: &VideoNet, frame: &Frame, tracks: &[&VideoTrack]) -> Vec<Search> {
    let config = &agent.config;
    let regions = Vec::from_iter(tracks.iter().map(|track| track.region(config, frame)));
    let crops = Vec::from_iter(regions.iter().map(|region| region.crop(frame)));
    let embedding = agent.embed(network, &Vec::from_iter(&crops));
    let templates = Template::cat(tracks.iter().map(|track| &track.template));
    let filters = Filters::cat(tracks.iter().map(|track| &track.filters));
    let aspects = Vec::from_iter(tracks.iter().map(|track| track.bbox.log_aspect()));
    let head = network.predict(&embedding, &templates, filters, &aspects);
    let log_prior =
        |index: usize, point| tracks[index].log_prior(&config.params, regions[index].point_in_frame(point));
    let search = |(index, peaks): (usize, Vec<Peak>)| {
        let region = regions[index];
        let sighting =
            |peak: Peak| Sighting { bbox: region.box_in_frame(peak.edges), log_odds: peak.log_odds };
        Search {
            region,
            embedding: embedding.clone(),
            index,
            sightings: peaks.into_iter().map(sighting).collect(),
        }
    };
    head.peaks(config.params.peaks, log_prior).into_iter().enumerate().map(search).collect()
}

/// Greedily, the surest claim first. A track whose places are all taken gets none.
fn assign(agent: &VideoAgent, tracks: &[&VideoTrack], searches: &[Search]) -> Vec<Option<Candidate>> {
    let params = &agent.config.params;
    let mut claims = Vec::new();
    for (index, (track, search)) in tracks.iter().zip(searches).enumerate() {
        claims.extend(search.sightings.iter().map(|&sighting| (index, track.rate(params, sighting))));
    }
    // A lost object never takes the place of one that is held.
    claims.sort_by(|a, b| {
        tracks[a.0]
            .status
            .is_lost()
            .cmp(&tracks[b.0].status.is_lost())
            .then(b.1.log_posterior.total_cmp(&a.1.log_posterior))
    });

    let mut chosen = vec![None; tracks.len()];
    let mut taken: Vec<(usize, Candidate)> = Vec::new();
    for (index, candidate) in claims {
        // One object may be given twice.
        let is_twin =
            |other: usize| tracks[other].first_box.iou(tracks[index].first_box) > params.same_object_iou;
        let collides = |&(other, place): &(usize, Candidate)| {
            place.bbox.iou(candidate.bbox) > params.same_object_iou && !is_twin(other)
        };
        if chosen[index].is_none() && !taken.iter().any(collides) {
            chosen[index] = Some(candidate);
            if candidate.score >= params.confidence {
                taken.push((index, candidate));
            }
        }
    }
    chosen
}
