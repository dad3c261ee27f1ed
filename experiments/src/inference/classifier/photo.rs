//! A classifier that sees the image's own pixels through a pretrained encoder.

use anyhow::Result;
use foveate_env::data::argmax;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, RotatedBox};

use crate::error::{bad_input, require};
use crate::inference::classification::Classification;
use crate::run::SavedModel;
use crate::tasks::labels::with_temperature;
use crate::tasks::photos::{Decisions, Episode, PhotoConfig, Player, open_player};
use crate::train::Setup;

pub(super) struct PhotoClassifier {
    play: Player,
    max_side: f64,
    classes: Vec<String>,
    temperature: f32,
    decisions: Decisions,
    /// If it is set, the usual class is the answer only below this suspicion.
    max_suspicion: Option<f32>,
}

impl PhotoClassifier {
    pub(super) fn new(config: PhotoConfig, saved: SavedModel, setup: &Setup) -> Result<Self> {
        let SavedModel { weights, classes, temperature, decisions, mut data, .. } = saved;
        let max_side = config.max_side();
        let play = open_player(config, classes.len(), weights, &mut data, setup)?;
        let decisions = decisions.map(serde_json::from_value).transpose()?.unwrap_or_default();
        let temperature = temperature.unwrap_or(1.0);
        Ok(Self { play, max_side, classes, temperature, decisions, max_suspicion: None })
    }

    pub(super) fn set_miss_rate(&mut self, miss_rate: f64) -> Result<()> {
        require!(
            (0.0..1.0).contains(&miss_rate),
            "the miss rate is a share from 0 to below 1, and not {miss_rate}"
        );
        let cause = match self.classes.len() {
            1 => {
                "this run has no anomalies in validation: put some into val/, in a folder beside the good class"
            }
            _ => "this run has kept no validation of its rarer classes: train it anew",
        };
        let threshold = self.decisions.threshold_for(miss_rate);
        self.max_suspicion =
            Some(threshold.ok_or_else(|| bad_input!("no miss rate can be set, since {cause}"))?);
        let count = self.decisions.rare_images();
        if miss_rate * ((count + 1) as f64) < 1.0 {
            tracing::warn!(
                "validation had {count} images of the rarer classes, so expect to miss one in {} even at its lowest threshold",
                count + 1
            );
        }
        Ok(())
    }

    pub(super) fn classify(&self, picture: &Frame) -> Classification {
        let size = picture.size();
        let frame = picture.shrunk(self.max_side);
        let in_picture =
            |bbox: BBox| bbox.scaled([0, 1].map(|axis| size[axis] as f64 / frame.size()[axis] as f64));
        let episode = (self.play)(&frame, &self.decisions);
        let probabilities = with_temperature(episode.probabilities(), self.temperature);
        let (class, novelty) = self.decide(&episode);
        let glimpses = Vec::from_iter(episode.glimpses.iter().copied().map(in_picture));
        let heat_map = episode.heat_map(class);
        Classification {
            label: self.classes[class].clone(),
            probability: probabilities[class],
            probabilities: self.classes.iter().cloned().zip(probabilities).collect(),
            gazes: glimpses.iter().map(|&bbox| RotatedBox::from(bbox).centre).collect(),
            glimpses,
            evidence: heat_map.map(|map| in_picture(map.evidence(frame.bounds()))),
            heat_map: heat_map
                .iter()
                .flat_map(|map| &map.0)
                .map(|&(cell, strength)| (in_picture(cell), strength))
                .collect(),
            novelty,
            unknown: novelty.map(|novelty| novelty > 1.0),
        }
    }

    /// The class, and the novelty.
    fn decide(&self, episode: &Episode) -> (usize, Option<f32>) {
        let mut probabilities = episode.probabilities().clone();
        if let Some(max_suspicion) = self.max_suspicion {
            let suspicion = self.decisions.suspicion(episode);
            if self.classes.len() == 1 {
                return (0, Some(suspicion / max_suspicion.next_down()));
            }
            probabilities[self.decisions.usual_class] =
                (max_suspicion.next_down() - suspicion).signum() * f32::MAX;
        }
        (argmax(&probabilities), self.decisions.novelty(episode))
    }
}
