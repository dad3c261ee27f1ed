//! A trained classifier, which labels images in memory.

mod photo;
mod retina;

use std::path::Path;

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::data::{DataRecord, Picture};
use rayon::prelude::*;

use super::classification::Classification;
use crate::config::{Difference, TaskConfig, Usage};
use crate::error::{bad_input, require};
use crate::run::{Run, Weights};
use crate::train::Setup;
use photo::PhotoClassifier;
use retina::RetinaClassifier;

/// The keys that change how a classifier plays, and neither its weights nor what its labels mean.
const PLAYING_KEYS: [&str; 4] = ["env.glimpses", "model.confidence", "model.encoder", "model.kernels"];

/// The weights of a classifier's run, ready for images of any size. It needs no data set.
pub struct Classifier {
    model: Model,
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

    /// The same with `overrides` of `model.confidence`, `env.glimpses`, `model.encoder` or `model.kernels`.
    pub fn open_with(run: &Path, weights: Weights, overrides: &[String], setup: &Setup) -> Result<Self> {
        let refusal = format!("{} is no classifier's run", run.display());
        let run = Run::open(run)?;
        let current = run.config().with(overrides)?.resolve().task;
        require!(matches!(current, TaskConfig::Classify(_) | TaskConfig::Photos(_)), "{refusal}");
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
        let data = saved.config.reads_users_data().then(|| saved.data.clone());
        let model = match (changed.resolve().task, current) {
            (TaskConfig::Classify(config), _) => {
                Model::Retina(RetinaClassifier::new(config, saved, &setup.device)?.into())
            }
            (TaskConfig::Photos(mut config), TaskConfig::Photos(current)) => {
                // The encoder's file may have moved since.
                config.encoder = current.encoder;
                Model::Photo(PhotoClassifier::new(config, saved, setup)?.into())
            }
            _ => return Err(bad_input!("{refusal}")),
        };
        Ok(Self { model, data })
    }

    /// Labels each frame. A result does not depend on the other frames.
    pub fn classify(&self, frames: &[Frame]) -> Result<Vec<Classification>> {
        Ok(frames.par_iter().map(|frame| self.classify_picture(&frame.clone().into())).collect())
    }

    /// Reads a file as the run read its training images.
    pub(super) fn open_picture(&self, file: &Path) -> Result<Picture> {
        Ok(self.data.as_ref().map_or_else(|| Picture::open(file), |data| data.open_picture(file))?)
    }

    pub(super) fn classify_picture(&self, picture: &Picture) -> Classification {
        match &self.model {
            Model::Retina(classifier) => classifier.classify(picture),
            Model::Photo(classifier) => classifier.classify(picture),
        }
    }
}
