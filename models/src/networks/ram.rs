//! The recurrent attention model: retina → glimpse network → core → heads.

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use crate::encoder::GlimpseNet;
use crate::nn::init::{HEAD_GAIN, RELU_GAIN, linear, zeros};
use crate::nn::{CellKind, RnnState};
use crate::ops::ram::{RamShape, RamWeights};
use crate::ops::{self, EpisodeBatch, LinearParams, indices};
use crate::sensor::{Pooling, Retina};

/// The sizes of a [`Ram`]. The default is the network of the tracking slides.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// The kind of recurrent cell.
    pub core: CellKind,
    /// The size of its hidden state.
    pub hidden_units: usize,
    /// Outputs of the action head; 0 leaves it out.
    pub actions: usize,
    /// Whether they are the means of continuous actions, and not logits.
    pub continuous: bool,
    /// Scales the initial weights that read the retina. Sparse images learn faster with more than 1.
    pub patch_gain: f32,
    /// Scales the location head's output. Below 1, an optimizer's steps shake the gaze less.
    pub gaze_scale: f32,
    /// Whether the location head gives the shift from the last gaze, and not the next gaze itself.
    pub relative: bool,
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
            continuous: false,
            patch_gain: 1.0,
            gaze_scale: 1.0,
            relative: false,
        }
    }
}

macro_rules! setters {
    ($($setter:ident: $field:ident: $type:ty,)*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        pub fn $setter(self, $field: $type) -> Self {
            Self { $field, ..self }
        }
    )*};
}

impl RamConfig {
    setters! {
        with_retina: retina: Retina,
        with_channels: channels: usize,
        with_patch_units: patch_units: usize,
        with_gaze_units: gaze_units: usize,
        with_glimpse_units: glimpse_units: usize,
        with_cell: core: CellKind,
        with_hidden_size: hidden_units: usize,
        with_actions: actions: usize,
        with_continuous: continuous: bool,
        with_patch_gain: patch_gain: f32,
        with_gaze_scale: gaze_scale: f32,
        with_relative: relative: bool,
    }

    /// Draws the weights from `rng`.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> Ram {
        let shape = self.shape();
        let mut layer = |inputs, outputs, gain| linear(inputs, outputs, gain, rng, device);
        Ram {
            glimpse: GlimpseNet {
                patch: layer(shape.patches, self.patch_units, RELU_GAIN * self.patch_gain),
                gaze: layer(2, self.gaze_units, 1.0),
                mix: layer(shape.concat, shape.glimpse, RELU_GAIN),
            },
            core: layer(shape.glimpse + shape.hidden, shape.gates, 1.0),
            location: layer(shape.hidden, 2, HEAD_GAIN),
            baseline: layer(shape.hidden, 1, HEAD_GAIN),
            action: (self.actions > 0).then(|| layer(shape.hidden, self.actions, HEAD_GAIN)),
            log_std: self.continuous.then(|| zeros(self.actions, device)),
            config: *self,
        }
    }

    fn shape(&self) -> RamShape {
        RamShape {
            retina: self.retina,
            lstm: self.core == CellKind::Lstm,
            patches: self.retina.outputs(self.channels),
            patch_units: self.patch_units,
            concat: self.patch_units + self.gaze_units,
            glimpse: self.glimpse_units,
            hidden: self.hidden_units,
            gates: self.core.gates() * self.hidden_units,
        }
    }
}

/// The recurrent attention model, an agent that chooses where to look (Mnih et al. 2014).
#[derive(Module, Debug)]
pub struct Ram {
    pub(super) glimpse: GlimpseNet,
    pub(super) core: Linear,
    pub(super) location: Linear,
    baseline: Linear,
    pub(super) action: Option<Linear>,
    pub(super) log_std: Option<Param<Tensor<1>>>,
    #[module(skip)]
    config: RamConfig,
}

impl Ram {
    /// The sizes that it was built with.
    pub fn config(&self) -> &RamConfig {
        &self.config
    }

    /// Plays whole episodes on the device, and returns the hidden state after each step: `[N, hidden]`.
    ///
    /// No gradient passes through a gaze.
    ///
    /// # Panics
    /// If the parts of `episodes` disagree in size, or its images have other channels than the agent.
    pub fn forward(&self, episodes: &EpisodeBatch) -> Tensor<2> {
        self.play(episodes).0
    }

    /// [`forward`](Self::forward), and the gaze of each step: `[N, 2]`.
    pub(super) fn play(&self, episodes: &EpisodeBatch) -> (Tensor<2>, Tensor<2>) {
        episodes.assert_consistent();
        assert_eq!(episodes.images.dims()[1], self.config.channels, "images have the agent's channels");
        match self.why_step_by_step() {
            None => ops::ram::forward(self.weights(), episodes),
            Some(_) => self.step_by_step(episodes),
        }
    }

