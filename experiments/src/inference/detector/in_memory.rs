//! Opens a detector of any kind, and searches frames with it.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;
use foveate_models::ops::Kernels;
use rayon::prelude::*;

use super::detection::{Detection, Found};
use super::trained::TrainedDetector;
use crate::error::{bad_input, require, require_within};
use crate::exported::shipped;
use crate::inference::tracker::{Model as TrackerModel, Tracker, tracks};
use crate::run::{Run, Weights};
use crate::tasks::detect::DetectConfig;
use crate::tracker::Examples;
use crate::train::Setup;

/// Finds objects in images of any size: those that a run has learnt, or those like some examples.
pub struct Detector {
    pub(super) model: Model,
    min_score: f32,
    kernels: Kernels,
    /// Where the weights came from, unless they come with the program.
    pub(super) run: Option<Run>,
    pub(super) setup: Setup,
}

pub(super) enum Model {
    Trained(Box<TrainedDetector>),
    Examples(Examples),
    Scene(Box<Tracker>),
}

impl Detector {
    /// The most examples that it takes.
    pub const MAX_EXAMPLES: usize = 16;

    /// Opens a run of `detect`, or of a tracker that has learnt its kind of object on generated scenes.
    ///
    /// The `overrides` may change keys that no weight depends on, such as `model.price`.
    pub fn open(source: &Path, weights: Weights, overrides: &[String], setup: &Setup) -> Result<Self> {
        let run = shipped(source).is_none().then(|| Run::open(source)).transpose()?;
        let (model, min_score, kernels) = match &run {
            Some(run) if run.config().task::<DetectConfig>().is_some() => {
                let detector = TrainedDetector::open(run, weights, overrides, setup)?;
                let (threshold, kernels) = (detector.threshold, detector.kernels);
                (Model::Trained(detector.into()), threshold, kernels)
            }
            Some(run) if !tracks(run.config()) => {
                return Err(bad_input!("{} is no run of the task `detect` or `track`", source.display()));
            }
            _ => {
                let tracker = Tracker::open(source, weights, overrides, setup)?;
                tracker.scene_model()?;
                let kernels = tracker.kernels;
                (Model::Scene(tracker.into()), 0.0, kernels)
            }
        };
        Ok(Self { model, min_score, kernels, run, setup: setup.clone() })
    }

    /// Finds things like the boxes of `examples` through the features of a video `tracker`, with no training.
    pub fn like(tracker: Tracker, examples: &[(Frame, BBox)]) -> Result<Self> {
        let Tracker { model: TrackerModel::Video(agent, network), kernels, run, setup, .. } = tracker else {
            return Err(bad_input!("examples need `pretrained`, `builtin` or a run of `video`"));
        };
        require_within("examples", examples.len(), 1..=Self::MAX_EXAMPLES)?;
        for ((frame, bbox), number) in examples.iter().zip(1..) {
            let [width, height] = frame.size();
            require!(
                bbox.share_in(frame.bounds()) >= 0.5,
                "example {number} lies mostly outside its picture of {width}×{height}"
            );
            require!(
                bbox.values()[2..].iter().all(|&side| side >= 2.0),
                "example {number} must be at least 2 pixels wide and high"
            );
        }
        let model = Model::Examples(kernels.scope(|| Examples::new(agent, network, examples)));
        Ok(Self { model, min_score: Examples::THRESHOLD, kernels, run, setup })
    }

    /// Sets the least score of a detection, from 0 to 1. A trained detector starts with the one that its validation chose.
    pub fn with_min_score(self, min_score: f32) -> Result<Self> {
        require!((0.0..=1.0).contains(&min_score), "the least score must be from 0 to 1, but is {min_score}");
        Ok(Self { min_score, ..self })
    }

    /// The least score of a detection.
    pub fn min_score(&self) -> f32 {
        self.min_score
    }

    /// The objects in each frame, the surest first. A result does not depend on the other frames.
    pub fn detect(&self, frames: &[Frame]) -> Result<Vec<Vec<Detection>>> {
        frames.par_iter().map(|frame| Ok(self.search(frame)?.detections)).collect()
    }

    pub(super) fn search(&self, frame: &Frame) -> Result<Found> {
        let unnamed = |(bbox, score)| Detection { bbox, score, label: None };
        let mut found = self.kernels.scope(|| {
            anyhow::Ok(match &self.model {
                Model::Trained(detector) => detector.search(frame),
                Model::Examples(examples) => Found {
                    detections: examples.find(frame).into_iter().map(unnamed).collect(),
                    ..Found::default()
                },
                Model::Scene(tracker) => {
                    Found { detections: tracker.detect_in_scene(frame)?, ..Found::default() }
                }
            })
        })?;
        found.detections.retain(|detection| detection.score >= self.min_score);
        Ok(found)
    }
}
