//! Finds objects in a still picture: tracks start all over it, and vote with where they end.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::argmax;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{FrameShape, RotatedBox};
use serde::Serialize;

use super::{Tracker, counted_from_one};
use crate::error::require;
use crate::tasks::tracking::StepOutput;
use crate::tasks::tracking::loader::upload;

const STEPS: usize = 8;
const MAX_STARTS_ALONG: f32 = 16.0;
/// A box whose pixels differ by less than this holds nothing.
const LEAST_CONTRAST: f32 = 0.02;

/// An object in a picture.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Detection {
    /// The picture.
    pub file: PathBuf,
    /// Its x, y, w and h, with pixels counted from 1.
    #[serde(rename = "box")]
    pub rect: [f64; 4],
    /// The share of all tracks that ended on it, each weighted by the probability of its class.
    pub score: f32,
    /// Its class, if the tracker names objects.
    pub label: Option<String>,
}

/// An object in a scene's own pixels.
pub(crate) struct Candidate {
    pub(crate) pose: RotatedBox,
    pub(crate) class: Option<usize>,
    score: f32,
}

impl Tracker {
    /// The likeliest objects in a PNG or JPEG file: at most `env.objects`, and none in a blank picture.
    pub fn detect(&self, file: &Path) -> Result<Vec<Detection>> {
        require!(
            self.settings.model.matching == 0,
            "this tracker follows whatever a first box shows, so it has nothing to look for: use a run such as that of `track-digit`"
        );
        let (window, names) =
            (Frame::open(file)?.fitted(self.settings.scene()), self.settings.env.object.classes());
        let detection = |Candidate { pose, class, score }| Detection {
            file: file.to_owned(),
            rect: counted_from_one(window.leave(pose)),
            score,
            label: class.map(|class: usize| names[class].clone()),
        };
        Ok(self.find(&window.pixels).into_iter().map(detection).collect())
    }

    pub(crate) fn find(&self, pixels: &[f32]) -> Vec<Candidate> {
        let (settings, shape) = (&self.settings, self.settings.scene());
        let usual = RotatedBox::square([0.0; 2], settings.env.size as f32);
        let side = settings.scored_box(usual).size[0];
        let along = |length: usize| {
            let count = (length as f32 / side).ceil().min(MAX_STARTS_ALONG);
            (0..count as usize).map(move |index| (index as f32 + 0.5) * length as f32 / count)
        };
        let starts = along(shape.height)
            .flat_map(|y| along(shape.width).map(move |x| RotatedBox { centre: [x, y], ..usual }));
        let mut gazes: Vec<RotatedBox> = starts.collect();
        let (image, mut step_fn) =
            (upload(pixels.to_vec(), shape, &self.setup.device), self.step_fn(gazes.len()));
        let mut ends = Vec::new();
        for _ in 0..STEPS {
            ends = step_fn(image.clone(), &gazes);
            gazes = ends.iter().map(|end| end.next).collect();
        }
        ends.iter_mut().for_each(|end| end.here = settings.scored_box(end.here));
        ends.retain(|end| contrast(pixels, shape, end.here) >= LEAST_CONTRAST);
        let mut found = Vec::new();
        while found.len() < settings.env.objects
            && let Some(best) = elect(&ends, side / 4.0, gazes.len())
        {
            ends.retain(|end| end.here.distance(best.pose) > side / 2.0);
            found.push(best);
        }
        found
    }
}

/// The mean of the strongest group of ends that lie within `radius` of one of them.
fn elect(ends: &[StepOutput], radius: f32, voters: usize) -> Option<Candidate> {
    let weight = |end: &StepOutput| end.classes.iter().copied().reduce(f32::max).unwrap_or(1.0);
    let group = |leader: &StepOutput| {
        let members: Vec<&StepOutput> =
            ends.iter().filter(|end| end.here.distance(leader.here) <= radius).collect();
        let votes: f32 = members.iter().map(|end| weight(end)).sum();
        let mean = |value: &dyn Fn(&StepOutput) -> f32| {
            members.iter().map(|end| weight(end) * value(end)).sum::<f32>() / votes
        };
        let classes: Vec<f32> =
            (0..leader.classes.len()).map(|class| mean(&|end| end.classes[class])).collect();
        Candidate {
            pose: std::array::from_fn::<f32, 5, _>(|k| mean(&|end| <[f32; 5]>::from(end.here)[k])).into(),
            class: (!classes.is_empty()).then(|| argmax(&classes)),
            score: votes / voters as f32,
        }
    };
    ends.iter().map(group).max_by(|a, b| a.score.total_cmp(&b.score))
}

/// The range of the first channel in and just around a box.
fn contrast(pixels: &[f32], shape: FrameShape, pose: RotatedBox) -> f32 {
    let span = |axis: usize, end: usize| {
        let edge = |side: f32| ((pose.centre[axis] + side * (0.6 * pose.size[axis] + 1.0)) as usize).min(end);
        edge(-1.0)..edge(1.0)
    };
    let values = span(1, shape.height).flat_map(|y| &pixels[y * shape.width..][span(0, shape.width)]);
    let (low, high) =
        values.fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    high - low
}
