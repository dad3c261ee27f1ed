//! Brings training images to the device.

use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::Split;
use rand::RngExt;

use super::batch::LabelledBatch;
use super::device_collage::DeviceCollage;
use super::evaluator::Evaluator;
use super::guide;
use crate::tasks::agent::Gaze;
use crate::train::{BatchContext, NextBatch, Prefetch};

pub(super) struct Loader {
    evaluator: Arc<Evaluator>,
    /// A batch follows from its examples, and from the seed of their augmentation.
    prefetch: Prefetch<(Vec<usize>, u64), Result<LabelledBatch>>,
    /// It is made for the first batch, so that an evaluation needs none.
    collage: std::cell::OnceCell<Option<DeviceCollage>>,
}

/// A training batch.
pub(super) struct Loaded {
    pub(super) images: Tensor<4>,
    pub(super) labels: Vec<Vec<usize>>,
    pub(super) guide_targets: Option<guide::Targets>,
}

impl Loader {
    pub(super) fn new(evaluator: Arc<Evaluator>) -> Self {
        Self { evaluator, prefetch: Prefetch::new(), collage: Default::default() }
    }

    pub(super) fn load(&mut self, context: &mut BatchContext) -> Result<Loaded> {
        let Evaluator { spec, .. } = &*self.evaluator;
        let key = |examples: &[u64], seed| (Vec::from_iter(examples.iter().map(|&at| at as usize)), seed);
        let (examples, seed) = key(context.examples, context.rng.random());
        // The guide reads the pixels on the host.
        let is_guided = spec.config.loss.guide_coef > 0.0 && spec.config.gaze == Gaze::Learned;
        if let Some(collage) = self.evaluator.dataset.collage().filter(|_| !is_guided)
            && let Some(on_device) = self
                .collage
                .get_or_init(|| DeviceCollage::new(collage, spec.config.shape.width, &spec.device))
        {
            let (images, labels) = on_device.draw(collage, &examples, seed);
            return Ok(Loaded { images, labels, guide_targets: None });
        }

        let next = context.next.take().map(|NextBatch { examples, mut rng }| key(&examples, rng.random()));
        let evaluator = self.evaluator.clone();
        let load = move |(examples, seed): (Vec<usize>, u64)| evaluator.load(Split::Train, &examples, seed);
        let LabelledBatch { pixels, labels } = self.prefetch.get((examples, seed), next, load)?;
        let guide_targets = is_guided.then(|| guide::Targets::new(spec, &pixels.floats(), &labels));
        Ok(Loaded { images: pixels.upload(spec), labels, guide_targets })
    }
}
