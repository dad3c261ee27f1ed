//! One interface for the networks that label images.

use burn::prelude::*;

use crate::ops::LocationSource;
use crate::ops::{Change, Tensors};

/// How a batch of images is to be looked at.
#[derive(Clone, Debug)]
pub struct GlimpsePlan {
    /// The first gaze of a network that does not choose it: `[B, 2]`.
    pub first_gaze: Tensor<2>,
    /// Noise for each glimpse, or else its gaze: `[B, T, 2]`. A given first gaze is ignored.
    pub locations: LocationSource<3>,
    /// Gumbel noise for the [cells of a priority map](ClassifierNet::map_cells): `[B, cells]`. Without it, the best is taken.
    pub map_noise: Option<Tensor<2>>,
}

impl Tensors for GlimpsePlan {
    fn replace_each(&mut self, change: &mut Change) {
        self.first_gaze.replace_each(change);
        self.locations.replace_each(change);
        self.map_noise.replace_each(change);
    }
}

/// What a network made of a batch of images.
#[derive(Clone, Debug)]
pub struct ClassifierOutput {
    /// `[B, T, symbols]`.
    pub logits: Tensor<3>,
    /// How it looked, if it has a retina.
    pub trace: Option<GlimpseTrace>,
    /// What it drew from its priority map, if it has one.
    pub map_trace: Option<MapTrace>,
}

impl ClassifierOutput {
    /// Joins the parts.
    pub fn new(logits: Tensor<3>, trace: Option<GlimpseTrace>) -> Self {
        Self { logits, trace, map_trace: None }
    }
}

/// The gazes of a [`ClassifierOutput`]. The network chose the last `chosen` of them.
#[derive(Clone, Debug)]
pub struct GlimpseTrace {
    /// Where each glimpse was taken: `[B, T, 2]`.
    pub gazes: Tensor<3>,
    /// The chosen gazes, before noise and clamping: `[B, chosen, 2]`.
    pub means: Tensor<3>,
    /// The return that the network expected of each: `[B, chosen, 1]`.
    pub baselines: Tensor<3>,
}

/// The cells of a priority map at which a network began each of its `S` symbols.
#[derive(Clone, Debug)]
pub struct MapTrace {
    /// The log-probability of the cell: `[B, S, 1]`.
    pub log_probs: Tensor<3>,
    /// The entropy of the map: `[B, S, 1]`.
    pub entropies: Tensor<3>,
}

/// A network that predicts a symbol at each of its steps.
pub trait ClassifierNet {
    /// Classifies `[B, C, H, W]` images, with a step for each location of `plan`.
    fn classify(&self, images: Tensor<4>, plan: &GlimpsePlan) -> ClassifierOutput;

    /// The cells of its priority map, if it has one.
    fn map_cells(&self) -> Option<usize> {
        None
    }

    /// The multiply-adds for one image and so many steps.
    fn multiply_adds(&self, steps: usize) -> usize;
}
