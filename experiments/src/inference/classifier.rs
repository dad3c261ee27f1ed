//! A trained classifier, which labels images in memory.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::folder::centred;
use foveate_env::data::video::Frame;
use foveate_env::data::{DataRecord, LabelSpace, Picture, svhn};
use foveate_env::geometry::{BBox, Point};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::policy::ClassifierNet;

use crate::config::{Config, DatasetConfig, TaskConfig};
use crate::error::bad_input;
use crate::run::{Run, SavedModel, Weights};
use crate::tasks::classify::ClassifierSpec;
use crate::train::Setup;

/// The weights of a classifier's run, ready for images of any size. It needs no data set.
pub struct Classifier {
    spec: ClassifierSpec,
    network: Box<dyn ClassifierNet>,
    temperature: f32,
    data: DataRecord,
}

/// What a [`Classifier`] made of one image. Pixels are the image's own, and count from 0.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Classification {
    /// A class's name, a number, a sum, or two digits.
    pub label: String,
    /// The calibrated probability of that label.
    pub probability: f32,
    /// That of each label. House numbers are too many, and have only the answer here.
    pub probabilities: Vec<(String, f32)>,
    /// The centre of each glimpse.
    pub gazes: Vec<Point>,
    /// The part of each glimpse that was seen most sharply.
    pub glimpses: Vec<BBox>,
}

impl Classifier {
    /// Opens a run folder.
    pub fn open(run: &Path, weights: Weights, setup: &Setup) -> Result<Self> {
        let classify_config = |config: &Config| match config.resolve().task {
            TaskConfig::Classify(classify) => Ok(classify),
            _ => Err(bad_input!("{} is no classifier's run", run.display())),
        };
        let run = Run::open(run)?;
        classify_config(run.config())?;
        let SavedModel { config, weights, classes, temperature, data } = run.model(weights)?;
        let config = classify_config(&config)?;
        let labels = match &config.dataset {
            DatasetConfig::Digits(digits) => digits.puzzle.labels(),
            DatasetConfig::Svhn { .. } => LabelSpace::Number,
            DatasetConfig::Folder { .. } => LabelSpace::Class(classes),
        };
        let spec = ClassifierSpec::new(config, labels, &setup.device);
        let network = spec.network(Some(weights))?;
        Ok(Self { spec, network, temperature: temperature.unwrap_or(1.0), data })
    }

    /// Labels each frame. A result does not depend on the other frames.
    pub fn classify(&self, frames: &[Frame]) -> Result<Vec<Classification>> {
        Ok(frames.iter().map(|frame| self.classify_picture(&frame.clone().into())).collect())
    }

    /// Reads a file as the run read its training images.
    pub(super) fn open_picture(&self, file: &Path) -> Result<Picture> {
        Ok(match self.spec.config.dataset {
            DatasetConfig::Folder { .. } => self.data.open_picture(file)?,
            _ => Picture::open(file)?,
        })
    }

    pub(super) fn classify_picture(&self, picture: &Picture) -> Classification {
        let Self { spec, network, .. } = self;
        let rng = &mut keyed_rng(0, Purpose::Baseline, 0);
        let image = spec.upload(self.preprocess(picture));
        let output = &spec.predict(network.as_ref(), image, spec.test_policy(), rng)[0];
        let symbols = spec.labels.decode(&spec.slots(output));
        let label = spec.labels.answer(&symbols);
        let calibrated = spec.calibrated_slots(output, self.temperature);
        let probability = spec.labels.probability(&calibrated, &symbols);
        let probabilities = match spec.labels.distribution(&calibrated) {
            Some(distribution) => spec.labels.classes().into_iter().zip(distribution).collect(),
            None => vec![(label.clone(), probability)],
        };

        let locate = |gaze| match spec.config.dataset {
            DatasetConfig::Svhn { .. } => svhn::locate(picture, gaze),
            _ => picture.locate(gaze),
        };
        let patch = spec.config.retina().map_or(0, |retina| retina.patch);
        let radius = patch as f32 / spec.config.shape.width as f32;
        let glimpse = |&[x, y]: &[f32; 2]| {
            BBox::around(&[-radius, radius].map(|offset| locate([x + offset, y + offset]).map(f64::from)))
        };
        // The glimpses after a number's end change nothing.
        let gazes = &output.gazes[..output.gazes.len().min(symbols.len() * spec.config.glimpses)];
        Classification {
            label,
            probability,
            probabilities,
            gazes: gazes.iter().copied().map(locate).collect(),
            glimpses: gazes.iter().filter_map(glimpse).collect(),
        }
    }

    /// As the classifier's data set treats its own images.
    fn preprocess(&self, picture: &Picture) -> Vec<f32> {
        let config = &self.spec.config;
        let letterbox = |padding, normalize: fn(f32) -> f32| {
            picture.fit(config.shape, padding).into_iter().map(|byte| normalize(byte.into())).collect()
        };
        match config.dataset {
            DatasetConfig::Digits(_) => letterbox(0, |byte| byte / 255.0),
            DatasetConfig::Svhn { .. } => svhn::preprocess(picture),
            DatasetConfig::Folder { .. } => letterbox(Picture::GREY, centred),
        }
    }
}
