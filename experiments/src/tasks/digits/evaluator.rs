//! Scores a classifier on a split of a data set.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::{Dataset, Split};
use foveate_env::rng::{Purpose, keyed_rng};
use foveate_models::networks::ClassifierNet;

use super::batch::LabelledBatch;
use super::spec::{ClassifierSpec, GazePolicy};
use crate::tasks::labels::Answers;
use crate::train::StopFlag;

pub(super) struct Evaluator {
    pub(super) spec: ClassifierSpec,
    pub(super) dataset: Arc<dyn Dataset>,
    pub(super) seed: u64,
    pub(super) stop: StopFlag,
}

impl Evaluator {
    /// The examples of an evaluation.
    pub(super) fn len(&self, split: Split) -> usize {
        self.dataset.len(split).min(self.spec.config.trainer.eval.episodes(split))
    }

    pub(super) fn load(&self, split: Split, examples: &[usize], seed: u64) -> Result<LabelledBatch> {
        LabelledBatch::load(self.dataset.as_ref(), &self.spec, split, examples, seed)
    }

    fn batches(&self, split: Split, seed: u64) -> impl Iterator<Item = Result<LabelledBatch>> {
        let count = self.len(split);
        let batch = self.spec.config.trainer.eval.batch;
        (0..count).step_by(batch).map(move |first| {
            self.stop.check()?;
            self.load(split, &Vec::from_iter(first..count.min(first + batch)), seed)
        })
    }

    pub(super) fn answers(
        &self,
        network: &dyn ClassifierNet,
        split: Split,
        seed: u64,
        policy: GazePolicy,
    ) -> Result<Answers<'_>> {
        let spec = &self.spec;
        let mut rng = keyed_rng(seed, Purpose::Baseline, 0);
        let mut examples = Vec::new();
        for batch in self.batches(split, seed) {
            let LabelledBatch { pixels, labels } = batch?;
            let outputs = spec.predict(network, pixels.upload(spec), policy, &mut rng);
            examples.extend(outputs.iter().map(|output| spec.slots(output)).zip(labels));
        }
        Ok(Answers { space: &spec.labels, examples })
    }

    /// The test error of always giving the validation images' commonest label.
    pub(super) fn majority_error(&self, seed: u64) -> Result<f64> {
        let validation = self.label_counts(Split::Validation, seed)?;
        let (majority, _) = validation.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default();
        let correct = self.label_counts(Split::Test, seed)?.remove(&majority).unwrap_or(0);
        Ok((self.len(Split::Test) - correct) as f64 / self.len(Split::Test) as f64)
    }

    fn label_counts(&self, split: Split, seed: u64) -> Result<BTreeMap<String, usize>> {
        let mut counts = BTreeMap::new();
        for batch in self.batches(split, seed) {
            for label in batch?.labels {
                *counts.entry(self.spec.labels.answer(&label)).or_default() += 1;
            }
        }
        Ok(counts)
    }
}
