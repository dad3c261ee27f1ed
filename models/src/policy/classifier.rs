//! One interface for the networks that label images.

use burn::prelude::*;

use super::episodes::{EpisodeBatch, LocationSource};
use super::feedforward::FeedForward;
use super::ram::Ram;
use crate::nn::init::weight_count;

/// How a batch of images is to be looked at.
#[derive(Clone, Debug)]
pub struct GlimpsePlan {
    /// The first gaze of a network that does not choose it: `[batch, 2]`.
    pub first: Tensor<2>,
    /// A point for each glimpse: `[batch, steps, 2]`.
    pub cues: Tensor<3>,
    /// Whether the cues are noise on the network's own gazes, or else the gazes after the first.
    pub free: bool,
}

/// What a network made of a batch of images.
#[derive(Clone, Debug)]
pub struct ClassifierOutput {
    /// `[batch, steps, symbols]`.
    pub logits: Tensor<3>,
    /// How it looked, if it has a retina.
    pub path: Option<GlimpseTrace>,
}

/// The gazes of a [`ClassifierOutput`]. The network chose the last `chosen` of them.
#[derive(Clone, Debug)]
pub struct GlimpseTrace {
    /// Where each glimpse was taken: `[batch, steps, 2]`.
    pub gazes: Tensor<3>,
    /// The chosen gazes, before noise and clamping: `[batch, chosen, 2]`.
    pub means: Tensor<3>,
    /// The return that the network expected of each: `[batch, chosen, 1]`.
    pub baselines: Tensor<3>,
}

/// A network that reads symbols from images, in steps.
pub trait ClassifierNet {
    /// Reads `[batch, channels, height, width]` images, with a step for each cue of `glances`.
    fn read(&self, images: Tensor<4>, glances: &GlimpsePlan) -> ClassifierOutput;

    /// The multiply-adds for one image and so many steps.
    fn cost(&self, steps: usize) -> usize;
}

impl ClassifierNet for Ram {
    fn read(&self, images: Tensor<4>, glances: &GlimpsePlan) -> ClassifierOutput {
        let [batch, steps, _] = glances.cues.dims();
        // An episode's row holds the cue of the next glimpse, and that of its last row is never used.
        let [unused, later] = [(0, 1), (1, steps - 1)].map(|(t, n)| glances.cues.clone().narrow(1, t, n));
        let cues = Tensor::cat(vec![later.clone(), unused], 1).reshape([batch * steps, 2]);
        let states = self.unroll(&EpisodeBatch {
            images,
            picks: (0..batch * steps).map(|row| (row / steps) as u32).collect(),
            lengths: vec![steps; batch],
            first_gaze: glances.first.clone(),
            steering: if glances.free { LocationSource::Free(cues) } else { LocationSource::Given(cues) },
        });
        let by_step = |rows: Tensor<2>| rows.reshape([batch as i32, steps as i32, -1]);
        let mut means = by_step(self.mean_gaze(states.clone())).narrow(1, 0, steps - 1);

        let moves = if glances.free { means.clone().without_autodiff() + later } else { later };
        let mut gazes = vec![glances.first.clone().unsqueeze_dim(1)];
        if glances.free && self.config().relative {
            for t in 0..steps - 1 {
                gazes.push((gazes[t].clone() + moves.clone().narrow(1, t, 1)).clamp(-1.0, 1.0));
            }
            means = means + Tensor::cat(gazes[..steps - 1].to_vec(), 1);
        } else {
            gazes.push(moves.clamp(-1.0, 1.0));
        }
        let baselines = by_step(self.baseline(states.clone())).narrow(1, 0, steps - 1);
        ClassifierOutput {
            logits: by_step(self.logits(states)),
            path: Some(GlimpseTrace { gazes: Tensor::cat(gazes, 1), means, baselines }),
        }
    }

    fn cost(&self, steps: usize) -> usize {
        let glimpse = [&self.glimpse.patch, &self.glimpse.gaze, &self.glimpse.mix];
        steps * weight_count(glimpse.into_iter().chain([&self.core, &self.location]).chain(&self.action))
    }
}

/// A [`FeedForward`] network whose outputs are the logits of all steps, one step after another.
#[derive(Module, Debug)]
pub struct FullImageNet {
    network: FeedForward,
    symbols: usize,
}

impl FullImageNet {
    /// Cuts the outputs of `network` into steps of `symbols` logits.
    pub fn new(network: FeedForward, symbols: usize) -> Self {
        Self { network, symbols }
    }
}

impl ClassifierNet for FullImageNet {
    fn read(&self, images: Tensor<4>, glances: &GlimpsePlan) -> ClassifierOutput {
        let [batch, steps, _] = glances.cues.dims();
        let logits = self.network.forward(images).narrow(1, 0, steps * self.symbols);
        ClassifierOutput { logits: logits.reshape([batch, steps, self.symbols]), path: None }
    }

    fn cost(&self, _: usize) -> usize {
        self.network.multiply_adds()
    }
}