    /// [`forward`](Self::forward), and the mean of the gaze after each step: `[N, 2]`.
    pub fn forward_with_means(&self, episodes: &EpisodeBatch) -> (Tensor<2>, Tensor<2>) {
        let (hidden, gazes) = self.play(episodes);
        (hidden.clone(), self.next_mean(hidden, gazes))
    }

    /// Why [`forward`](Self::forward) cannot play whole episodes as one operation, if it cannot.
    pub fn why_step_by_step(&self) -> Option<String> {
        ops::ram::why_unsupported(self.config.shape(), &self.core.weight.val().device())
    }

    /// One step in an environment that reacts to the agent, with an image and a gaze for each episode.
    pub fn step(&self, images: &Tensor<4>, gaze: Tensor<2>, state: RnnState) -> RnnState {
        let RamConfig { retina, core, .. } = self.config;
        let patches = retina.glimpse(images, &gaze); // [B, retina outputs]
        let glimpse = self.glimpse.forward(patches, gaze); // [B, glimpse units]
        core.step(&self.core, [glimpse], state)
    }

    /// The mean of the next gaze, or of the shift to it: `[N, hidden]` to `[N, 2]`.
    pub fn mean_gaze(&self, hidden: Tensor<2>) -> Tensor<2> {
        ops::linear_scaled(&self.location, hidden, self.config.gaze_scale)
    }

    /// The mean of the gaze that follows `gaze`, whether the head gives that or a shift.
    pub fn next_mean(&self, hidden: Tensor<2>, gaze: Tensor<2>) -> Tensor<2> {
        let head = self.mean_gaze(hidden);
        if self.config.relative { head + gaze } else { head }
    }

    /// The expected return: `[N, hidden]` to `[N, 1]`. Its loss does not reach the core.
    pub fn baseline(&self, hidden: Tensor<2>) -> Tensor<2> {
        self.value(hidden.detach())
    }

    /// [`baseline`](Self::baseline) as a critic, whose loss also shapes the core.
    pub fn value(&self, hidden: Tensor<2>) -> Tensor<2> {
        ops::linear(&self.baseline, hidden)
    }

    /// The action's logits: `[N, hidden]` to `[N, actions]`.
    ///
    /// # Panics
    /// If the agent has no action head.
    pub fn logits(&self, hidden: Tensor<2>) -> Tensor<2> {
        ops::linear(self.action.as_ref().expect("the agent has an action head"), hidden)
    }

    fn weights(&self) -> RamWeights {
        RamWeights {
            shape: self.config.shape(),
            layers: [&self.glimpse.patch, &self.glimpse.gaze, &self.glimpse.mix, &self.core]
                .map(LinearParams::of),
            location: LinearParams::of(&self.location),
            gaze_scale: self.config.gaze_scale,
            gaze_carry: f32::from(self.config.relative),
        }
    }

    /// The definition of [`play`](Self::play).
    fn step_by_step(&self, episodes: &EpisodeBatch) -> (Tensor<2>, Tensor<2>) {
        let RamConfig { retina, core, hidden_units, relative, .. } = self.config;
        let EpisodeBatch { images, image_indices, lengths, first_gaze, locations } = episodes;
        let device = images.device();
        let starts = episodes.starts();
        let batch = lengths.len();

        let mut state = RnnState::zeros(batch, hidden_units, &device);
        let mut gaze = first_gaze.clone();
        let mut hidden_states = Vec::new();
        let mut gazes = Vec::new();
        for t in 0..lengths.iter().copied().max().unwrap_or(0) {
            // A finished episode repeats its last row, and those states are dropped below.
            let rows = || (0..batch).map(|e| starts[e] + t.min(lengths[e] - 1));
            let frames = indices(rows().map(|row| image_indices[row] as usize), &device);
            let patches = retina.forward(images.clone(), frames, gaze.clone());
            state = core.step(&self.core, [self.glimpse.forward(patches, gaze.clone())], state);
            gazes.push(gaze.clone().without_autodiff());
            let mut next_gaze = locations.values().select(0, indices(rows(), &device));
            if locations.is_policy() {
                let mean = self.mean_gaze(state.hidden.clone()).detach();
                next_gaze = next_gaze + if relative { mean + gaze } else { mean };
            }
            gaze = next_gaze.clamp(-1.0, 1.0);
            hidden_states.push(state.hidden.clone());
        }
        let by_episode = (0..batch).flat_map(|e| (0..lengths[e]).map(move |t| t * batch + e));
        let rows = indices(by_episode, &device);
        [hidden_states, gazes].map(|steps| Tensor::cat(steps, 0).select(0, rows.clone())).into()
    }
}
