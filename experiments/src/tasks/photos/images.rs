//! The images of a run: drawn at random for training, and in their order for an evaluation.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::data::{PhotoSet, Split};
use foveate_env::geometry::BBox;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rayon::prelude::*;

use super::config::PhotoConfig;
use crate::tasks::sampling::{BalancedSampler, class_counts};
use crate::train::{EvalConfig, StopFlag};

/// A training image.
pub(super) struct Example {
    pub(super) index: usize,
    pub(super) frame: Frame,
    pub(super) label: usize,
    /// Where it is known to show its class, in its pixels.
    pub(super) boxes: Vec<BBox>,
    /// The example's own random stream.
    pub(super) rng: KeyedRng,
}

pub(super) struct Images {
    pub(super) set: Arc<dyn PhotoSet>,
    pub(super) seed: u64,
    train_labels: Vec<usize>,
    sampler: BalancedSampler,
    eval: EvalConfig,
    stop: StopFlag,
}

impl Images {
    pub(super) fn new(set: Arc<dyn PhotoSet>, config: &PhotoConfig, seed: u64, stop: StopFlag) -> Self {
        let train_labels = set.labels(Split::Train);
        let sampler = BalancedSampler::new(&train_labels, config.balance);
        Self { set, seed, train_labels, sampler, eval: config.trainer.eval, stop }
    }

    pub(super) fn draw(&self, examples: &[u64]) -> Result<Vec<Example>> {
        let draw = |&example: &u64| {
            let mut rng = keyed_rng(self.seed, Purpose::Train, example);
            let index = self.sampler.draw(&mut rng);
            let frame = self.set.image(Split::Train, index)?;
            let in_pixels = |shares: BBox| shares.scaled(frame.size().map(|side| side as f64));
            let boxes = self.set.boxes(Split::Train, index).into_iter().map(in_pixels).collect();
            Ok(Example { index, frame, label: self.train_labels[index], boxes, rng })
        };
        examples.par_iter().map(draw).collect()
    }

    /// The first `count` examples of the training, in batches.
    pub(super) fn first_examples(&self, count: usize) -> impl Iterator<Item = Result<Vec<Example>>> {
        self.batches(count).map(|batch| self.draw(&Vec::from_iter(batch?.map(|example| example as u64))))
    }

    /// The commonest class of the training images.
    pub(super) fn usual_class(&self) -> usize {
        let counts = class_counts(&self.train_labels);
        (0..counts.len()).max_by_key(|&class| counts[class]).expect("a split has an image")
    }

    /// The labels of the images that an evaluation takes.
    pub(super) fn held_out_labels(&self, split: Split) -> Vec<usize> {
        let mut labels = self.set.labels(split);
        labels.truncate(self.eval.episodes(split));
        labels
    }

    /// Calls `work` with each batch of the images that an evaluation takes, and joins the results.
    pub(super) fn map_held_out<T>(
        &self,
        split: Split,
        mut work: impl FnMut(&[Frame]) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let mut results = Vec::new();
        for batch in self.batches(self.held_out_labels(split).len()) {
            results.extend(work(&self.load(split, batch?)?));
        }
        Ok(results)
    }

    pub(super) fn load(&self, split: Split, indices: Range<usize>) -> Result<Vec<Frame>> {
        indices.into_par_iter().map(|index| Ok(self.set.image(split, index)?)).collect()
    }

    /// It fails once the user asks to stop.
    fn batches(&self, count: usize) -> impl Iterator<Item = Result<Range<usize>>> {
        (0..count).step_by(self.eval.batch).map(move |first| {
            self.stop.check()?;
            Ok(first..count.min(first + self.eval.batch))
        })
    }
}
