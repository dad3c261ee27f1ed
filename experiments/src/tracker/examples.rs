//! Finds things like some examples in a still picture, as a track would look for its lost object.
//!
//! Search regions tile the picture at a few scales. Each place that stands out then gets a region of its own.

use std::sync::Arc;

use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, RotatedBox};
use foveate_models::networks::{Filters, Template, VideoNet};

use super::agent::VideoAgent;
use super::appearance::{Appearance, MEASURES};
use super::first_look::FirstLook;
use super::region::SearchRegion;
use super::search::{Query, search_all};
use super::sighting::Sighting;

/// The sizes that are looked for, as multiples of an example's.
const SCALES: [f32; 4] = [0.55, 1.0, 1.8, 3.3];
/// Nothing is looked for that spans less of the picture's mean side, since the tiles would be too many.
const MIN_SHARE: f32 = 1.0 / 48.0;
/// The most places that get a region of their own, for each example.
const MAX_PLACES: usize = 64;
/// The most regions whose features are in memory at once.
const CHUNK: usize = 64;
/// Boxes with a higher IoU are one thing.
const SAME_THING: f64 = 0.3;
/// A logistic regression, fitted on the training parts of the tracker's videos, of signs and of people.
const BIAS: f32 = -1.7;
const LOG_ODDS_WEIGHT: f32 = 0.6;
/// Colours and grey levels add nothing to the network's own features.
const DISTANCE_WEIGHTS: [f32; MEASURES] = [0.0, 0.0, -2.1, -1.2];
/// For the distances of the logarithms of the aspect and of the size from the example's.
const ASPECT_WEIGHT: f32 = -1.6;
const SIZE_WEIGHT: f32 = -2.2;

pub(crate) struct Examples {
    agent: Arc<VideoAgent>,
    network: Arc<VideoNet>,
    examples: Vec<Example>,
}

struct Example {
    bbox: RotatedBox,
    template: Template,
    filters: Filters,
    appearance: Appearance,
}

impl Examples {
    /// The least score of a find, unless the user sets one.
    pub(crate) const THRESHOLD: f32 = 0.5;

    pub(crate) fn new(agent: Arc<VideoAgent>, network: Arc<VideoNet>, boxes: &[(Frame, BBox)]) -> Self {
        let example = |(frame, bbox): &(Frame, BBox)| {
            let bbox = RotatedBox::from(*bbox);
            let FirstLook { template, sample, appearance, .. } = FirstLook::at(&agent, &network, frame, bbox);
            Example { bbox, template, filters: network.fit_filters(&[(&sample, vec![1.0])]), appearance }
        };
        let examples = boxes.iter().map(example).collect();
        Self { agent, network, examples }
    }

    /// Boxes with their scores, the best first.
    pub(crate) fn find(&self, frame: &Frame) -> Vec<(BBox, f32)> {
        let like = |example: &Example| {
            let scored =
                |seen: &Sighting| Some((seen.bbox.bounds()?.within(frame.bounds())?, example.score(seen)));
            let glimpsed = self.search(frame, example, &self.tiles(frame, example.bbox));
            let places = distinct(glimpsed.iter().flatten().filter_map(scored).collect());
            let places =
                Vec::from_iter(places.into_iter().take(MAX_PLACES).map(|(bbox, _)| RotatedBox::from(bbox)));
            let nearest = |(place, seen): (&RotatedBox, Vec<Sighting>)| {
                let seen =
                    seen.iter().min_by(|a, b| a.bbox.distance(*place).total_cmp(&b.bbox.distance(*place)))?;
                scored(seen)
            };
            Vec::from_iter(places.iter().zip(self.search(frame, example, &places)).filter_map(nearest))
        };
        distinct(self.examples.iter().flat_map(like).collect())
    }

    /// Copies of `bbox` at each scale, whose regions cover the frame and overlap by a box.
    fn tiles(&self, frame: &Frame, bbox: RotatedBox) -> Vec<RotatedBox> {
        let [width, height] = frame.size().map(|side| side as f32);
        let picture = (width * height).sqrt();
        let mut sides =
            Vec::from(SCALES.map(|scale| (scale * bbox.mean_side()).max(MIN_SHARE * picture).min(picture)));
        sides.dedup();
        let boxes_per_region = self.agent.config.patch as f32 / self.agent.config.network.span;
        let at_scale = |side: f32| {
            let along = move |length: f32| {
                let count = (length / ((boxes_per_region - 1.0) * side)).ceil();
                (0..count as usize).map(move |index| (index as f32 + 0.5) * length / count)
            };
            let size = bbox.size.map(|length| length * side / bbox.mean_side());
            along(height)
                .flat_map(move |y| along(width).map(move |x| RotatedBox { centre: [x, y], size, angle: 0.0 }))
        };
        sides.into_iter().flat_map(at_scale).collect()
    }

    /// What the region around each of some places shows.
    fn search(&self, frame: &Frame, example: &Example, places: &[RotatedBox]) -> Vec<Vec<Sighting>> {
        let (Example { template, filters, .. }, config) = (example, &self.agent.config);
        let query = |&expected: &RotatedBox| {
            let region = SearchRegion::around(expected, config.network.span, config.patch);
            Some(Query { region, template, filters, expected })
        };
        let search = |places: &[RotatedBox]| {
            search_all(&self.agent, &self.network, frame, &Vec::from_iter(places.iter().map(query)))
        };
        places.chunks(CHUNK).flat_map(search).flatten().map(|search| search.sightings).collect()
    }
}

impl Example {
    fn score(&self, seen: &Sighting) -> f32 {
        let distances = self.appearance.distances(&seen.appearance);
        let likeness: f32 =
            distances.iter().zip(DISTANCE_WEIGHTS).map(|(distance, weight)| distance * weight).sum();
        let shape = ASPECT_WEIGHT * (seen.bbox.log_aspect() - self.bbox.log_aspect()).abs()
            + SIZE_WEIGHT * (seen.bbox.mean_side() / self.bbox.mean_side()).ln().abs();
        1.0 / (1.0 + (-(BIAS + LOG_ODDS_WEIGHT * seen.log_odds + likeness + shape)).exp())
    }
}

/// Non-maximum suppression. The best comes first.
fn distinct(mut finds: Vec<(BBox, f32)>) -> Vec<(BBox, f32)> {
    finds.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<(BBox, f32)> = Vec::new();
    for (bbox, score) in finds {
        if kept.iter().all(|(better, _)| better.iou(bbox) <= SAME_THING) {
            kept.push((bbox, score));
        }
    }
    kept
}
