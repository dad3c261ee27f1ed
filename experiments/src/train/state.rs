//! What a checkpoint holds of an experiment.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use foveate_models::nn::state_dict::StateDict;

/// All that an experiment needs to go on. Random streams follow from the seed and the update.
#[derive(Clone, Debug, Default)]
pub struct TrainState {
    pub(crate) weights: StateDict,
    pub(crate) optimizer: StateDict,
    /// The task's own tensors, such as a target network, under names of its choice.
    pub(crate) sections: BTreeMap<String, StateDict>,
    /// The frames of a replay buffer, which can fill most of the memory and so are never copied.
    pub(crate) frames: Option<Arc<Vec<u8>>>,
    /// The names of the classes.
    pub(crate) classes: Vec<String>,
    /// What calibrates its probabilities, as of its last validation.
    pub(crate) temperature: Option<f32>,
    /// The least score of a detector's detections, as of its last validation.
    pub(crate) threshold: Option<f32>,
    /// What else its last validation has settled, in the task's own form.
    pub(crate) decisions: Option<serde_json::Value>,
}

impl TrainState {
    /// Without what only further training needs.
    pub(crate) fn for_evaluation(self) -> Self {
        Self {
            weights: self.weights,
            classes: self.classes,
            temperature: self.temperature,
            threshold: self.threshold,
            decisions: self.decisions,
            ..Self::default()
        }
    }

    /// Refuses data whose classes are not those that were saved.
    pub(crate) fn require_classes(&self, names: &[String]) -> Result<()> {
        let only_in =
            |these: &[String], those: &[String]| these.iter().find(|name| !those.contains(name)).cloned();
        match only_in(names, &self.classes).or(only_in(&self.classes, names)) {
            Some(name) => bail!("its classes are not those of the data: only one has `{name}`"),
            None => Ok(()),
        }
    }

    /// A section that was not saved is empty.
    pub(crate) fn take_section(&mut self, name: &str) -> StateDict {
        self.sections.remove(name).unwrap_or_default()
    }

    pub(crate) fn put_section(&mut self, name: &str, tensors: StateDict) {
        self.sections.insert(name.to_owned(), tensors);
    }
}
