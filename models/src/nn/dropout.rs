//! Dropout whose masks come from the caller's generator, so that a resume is exact.

use burn::prelude::*;
use rand::{Rng, RngExt};

use crate::ops::{Change, Tensors, upload};

/// A mask that zeroes features at random, and scales the others to keep their mean (Srivastava et al. 2014).
#[derive(Clone)]
pub struct Dropout(Option<Tensor<2>>);

impl Dropout {
    /// For training on features of this `shape`. `rate` is the share that is zeroed, and below 1.
    pub fn draw(rate: f32, shape @ [rows, columns]: [usize; 2], rng: &mut impl Rng, device: &Device) -> Self {
        let mask = (0..rows * columns).map(|_| f32::from(rng.random::<f32>() >= rate) / (1.0 - rate));
        Self((rate > 0.0).then(|| upload(mask.collect(), shape, device)))
    }

    /// For evaluation: it changes nothing.
    pub fn off() -> Self {
        Self(None)
    }

    pub(crate) fn forward(self, features: Tensor<2>) -> Tensor<2> {
        self.0.into_iter().fold(features, Tensor::mul)
    }

    /// On `[B, N, C]`, with a `[B, C]` mask that all `N` share.
    pub(crate) fn forward_shared(self, features: Tensor<3>) -> Tensor<3> {
        self.0.into_iter().fold(features, |features, mask| features * mask.unsqueeze_dim(1))
    }
}

impl Tensors for Dropout {
    fn replace_each(&mut self, change: &mut Change) {
        self.0.replace_each(change);
    }
}
