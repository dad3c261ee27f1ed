//! Experience replay for REINFORCE: a buffer of past batches of episodes.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use burn::prelude::*;
use foveate_env::rng::KeyedRng;
use foveate_models::nn::state_dict::StateDict;
use rand::RngExt;

/// A batch as it was played. Its clips are drawn again from the numbers of its examples.
#[derive(Clone)]
pub(crate) struct StoredBatch {
    pub(crate) examples: Vec<u64>,
    /// The sampled gazes, before clamping: `[N, 2]`.
    pub(crate) gazes: Tensor<2>,
    /// Their log density under the policy that drew them: `[N, 1]`.
    pub(crate) log_prob: Tensor<2>,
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

    pub(crate) fn add(&mut self, batch: StoredBatch) {
        if self.batches.len() == self.capacity {
            self.batches.pop_front();
        }
        self.batches.push_back(batch);
    }

    pub(crate) fn sample(&self, rng: &mut KeyedRng) -> Option<&StoredBatch> {
        (!self.batches.is_empty()).then(|| &self.batches[rng.random_range(0..self.batches.len())])
    }

    pub(crate) fn save(&self) -> StateDict {
        let mut state = StateDict::new();
        for (index, batch) in self.batches.iter().enumerate() {
            let examples: Vec<i64> = batch.examples.iter().map(|&example| example as i64).collect();
            state.insert(format!("{index}.examples"), examples.as_slice().into());
            state.insert(format!("{index}.sample"), batch.gazes.to_data());
            state.insert(format!("{index}.log_p"), batch.log_prob.to_data());
        }
        state
    }

    pub(crate) fn restore(&mut self, mut state: StateDict, device: &Device) -> Result<()> {
        self.batches.clear();
        while !state.is_empty() {
            let index = self.batches.len();
            let mut take =
                |name| state.remove(&format!("{index}.{name}")).context("its pool of episodes is incomplete");
            self.batches.push_back(StoredBatch {
                examples: take("examples")?.iter::<i64>().map(|example| example as u64).collect(),
                gazes: Tensor::from_data(take("sample")?, device),
                log_prob: Tensor::from_data(take("log_p")?, device),
            });
        }
        Ok(())
    }
}
