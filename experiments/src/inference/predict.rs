//! Labels image files with a trained classifier.

use std::path::{Path, PathBuf};

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::folder::centred;
use foveate_env::data::{Picture, Question, svhn};
use foveate_env::geometry::Point;
use foveate_env::rng::{Purpose, stream};
use foveate_models::policy::Reader;
use serde::Serialize;

use crate::config::{Settings, TaskKind};
use crate::tasks::classify::network::Blueprint;
use crate::train::State;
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
    blueprint: Blueprint,
    network: Box<dyn Reader>,
}

impl Predictor {
    pub(crate) fn new(settings: &Settings, state: State, device: &Device) -> Result<Self> {
        let question = match settings.task {
            TaskKind::Images => Question::Class(state.classes),
            TaskKind::Svhn => Question::Number,
            _ => settings.env.puzzle.question(),
        };
        let blueprint = Blueprint::new(settings, question, device);
        Ok(Self { network: blueprint.network(Some(state.weights))?, blueprint })
    }

    pub(crate) fn predict(&self, file: &Path, drawing: PathBuf) -> Result<Prediction> {
        let (blueprint, picture, task) =
            (&self.blueprint, Picture::open(file)?, self.blueprint.settings.task);
        let fitted = |ground, scale: fn(f32) -> f32| {
            picture.fit(blueprint.shape, ground).into_iter().map(|byte| scale(byte.into())).collect()
        };
        let scene: Vec<f32> = match task {
            TaskKind::Svhn => svhn::scene(&picture),
            TaskKind::Images => fitted(Picture::GREY, centred),
            _ => fitted(0, |byte| byte / 255.0),
        };
        let (images, rng) = (blueprint.upload(scene.clone()), &mut stream(0, Purpose::Baseline, 0));
        let verdict = &blueprint.read(self.network.as_ref(), images, blueprint.looker(), rng)[0];
        let ((label, probability), film) = (blueprint.decide(verdict), blueprint.film(&scene, verdict, None));
        files::write(&drawing, report::glimpse_path(&film)?)?;
        let locate =
            |&gaze| if task == TaskKind::Svhn { svhn::locate(&picture, gaze) } else { picture.locate(gaze) };
        let gazes = verdict.gazes.iter().take(film.shots.len()).map(locate).collect();
        Ok(Prediction { file: file.to_owned(), label, probability, gazes, drawing })
    }
}
