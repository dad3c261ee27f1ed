//! Labels image files with a trained classifier.

use std::path::{Path, PathBuf};

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::folder::centred;
use foveate_env::data::{LabelSpace, Picture, svhn};
use foveate_env::geometry::Point;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::policy::ClassifierNet;
use serde::Serialize;

use crate::config::{Settings, TaskKind};
use crate::tasks::classify::network::ClassifierSpec;
use crate::train::TrainState;
use crate::{files, report};

/// What a classifier made of one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The image.
    pub file: PathBuf,
    /// A class's name, a number, a sum, or two digits.
    pub label: String,
    /// The model's probability of that label.
    pub probability: f32,
    /// Where it looked, in the image's own pixels.
    pub gazes: Vec<Point>,
    /// A PNG file of those glimpses on the scene that it saw.
    pub drawing: PathBuf,
}

pub(crate) struct Predictor {
    spec: ClassifierSpec,
    network: Box<dyn ClassifierNet>,
}

impl Predictor {
    pub(crate) fn new(settings: &Settings, state: TrainState, device: &Device) -> Result<Self> {
        let question = match settings.task {
            TaskKind::Images => LabelSpace::Class(state.classes),
            TaskKind::Svhn => LabelSpace::Number,
            _ => settings.env.puzzle.question(),
        };
        let spec = ClassifierSpec::new(settings, question, device);
        Ok(Self { network: spec.network(Some(state.weights))?, spec })
    }

    pub(crate) fn predict(&self, file: &Path, drawing: PathBuf) -> Result<Prediction> {
        let (spec, picture, task) = (&self.spec, Picture::open(file)?, self.spec.settings.task);
        let fitted = |ground, scale: fn(f32) -> f32| {
            picture.fit(spec.shape, ground).into_iter().map(|byte| scale(byte.into())).collect()
        };
        let scene: Vec<f32> = match task {
            TaskKind::Svhn => svhn::scene(&picture),
            TaskKind::Images => fitted(Picture::GREY, centred),
            _ => fitted(0, |byte| byte / 255.0),
        };
        let (images, rng) = (spec.upload(scene.clone()), &mut keyed_rng(0, Purpose::Baseline, 0));
        let verdict = &spec.read(self.network.as_ref(), images, spec.looker(), rng)[0];
        let ((label, probability), film) = (spec.decide(verdict), spec.film(&scene, verdict, None));
        files::write(&drawing, report::glimpse_path(&film)?)?;
        let locate =
            |&gaze| if task == TaskKind::Svhn { svhn::locate(&picture, gaze) } else { picture.locate(gaze) };
        let gazes = verdict.gazes.iter().take(film.shots.len()).map(locate).collect();
        Ok(Prediction { file: file.to_owned(), label, probability, gazes, drawing })
    }
}
