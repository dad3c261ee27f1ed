//! Dropout whose masks come from the caller's generator, so that a resume is exact.

use burn::prelude::*;
use rand::{Rng, RngExt};

use crate::ops::upload;

/// Zeroes features at random, and scales the others to keep their mean (Srivastava et al. 2014).
pub struct Dropout<'a> {
    rate: f32,
    rng: Option<&'a mut dyn Rng>,
}

impl<'a> Dropout<'a> {
    /// For training. `rate` is the share that is zeroed, and below 1.
    pub fn new(rate: f32, rng: &'a mut dyn Rng) -> Self {
        Self { rate, rng: Some(rng) }
    }

    /// For evaluation: it changes nothing.
    pub fn off() -> Self {
        Self { rate: 0.0, rng: None }
    }

    pub(crate) fn forward(&mut self, features: Tensor<2>) -> Tensor<2> {
        let rate = self.rate;
        let Some(rng) = self.rng.as_mut().filter(|_| rate > 0.0) else { return features };
        let shape @ [rows, columns] = features.dims();
        let mask = (0..rows * columns).map(|_| f32::from(rng.random::<f32>() >= rate) / (1.0 - rate));
        let mask = upload(mask.collect(), shape, &features.device());
        features * mask
    }
}
