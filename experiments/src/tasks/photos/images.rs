//! The images of a run: drawn at random for training, and in their order for an evaluation.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use foveate_env::data::{PhotoSet, Split};
use foveate_env::rng::{Purpose, keyed_rng};
use rayon::prelude::*;

use super::config::PhotoConfig;
use super::photo::Photo;
use crate::tasks::images::MAX_KEPT_BYTES;
use crate::tasks::sampling::BalancedSampler;
use crate::train::StopFlag;

/// So many are decoded at a time to be kept.
const CHUNK: usize = 64;

/// Augmented training images, and their labels.
pub(super) type Drawn = (Vec<Photo>, Vec<usize>);

pub(super) struct Images {
    pub(super) set: Arc<dyn PhotoSet>,
    pub(super) train_labels: Vec<usize>,
    pub(super) seed: u64,
    sampler: BalancedSampler,
    config: PhotoConfig,
    /// The first training images, decoded.
    kept: OnceLock<Vec<Photo>>,
}

impl Images {
    pub(super) fn new(set: Arc<dyn PhotoSet>, config: PhotoConfig, seed: u64) -> Self {
        let train_labels = set.labels(Split::Train);
        let sampler = BalancedSampler::new(&train_labels, config.balance);
        Self { set, train_labels, seed, sampler, config, kept: OnceLock::new() }
    }

    /// Decodes as many training images as fit, once. A GPU would otherwise wait for the decoder.
    pub(super) fn keep_in_memory(&self, stop: &StopFlag) -> Result<()> {
        if self.kept.get().is_some() {
            return Ok(());
        }
        let count = self.train_labels.len();
        let (mut kept, mut bytes) = (Vec::new(), 0);
        while kept.len() < count && bytes <= MAX_KEPT_BYTES {
            stop.check()?;
            for photo in self.load(Split::Train, kept.len()..count.min(kept.len() + CHUNK))? {
                bytes += photo.frame.as_rgb8().len();
                kept.extend((bytes <= MAX_KEPT_BYTES).then_some(photo));
            }
        }
        tracing::info!("{} of the {count} training images stay decoded in memory", kept.len());
        self.kept.get_or_init(|| kept);
        Ok(())
    }

    /// Each example has its own random stream.
    pub(super) fn draw(&self, examples: &[u64]) -> Result<Drawn> {
        let draw = |&example: &u64| {
            let rng = &mut keyed_rng(self.seed, Purpose::Train, example);
            let index = self.sampler.draw(rng);
            let kept = self.kept.get().and_then(|kept| kept.get(index)).cloned();
            let photo = kept.map_or_else(|| self.photo(Split::Train, index), Ok)?;
            Ok((photo.augmented(&self.config, rng), self.train_labels[index]))
        };
        examples.par_iter().map(draw).collect()
    }

    pub(super) fn load(&self, split: Split, indices: Range<usize>) -> Result<Vec<Photo>> {
        indices.into_par_iter().map(|index| self.photo(split, index)).collect()
    }

    pub(super) fn photo(&self, split: Split, index: usize) -> Result<Photo> {
        Ok(Photo::new(self.set.image(split, index)?, &self.config))
    }
}
