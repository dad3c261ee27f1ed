//! The loss on a batch of clips, and their size.

use burn::prelude::*;
use foveate_env::clips::LabelledCrop;
use foveate_env::data::video::Frame;
use foveate_env::rng::KeyedRng;
use foveate_models::networks::{Embedding, PyramidConfig, VideoNet};
use foveate_models::ops::mean;
use rand::RngExt;

use super::config::CLIP_LENGTH;
use crate::tracker::{VideoAgent, edges};

/// Between these shares of an object in view, it goes from absent to present.
const VISIBLE: [f32; 2] = [0.15, 0.45];
/// A frame that shows a smaller share of its object is not remembered.
const REMEMBERED: f32 = 0.6;

/// Each frame is searched with filters that are fitted to those before it, as in a video.
/// `penalty` may add a term for the regions of each.
pub(super) fn loss(
    agent: &VideoAgent,
    network: &VideoNet,
    clips: &[Vec<LabelledCrop>],
    jitter: f32,
    penalty: impl Fn(&[&Frame], &Embedding) -> Option<Tensor<1>>,
    rng: &mut KeyedRng,
) -> Tensor<1> {
    let mut penalties = Vec::new();
    let mut at = |time: usize| {
        let crops = Vec::from_iter(clips.iter().map(|clip| &clip[time]));
        let regions = Vec::from_iter(crops.iter().map(|crop| &crop.frame));
        let embedding = agent.embed(network, &regions);
        penalties.extend(penalty(&regions, &embedding));
        (embedding, Vec::from_iter(crops.iter().map(|crop| edges(crop.bbox))), crops)
    };
    let (first, first_boxes, _) = at(0);
    let template = network.template(&first, &first_boxes);
    let mut memory = vec![(first.sample(&first_boxes), vec![true; clips.len()])];
    let mut losses = Vec::new();
    for time in 1..CLIP_LENGTH {
        let mut weight = |&is_kept: &bool| f32::from(is_kept) * rng.random_range(0.2..1.2);
        let samples = Vec::from_iter(
            memory.iter().map(|(sample, kept)| (sample, kept.iter().map(&mut weight).collect())),
        );
        let filters = network.fit_filters(&samples);

        let (embedding, boxes, crops) = at(time);
        let [hidden, shown] = VISIBLE;
        let presence = Vec::from_iter(
            crops.iter().map(|crop| ((crop.visibility - hidden) / (shown - hidden)).clamp(0.0, 1.0)),
        );
        let aspects = Vec::from_iter(crops.iter().map(|crop| crop.last_aspect));
        losses.push(network.predict(&embedding, &template, filters, &aspects).loss(&boxes, &presence));

        if time + 1 < CLIP_LENGTH {
            let remembered = Vec::from_iter(boxes.iter().map(|&edges| jittered(edges, jitter, rng)));
            memory.push((
                embedding.sample(&remembered),
                crops.iter().map(|crop| crop.visibility > REMEMBERED).collect(),
            ));
        }
    }
    penalties.into_iter().fold(mean(Tensor::cat(losses, 0)), |sum, term| sum + term / CLIP_LENGTH as f32)
}

/// Progressive resizing, as in EfficientNetV2 (Tan and Le 2021). Small regions teach almost as much, at far less cost.
pub(super) fn progressive_side(first: usize, last: usize, progress: f64) -> usize {
    let cell = PyramidConfig::MAX_STRIDE;
    let steps = ((last - first) / cell) as f64;
    last - cell * (steps - (steps + 1.0) * progress.powi(3)).ceil().max(0.0) as usize
}

/// A tracker remembers its own boxes, which are never quite true.
fn jittered(edges: [f32; 4], std: f32, rng: &mut KeyedRng) -> [f32; 4] {
    let size = [edges[2] - edges[0], edges[3] - edges[1]];
    // The difference of two uniform numbers has a variance of 1/6.
    let mut noise = || (rng.random::<f32>() - rng.random::<f32>()) * 6.0_f32.sqrt();
    [0, 1, 2, 3].map(|edge| edges[edge] + std * size[edge % 2] * noise())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions_stay_small_for_most_of_the_training_and_end_at_full_size() {
        // The five sides change at the cube roots of 0.2, 0.4, 0.6 and 0.8.
        let sides =
            [0.0, 0.58, 0.59, 0.8, 0.9, 0.93, 1.0].map(|progress| progressive_side(128, 192, progress));
        assert_eq!(sides, [128, 128, 144, 160, 176, 192, 192]);
        assert_eq!([progressive_side(100, 192, 0.0), progressive_side(64, 64, 0.0)], [112, 64]);
    }
}
