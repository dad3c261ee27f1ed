//! Labels image files with a trained classifier.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::folder::centred;
use foveate_env::data::{LabelSpace, Picture, svhn};
use foveate_env::geometry::Point;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::policy::ClassifierNet;
use serde::Serialize;

use super::image_files::{ImageFiles, ImageResults};
use crate::config::{Config, DatasetConfig, TaskConfig};
use crate::error::bad_input;
use crate::outputs::Inputs;
use crate::run::{Run, SavedModel, Weights};
use crate::tasks::classify::ClassifierSpec;
use crate::train::Setup;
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

impl Run {
    /// Labels image files with a classifier's saved weights, and draws each one's glimpses into `out`.
    ///
    /// An unreadable file is an error. [`predict_all`](Self::predict_all) keeps the others' labels.
    pub fn predict(
        &self,
        weights: Weights,
        files: &[PathBuf],
        out: &Path,
        setup: &Setup,
    ) -> Result<Vec<Prediction>> {
        let predictions = self.predict_all(weights, files, out, setup)?;
        match predictions.error() {
            Some(error) => Err(error),
            None => Ok(predictions.results.into_iter().map(|(_, prediction)| prediction).collect()),
        }
    }

    /// Labels every readable image in `paths`, which are files or folders.
    pub fn predict_all(
        &self,
        weights: Weights,
        paths: &[PathBuf],
        out: &Path,
        setup: &Setup,
    ) -> Result<ImageResults<Prediction>> {
        let classify_config = |config: &Config| match config.resolve().task {
            TaskConfig::Classify(classify) => Ok(classify),
            _ => Err(bad_input!("{} is no classifier's run", self.path().display())),
        };
        classify_config(self.config())?;
        let SavedModel { config, weights, classes, data } = self.model(weights)?;
        let config = classify_config(&config)?;
        let labels = match &config.dataset {
            DatasetConfig::Digits(digits) => digits.puzzle.labels(),
            DatasetConfig::Svhn { .. } => LabelSpace::Number,
            DatasetConfig::Folder { .. } => LabelSpace::Class(classes),
        };
        let spec = ClassifierSpec::new(config, labels, &setup.device);
        let network = spec.network(Some(weights))?;
        let is_folder = matches!(spec.config.dataset, DatasetConfig::Folder { .. });

        let images = ImageFiles::list(paths);
        let drawing = |(file, number): (&PathBuf, usize)| {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            out.join(format!("{number}-{stem:.40}-glimpses.png"))
        };
        let drawings: Vec<PathBuf> = images.files.iter().zip(1..).map(drawing).collect();
        Inputs { files: images.files.iter().map(PathBuf::as_path).collect(), ..self.as_input() }
            .require_free(&drawings)?;
        images.map(|file, index| {
            let picture = if is_folder { data.open_picture(file) } else { Picture::open(file) }?;
            predict_picture(&spec, network.as_ref(), &picture, file, drawings[index].clone())
        })
    }
}

fn predict_picture(
    spec: &ClassifierSpec,
    network: &dyn ClassifierNet,
    picture: &Picture,
    file: &Path,
    drawing: PathBuf,
) -> Result<Prediction> {
    let image = preprocess(spec, picture);
    let rng = &mut keyed_rng(0, Purpose::Baseline, 0);
    let output = &spec.predict(network, spec.upload(image.clone()), spec.test_policy(), rng)[0];
    let (label, probability) = spec.decode(output);
    let video = spec.video(&image, output, None);
    files::write(&drawing, report::glimpse_path(&video)?)?;
    let locate = |&gaze| match spec.config.dataset {
        DatasetConfig::Svhn { .. } => svhn::locate(picture, gaze),
        _ => picture.locate(gaze),
    };
    let gazes = output.gazes.iter().take(video.frames.len()).map(locate).collect();
    Ok(Prediction { file: file.to_owned(), label, probability, gazes, drawing })
}

/// As the classifier's data set treats its own images.
fn preprocess(spec: &ClassifierSpec, picture: &Picture) -> Vec<f32> {
    let letterbox = |padding, normalize: fn(f32) -> f32| {
        picture.fit(spec.config.shape, padding).into_iter().map(|byte| normalize(byte.into())).collect()
    };
    match spec.config.dataset {
        DatasetConfig::Digits(_) => letterbox(0, |byte| byte / 255.0),
        DatasetConfig::Svhn { .. } => svhn::preprocess(picture),
        DatasetConfig::Folder { .. } => letterbox(Picture::GREY, centred),
    }
}
