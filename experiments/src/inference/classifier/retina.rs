//! A classifier that sees a small copy of the image, as its data set made them.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::folder::centred;
use foveate_env::data::{LabelSpace, Picture, svhn};
use foveate_env::geometry::BBox;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::ClassifierNet;

use crate::inference::classification::Classification;
use crate::run::SavedModel;
use crate::tasks::digits::ClassifierSpec;
use crate::tasks::digits::{ClassifyConfig, DatasetConfig};

pub(super) struct RetinaClassifier {
    spec: ClassifierSpec,
    network: Box<dyn ClassifierNet + Send + Sync>,
    temperature: f32,
}

impl RetinaClassifier {
    pub(super) fn new(config: ClassifyConfig, saved: SavedModel, device: &Device) -> Result<Self> {
        let labels = match &config.dataset {
            DatasetConfig::Digits(digits) => digits.puzzle.labels(),
            DatasetConfig::Svhn { .. } => LabelSpace::Number,
            DatasetConfig::Folder { .. } => LabelSpace::Class(saved.classes),
        };
        let spec = ClassifierSpec::new(config, labels, device);
        let network = spec.network(Some(saved.weights))?;
        Ok(Self { spec, network, temperature: saved.temperature.unwrap_or(1.0) })
    }

    pub(super) fn classify(&self, picture: &Picture) -> Classification {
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
            ..Classification::default()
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
