//! A batch of labelled images, in bytes if their data set has those.

use std::borrow::Cow;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::data::{Dataset, Sample, Split};
use foveate_env::geometry::BYTE_SCALE;
use foveate_env::rng::keyed_rng;
use foveate_models::ops::upload_bytes;
use rayon::prelude::*;

use super::spec::ClassifierSpec;
use crate::error::require;

pub(super) struct LabelledBatch {
    pub(super) pixels: Pixels,
    /// The symbols of each image's label.
    pub(super) labels: Vec<Vec<usize>>,
}

/// Images, one after another.
#[derive(Clone)]
pub(super) enum Pixels {
    Floats(Vec<f32>),
    Bytes(Vec<u8>),
}

impl Pixels {
    pub(super) fn floats(&self) -> Cow<'_, [f32]> {
        match self {
            Self::Floats(values) => values.into(),
            Self::Bytes(bytes) => bytes.iter().map(|&byte| f32::from(byte) * BYTE_SCALE).collect(),
        }
    }

    pub(super) fn upload(self, spec: &ClassifierSpec) -> Tensor<4> {
        match self {
            Self::Floats(values) => spec.upload(values),
            Self::Bytes(bytes) => {
                let [channels, height, width] = spec.config.shape.dimensions();
                let shape = [bytes.len() / spec.config.shape.values(), channels, height, width];
                upload_bytes(bytes, BYTE_SCALE, shape, &spec.device)
            }
        }
    }
}

impl LabelledBatch {
    /// Each example has its own random stream, so it is the same in any batch.
    pub(super) fn load(
        dataset: &dyn Dataset,
        spec: &ClassifierSpec,
        split: Split,
        examples: &[usize],
        seed: u64,
    ) -> Result<Self> {
        let streams = examples.par_iter().with_min_len(8);
        let streams = streams.map(|&example| (example, keyed_rng(seed, split.purpose(), example as u64)));
        let bytes = streams.clone().map(|(example, mut rng)| dataset.get_bytes(split, example, &mut rng));
        if let Some(samples) = bytes.collect() {
            return Self::join(samples, Pixels::Bytes, spec, split, examples);
        }
        let floats = streams.map(|(example, mut rng)| dataset.get(split, example, &mut rng));
        Self::join(floats.collect::<Result<_, _>>()?, Pixels::Floats, spec, split, examples)
    }

    fn join<T: Copy>(
        samples: Vec<Sample<T>>,
        wrap: fn(Vec<T>) -> Pixels,
        spec: &ClassifierSpec,
        split: Split,
        examples: &[usize],
    ) -> Result<Self> {
        let needs = spec.config.shape.values();
        let mut pixels = Vec::with_capacity(samples.len() * needs);
        let mut labels = Vec::new();
        for (Sample { pixels: image, label, .. }, example) in samples.into_iter().zip(examples) {
            let has_label = (1..=spec.labels.slots()).contains(&label.len())
                && label.iter().all(|&symbol| symbol < spec.labels.symbols());
            require!(
                has_label,
                "image {example} of {split:?} has the label {label:?}, which is none of its data set's"
            );
            let has = image.len();
            require!(
                has == needs,
                "image {example} of {split:?} has {has} values, and its shape has {needs}"
            );
            pixels.extend(image);
            labels.push(label);
        }
        Ok(Self { pixels: wrap(pixels), labels })
    }
}
