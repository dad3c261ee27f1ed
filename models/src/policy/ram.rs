//! The attention agent: retina → glimpse network → core → heads.

use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use super::episodes::EpisodeBatch;
use crate::encoder::GlimpseNet;
use crate::nn::init::{RELU_GAIN, linear};
use crate::nn::{CellKind, RnnState};
use crate::ops::{self, Kernels, indices};
use crate::sensor::{Pooling, Retina};

/// Heads start small, so that the first gazes stay inside the image.
pub(crate) const HEAD_GAIN: f32 = 0.1;

/// The sizes of an [`Ram`]. The default is the network of the tracking slides.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RamConfig {
    /// What the agent sees through.
    pub retina: Retina,
    /// The channels of its images.
    pub channels: usize,
    /// Units that read the retina.
    pub patch_units: usize,
    /// Units that read the gaze.
    pub gaze_units: usize,
    /// Units that join the two.
    pub glimpse_units: usize,
    /// The kind of core.
    pub core: CellKind,
    /// Units of the core.
    pub hidden_units: usize,
    /// Outputs of the action head; 0 leaves it out.
    pub actions: usize,
    /// Scales the first weights that read the retina. Sparse images learn faster with more than 1.
    pub patch_gain: f32,
    /// Scales the location head's output. Below 1, an optimizer's steps shake the gaze less.
    pub gaze_scale: f32,
    /// Whether the location head gives the move from the last gaze, and not the next gaze itself.
    pub relative: bool,
    /// Which code computes the network.
    pub kernels: Kernels,
}

impl Default for RamConfig {
    fn default() -> Self {
        Self {
            retina: Retina { patch: 6, scales: 3, pooling: Pooling::Max },
            channels: 1,
            patch_units: 128,
            gaze_units: 128,
            glimpse_units: 256,
            core: CellKind::Lstm,
            hidden_units: 256,
            actions: 0,
            patch_gain: 1.0,
            gaze_scale: 1.0,
            relative: false,
            kernels: Kernels::Fused,
        }
    }
}

impl RamConfig {
    /// Draws an agent's weights from `rng`.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> Ram {
        let (seen, hidden) = (self.retina.outputs(self.channels), self.hidden_units);
        let mut layer = |inputs, outputs, gain| linear(inputs, outputs, gain, rng, device);
        Ram {
            glimpse: GlimpseNet {
                patch: layer(seen, self.patch_units, RELU_GAIN * self.patch_gain),
                gaze: layer(2, self.gaze_units, 1.0),
                mix: layer(self.patch_units + self.gaze_units, self.glimpse_units, RELU_GAIN),
            },
            core: layer(self.glimpse_units + hidden, self.core.gates() * hidden, 1.0),
            location: layer(hidden, 2, HEAD_GAIN),
            baseline: layer(hidden, 1, HEAD_GAIN),
            action: (self.actions > 0).then(|| layer(hidden, self.actions, HEAD_GAIN)),
            config: *self,
        }
    }
}

/// An agent that chooses where to look (Mnih et al. 2014).
#[derive(Module, Debug)]
pub struct Ram {
    pub(crate) glimpse: GlimpseNet,
    pub(crate) core: Linear,
    pub(crate) location: Linear,
    baseline: Linear,
    pub(crate) action: Option<Linear>,
    #[module(skip)]
    config: RamConfig,
}

impl Ram {
    /// The sizes that the agent was built with.
    pub fn config(&self) -> &RamConfig {
        &self.config
    }

    /// Plays whole episodes on the device, and returns the core's state after each step: `[rows, hidden]`.
    ///
    /// No gradient passes through a gaze.
    ///
    /// # Panics
    /// If the parts of `episodes` disagree in size, or its images have other channels than the agent.
    pub fn unroll(&self, episodes: &EpisodeBatch) -> Tensor<2> {
        episodes.assert_consistent();
        assert_eq!(episodes.images.dims()[1], self.config.channels, "images have the agent's channels");
        match self.why_plain() {
            None => ops::unroll(self, episodes),
            Some(_) => self.unroll_plain(episodes),
        }
    }

    /// Why [`unroll`](Self::unroll) runs as plain tensor operations, if it does.
    pub fn why_plain(&self) -> Option<String> {
        match self.config.kernels {
            Kernels::Plain => Some("the config asks for them".to_owned()),
            Kernels::Fused => ops::unroll_obstacle(self),
        }
    }

    /// One step in a world that reacts to the agent, with an image and a gaze for each episode.
    pub fn step(&self, images: &Tensor<4>, gaze: Tensor<2>, memory: RnnState) -> RnnState {
        let RamConfig { retina, core, kernels, .. } = self.config;
        let glimpse = self.glimpse.forward(kernels.look(retina, images, &gaze), gaze);
        kernels.step(core, &self.core, glimpse, memory)
    }

    /// The mean of the next gaze, or of the move to it: `[rows, hidden]` to `[rows, 2]`.
    pub fn mean_gaze(&self, states: Tensor<2>) -> Tensor<2> {
        let (mean, scale) = (self.config.kernels.linear(&self.location, states), self.config.gaze_scale);
        if scale == 1.0 { mean } else { mean * scale }
    }

    /// The expected return: `[rows, hidden]` to `[rows, 1]`. Its loss does not reach the core.
    pub fn baseline(&self, states: Tensor<2>) -> Tensor<2> {
        self.value(states.detach())
    }

    /// [`baseline`](Self::baseline) as a critic, whose loss also shapes the core.
    pub fn value(&self, states: Tensor<2>) -> Tensor<2> {
        self.config.kernels.linear(&self.baseline, states)
    }

    /// The action's logits: `[rows, hidden]` to `[rows, actions]`.
    ///
    /// # Panics
    /// If the agent has no action head.
    pub fn logits(&self, states: Tensor<2>) -> Tensor<2> {
        self.config.kernels.linear(self.action.as_ref().expect("the agent has an action head"), states)
    }

    /// The definition that the fused kernels are tested against.
    fn unroll_plain(&self, episodes: &EpisodeBatch) -> Tensor<2> {
        let RamConfig { retina, core, hidden_units, relative, .. } = self.config;
        let (lengths, starts, device) = (&episodes.lengths, episodes.starts(), episodes.images.device());
        let (batch, (cues, free)) = (lengths.len(), episodes.cues());

        let mut memory = RnnState::blank(batch, hidden_units, &device);
        let mut gaze = episodes.first_gaze.clone();
        let mut states = Vec::new();
        for t in 0..lengths.iter().copied().max().unwrap_or(0) {
            // A finished episode repeats its last row, and those states are dropped below.
            let rows = || (0..batch).map(|e| starts[e] + t.min(lengths[e] - 1));
            let picks = indices(rows().map(|row| episodes.picks[row] as usize), &device);
            let seen = retina.forward(episodes.images.clone(), picks, gaze.clone());
            memory = core.step(&self.core, self.glimpse.forward(seen, gaze.clone()), memory);
            let mut next = cues.clone().select(0, indices(rows(), &device));
            if free {
                let mean = self.mean_gaze(memory.hidden.clone()).detach();
                next = next + if relative { mean + gaze } else { mean };
            }
            gaze = next.clamp(-1.0, 1.0);
            states.push(memory.hidden.clone());
        }
        let by_episode = (0..batch).flat_map(|e| (0..lengths[e]).map(move |t| t * batch + e));
        Tensor::cat(states, 0).select(0, indices(by_episode, &device))
    }
}
