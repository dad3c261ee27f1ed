//! A classifier that sees the image's own pixels through a pretrained encoder.

use anyhow::Result;
use foveate_env::data::{Picture, argmax};
use foveate_env::geometry::RotatedBox;
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::PhotoNet;
use foveate_models::nn::state_dict;

use crate::inference::classification::Classification;
use crate::run::SavedModel;
use crate::tasks::labels::with_temperature;
use crate::tasks::photos::PhotoConfig;
use crate::tasks::photos::{Photo, PhotoAgent};
use crate::train::Setup;

pub(super) struct PhotoClassifier {
    agent: PhotoAgent,
    network: PhotoNet,
    classes: Vec<String>,
    temperature: f32,
}

impl PhotoClassifier {
    pub(super) fn new(config: PhotoConfig, saved: SavedModel, setup: &Setup) -> Result<Self> {
        let SavedModel { weights, classes, temperature, mut data, .. } = saved;
        let agent = PhotoAgent::open(config, classes.len(), &mut data, setup)?;
        let network =
            state_dict::load(agent.network(&mut keyed_rng(0, Purpose::Weights, 0), &setup.device), weights)?;
        Ok(Self { agent, network, classes, temperature: temperature.unwrap_or(1.0) })
    }

    pub(super) fn classify(&self, picture: &Picture) -> Classification {
        let photos = [Photo::new(picture.clone().into_frame(), &self.agent.config)];
        let rng = &mut keyed_rng(0, Purpose::Baseline, 0);
        let episode = &self.agent.classify(&self.network, &photos, rng)[0];
        let probabilities = with_temperature(episode.probabilities(), self.temperature);
        let class = argmax(&probabilities);
        let glimpses = Vec::from_iter(episode.glimpses.iter().map(|&bbox| photos[0].in_original(bbox)));
        Classification {
            label: self.classes[class].clone(),
            probability: probabilities[class],
            probabilities: self.classes.iter().cloned().zip(probabilities).collect(),
            gazes: glimpses.iter().map(|&bbox| RotatedBox::from(bbox).centre).collect(),
            glimpses,
        }
    }
}
