//! A tracker of generated scenes as a detector: tracks start from a grid of anchors, and vote with where they end.

use anyhow::Result;
use foveate_env::clips::{Background, SceneConfig};
use foveate_env::data::argmax;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{FrameShape, RotatedBox};

use super::detection::Detection;
use crate::error::bad_input;
use crate::inference::tracker::{Model, SceneModel, Tracker};
use crate::tasks::images::upload_images;
use crate::tasks::scenes::StepOutput;

const STEPS: usize = 8;
const MAX_ANCHORS_PER_AXIS: f32 = 16.0;
/// A box whose pixels differ by less than this holds nothing.
const MIN_CONTRAST: f32 = 0.02;
/// A black ground is darker than this, but for a share of its pixels.
const BLACK_LEVEL: f32 = 0.08;
const MAX_BRIGHT_SHARE: f32 = 0.3;

/// An object in the pixels of an image of the tracker's own size.
pub(crate) struct Candidate {
    pub(crate) bbox: RotatedBox,
    pub(crate) class: Option<usize>,
    score: f32,
}

impl Tracker {
    /// The likeliest objects in a picture: at most `env.objects`, and none in one that is blank or unlike the run's scenes.
    ///
    /// A score is the fraction of all tracks that ended on the object, each weighted by the probability of its class.
    pub(super) fn detect_in_scene(&self, frame: &Frame) -> Result<Vec<Detection>> {
        let scene = &self.scene_model()?.config.scene;
        let crop = frame.fitted(scene.shape);
        let names = scene.object.classes();
        let detection = |Candidate { bbox, class, score }| {
            let label = class.map(|class: usize| names[class].clone());
            Some(Detection { bbox: crop.box_in_frame(bbox).bounds()?, score, label })
        };
        let is_plausible = |found: &Candidate| has_its_ground(&crop.pixels, scene, found.bbox);
        Ok(self.candidates(&crop.pixels)?.into_iter().filter(is_plausible).filter_map(detection).collect())
    }

    pub(super) fn scene_model(&self) -> Result<&SceneModel> {
        match &self.model {
            Model::Scene(model) if !model.config.has_correlation_filter() => Ok(model),
            _ => Err(bad_input!(
                "this tracker follows whatever a first box shows, so it has nothing to look for: \
                 show `pretrained` an `--example FILE:X,Y,W,H`, or use a run of `detect` or `track-digit`"
            )),
        }
    }

    /// The best first.
    pub(crate) fn candidates(&self, pixels: &[f32]) -> Result<Vec<Candidate>> {
        let SceneModel { config, network } = self.scene_model()?;
        let scene = &config.scene;
        let usual_box = RotatedBox::square([0.0; 2], scene.size);
        let side = config.scored_box(usual_box).size[0];
        let mut gazes = anchors(scene.shape, usual_box, side);
        let image = upload_images(pixels.to_vec(), scene.shape, &self.setup.device);
        let mut step = network.step_fn(gazes.len(), &self.setup.device);
        let mut ends = Vec::new();
        for _ in 0..STEPS {
            ends = self.kernels.scope(|| step(image.clone(), &gazes));
            gazes = ends.iter().map(|end| end.next_gaze).collect();
        }
        ends.iter_mut().for_each(|end| end.bbox = config.scored_box(end.bbox));
        ends.retain(|end| contrast(pixels, scene.shape, end.bbox) >= MIN_CONTRAST);

        // Non-maximum suppression.
        let mut candidates = Vec::new();
        while candidates.len() < scene.objects
            && let Some(best) = strongest_cluster(&ends, side / 4.0, gazes.len())
        {
            ends.retain(|end| end.bbox.distance(best.bbox) > side / 2.0);
            candidates.push(best);
        }
        Ok(candidates)
    }
}

/// Copies of `bbox` on a grid over the image, about `spacing` apart.
fn anchors(shape: FrameShape, bbox: RotatedBox, spacing: f32) -> Vec<RotatedBox> {
    let along = |length: usize| {
        let count = (length as f32 / spacing).ceil().min(MAX_ANCHORS_PER_AXIS);
        (0..count as usize).map(move |index| (index as f32 + 0.5) * length as f32 / count)
    };
    along(shape.height)
        .flat_map(|y| along(shape.width).map(move |x| RotatedBox { centre: [x, y], ..bbox }))
        .collect()
}

/// Box voting: the weighted mean of the strongest cluster of ends that lie within `radius` of one of them.
fn strongest_cluster(ends: &[StepOutput], radius: f32, tracks: usize) -> Option<Candidate> {
    let weight = |end: &StepOutput| end.class_probs.iter().copied().reduce(f32::max).unwrap_or(1.0);
    let cluster = |seed: &StepOutput| {
        let members: Vec<&StepOutput> =
            ends.iter().filter(|end| end.bbox.distance(seed.bbox) <= radius).collect();
        let votes: f32 = members.iter().map(|end| weight(end)).sum();
        let mean = |value: &dyn Fn(&StepOutput) -> f32| {
            members.iter().map(|end| weight(end) * value(end)).sum::<f32>() / votes
        };
        let class_probs: Vec<f32> =
            (0..seed.class_probs.len()).map(|class| mean(&|end| end.class_probs[class])).collect();
        Candidate {
            bbox: std::array::from_fn::<f32, 5, _>(|k| mean(&|end| <[f32; 5]>::from(end.bbox)[k])).into(),
            class: (!class_probs.is_empty()).then(|| argmax(&class_probs)),
            score: votes / tracks as f32,
        }
    };
    ends.iter().map(cluster).max_by(|a, b| a.score.total_cmp(&b.score))
}

/// A tracker that learnt on black takes any bright spot for its object. So the object must be the little that is bright, near and far.
fn has_its_ground(pixels: &[f32], scene: &SceneConfig, bbox: RotatedBox) -> bool {
    let is_bright = |value: f32| value > BLACK_LEVEL + 2.0 * scene.noise;
    let is_mostly_black = |reach: f32| {
        let values = Vec::from_iter(around(pixels, scene.shape, bbox, reach));
        values.iter().filter(|&&&value| is_bright(value)).count() as f32
            <= MAX_BRIGHT_SHARE * values.len() as f32
    };
    scene.background != Background::Black
        || scene.occluders > 0
        || (is_mostly_black(1.5) && is_mostly_black(f32::MAX))
}

/// The values of the first channel within so many of a box's sides from its centre.
fn around(pixels: &[f32], shape: FrameShape, bbox: RotatedBox, reach: f32) -> impl Iterator<Item = &f32> {
    let span = move |axis: usize, end: usize| {
        let edge =
            |side: f32| ((bbox.centre[axis] + side * (reach * bbox.size[axis] + 1.0)) as usize).min(end);
        edge(-1.0)..edge(1.0)
    };
    span(1, shape.height).flat_map(move |y| &pixels[y * shape.width..][span(0, shape.width)])
}

/// The range of the first channel in and just around a box.
fn contrast(pixels: &[f32], shape: FrameShape, bbox: RotatedBox) -> f32 {
    let values = around(pixels, shape, bbox, 0.6);
    let (low, high) =
        values.fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    high - low
}
