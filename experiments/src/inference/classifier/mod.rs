//! A trained classifier, which labels images in memory.

mod photo;
mod retina;

use std::path::Path;

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::data::{DataRecord, Picture};
use foveate_models::ops::Kernels;
use rayon::prelude::*;

use super::classification::Classification;
use crate::config::Difference;
use crate::error::{bad_input, require};
use crate::keys::Usage;
use crate::run::{Run, Weights};
use crate::tasks::digits::ClassifyConfig;
use crate::tasks::photos::PhotoConfig;
use crate::train::Setup;
use photo::PhotoClassifier;
use retina::RetinaClassifier;

/// The keys that change how a classifier plays, and neither its weights nor what its labels mean.
const PLAYING_KEYS: [&str; 4] = ["env.glimpses", "model.confidence", "model.encoder", "model.kernels"];

/// The weights of a classifier's run, ready for images of any size. It needs no data set.
pub struct Classifier {
    model: Model,
    kernels: Kernels,
    /// How the run read its images, if they were a user's.
    data: Option<DataRecord>,
}

enum Model {
    Retina(Box<RetinaClassifier>),
    Photo(Box<PhotoClassifier>),
}

impl Classifier {
    /// Opens a run folder, and the pretrained encoder that its config names.
    pub fn open(run: &Path, weights: Weights, setup: &Setup) -> Result<Self> {
        Self::open_with(run, weights, &[], setup)
    }

    /// Opens a run folder with `overrides` of `model.confidence`, `env.glimpses`, `model.encoder` or `model.kernels`.
    pub fn open_with(run: &Path, weights: Weights, overrides: &[String], setup: &Setup) -> Result<Self> {
        let refusal = format!("{} is no classifier's run", run.display());
        let run = Run::open(run)?;
        let current = run.config().with(overrides)?;
        require!(
            current.task::<ClassifyConfig>().is_some() || current.task::<PhotoConfig>().is_some(),
            "{refusal}"
        );
        let saved = run.model(weights)?;
        let changed = saved.config.with(overrides)?;
        let is_fixed = |difference: &Difference| !PLAYING_KEYS.contains(&difference.key.as_str());
        if let Some(Difference { key, .. }) = saved.config.differences(&changed).into_iter().find(is_fixed) {
            return Err(bad_input!(
                "`{key}` cannot change once a classifier is trained; {} can",
                PLAYING_KEYS.join(", ")
            ));
        }
        changed.log_notices(Usage::Inference);
        let data = (!saved.config.text("env.folder").is_empty()).then(|| saved.data.clone());
        let kernels = changed.trainer().kernels;
        let model = if let Some(config) = changed.task::<PhotoConfig>() {
            let mut config = config.clone();
            // The encoder's file may have moved since.
            config.encoder = current.text("model.encoder").to_owned();
            Model::Photo(kernels.scope(|| PhotoClassifier::new(config, saved, setup))?.into())
        } else {
            let config = changed.task::<ClassifyConfig>().ok_or_else(|| bad_input!("{refusal}"))?;
            Model::Retina(RetinaClassifier::new(config.clone(), saved, &setup.device)?.into())
        };
        Ok(Self { model, kernels, data })
    }

    /// Gives the commonest class only to images as sure as would have missed this share of the others in validation.
    ///
    /// For a run of one class, that is the threshold of `unknown`.
    pub fn with_miss_rate(mut self, miss_rate: f64) -> Result<Self> {
        match &mut self.model {
            Model::Photo(classifier) => classifier.set_miss_rate(miss_rate).map(|()| self),
            Model::Retina(_) => Err(bad_input!("a miss rate needs a run of `photos`")),
        }
    }

    /// Labels each frame. A result does not depend on the other frames.
    pub fn classify(&self, frames: &[Frame]) -> Result<Vec<Classification>> {
        let classify = |frame: &Frame| match &self.model {
            Model::Retina(classifier) => classifier.classify(&frame.clone().into()),
            Model::Photo(classifier) => classifier.classify(frame),
        };
        Ok(frames.par_iter().map(|frame| self.kernels.scope(|| classify(frame))).collect())
    }

    /// Reads a file as the run read its training images.
    pub(super) fn open_picture(&self, file: &Path) -> Result<Picture> {
        Ok(self.data.as_ref().map_or_else(|| Picture::open(file), |data| data.open_picture(file))?)
    }

    /// Also returns the picture as a frame, to draw on.
    pub(super) fn classify_picture(&self, picture: Picture) -> (Classification, Frame) {
        self.kernels.scope(|| match &self.model {
            Model::Retina(classifier) => (classifier.classify(&picture), picture.into_frame()),
            Model::Photo(classifier) => {
                let frame = picture.into_frame();
                (classifier.classify(&frame), frame)
            }
        })
    }
}
