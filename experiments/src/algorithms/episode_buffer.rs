//! The pool of past episodes.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::rng::KeyedRng;
use foveate_models::nn::state_dict::StateDict;
use rand::RngExt;

/// A batch as it was played. Its scenes are drawn again from the numbers of its examples.
pub(crate) struct StoredBatch {
    pub(crate) examples: Vec<u64>,
    /// The sampled gazes, before clamping.
    pub(crate) sample: Tensor<2>,
    /// Their log density under the policy that drew them.
    pub(crate) log_p: Tensor<2>,
}

/// The latest batches, oldest first.
pub(crate) struct EpisodeBuffer {
    capacity: usize,
    batches: VecDeque<StoredBatch>,
}

impl EpisodeBuffer {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { capacity, batches: VecDeque::new() }
    }

    pub(crate) fn push(&mut self, experience: StoredBatch) {
        if self.batches.len() == self.capacity {
            self.batches.pop_front();
        }
        self.batches.push_back(experience);
    }

    pub(crate) fn pick(&self, rng: &mut KeyedRng) -> Option<&StoredBatch> {
        (!self.batches.is_empty()).then(|| &self.batches[rng.random_range(0..self.batches.len())])
    }

    pub(crate) fn save(&self) -> StateDict {
        let entries = self.batches.iter().enumerate().flat_map(|(index, batch)| {
            let examples: Vec<i64> = batch.examples.iter().map(|&example| example as i64).collect();
            [
                ("examples", examples.as_slice().into()),
                ("sample", batch.sample.to_data()),
                ("log_p", batch.log_p.to_data()),
            ]
            .map(|(name, data)| (format!("{index}.{name}"), data))
        });
        entries.collect()
    }

    pub(crate) fn restore(&mut self, mut record: StateDict, device: &Device) -> Result<()> {
        self.batches.clear();
        while !record.is_empty() {
            let index = self.batches.len();
            let mut take = |name| {
                record.remove(&format!("{index}.{name}")).context("its pool of episodes is incomplete")
            };
            self.batches.push_back(StoredBatch {
                examples: take("examples")?.iter::<i64>().map(|example| example as u64).collect(),
                sample: Tensor::from_data(take("sample")?, device),
                log_p: Tensor::from_data(take("log_p")?, device),
            });
        }
        Ok(())
    }
}
