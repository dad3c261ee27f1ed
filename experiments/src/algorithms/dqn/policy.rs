//! From stacks of frames to actions.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::{EnvSpec, Exploration, ScriptedPolicy};
use foveate_env::rng::KeyedRng;
use foveate_models::encoder::shapes;
use foveate_models::ops::values;
use foveate_models::policy::{FeedForward, FeedForwardConfig};
use rand::RngExt;

use crate::config::{Settings, fits};
use crate::error::bad_input;
use crate::train::require_buffer;

#[derive(Clone, Copy)]
pub(super) enum BehaviourPolicy<'a> {
    Agent(&'a FeedForward, Exploration),
    Script(ScriptedPolicy),
    Random,
}

/// How a game's frames reach a network.
pub(super) struct Preprocessor {
    pub(super) spec: EnvSpec,
    pub(super) stack: usize,
    pub(super) network: FeedForwardConfig,
    pub(super) device: Device,
}

impl Preprocessor {
    /// Refuses a network that does not fit the game's frames, or the memory.
    pub(super) fn new(
        spec: EnvSpec,
        Settings { env, model, train, .. }: &Settings,
        device: &Device,
    ) -> Result<Self> {
        let input @ [_, height, width] =
            [env.stack * spec.shape.channels, spec.shape.height, spec.shape.width];
        let maps = shapes(input, &model.convolutions).ok_or_else(|| {
            bad_input!("`model.convolutions` do not fit frames of {height}×{width}; `[]` leaves them out")
        })?;
        let maps: Vec<[usize; 3]> = std::iter::once(input).chain(maps).collect();
        let mut widths: Vec<usize> = maps.iter().map(|map| map.iter().product()).collect();
        widths.extend(model.hidden.iter().chain([&spec.actions]));
        let filters =
            maps.iter().zip(&model.convolutions).map(|(map, [count, side, _])| map[0] * count * side * side);
        let layers = widths[maps.len() - 1..].windows(2).map(|pair| pair[0] * pair[1]);
        let (weights, rows) = (filters.chain(layers).sum::<usize>(), train.batch.max(env.copies));
        fits("`model`, with its target, gradient and optimizer,", 5 * weights)?;
        fits("`train.batch` with this model", 3 * rows * widths.iter().sum::<usize>())?;
        require_buffer(widths.iter().fold(weights, |largest, width| largest.max(rows * width)), device)?;

        let mut network = FeedForwardConfig::new(input, &model.convolutions, &model.hidden, spec.actions);
        network.kernels = model.kernels;
        Ok(Self { spec, stack: env.stack, network, device: device.clone() })
    }

    /// `[stacks, stack × channels, height, width]`, with the oldest frame first.
    pub(super) fn upload<'a>(
        &self,
        stacks: impl ExactSizeIterator<Item: Iterator<Item = &'a [u8]>>,
    ) -> Tensor<4> {
        let ([channels, height, width], count) = (self.network.shape, stacks.len());
        let mut values = Vec::with_capacity(count * channels * height * width);
        stacks.flatten().for_each(|frame| self.spec.decode(frame, &mut values));
        Tensor::from_data(TensorData::new(values, [count, channels, height, width]), &self.device)
    }

    /// An action for each stack.
    pub(super) fn act<'a>(
        &self,
        behaviour: BehaviourPolicy,
        stacks: impl ExactSizeIterator<Item: Iterator<Item = &'a [u8]>>,
        rng: &mut KeyedRng,
    ) -> Vec<usize> {
        match behaviour {
            BehaviourPolicy::Random | BehaviourPolicy::Agent(_, Exploration::Epsilon(1.0)) => {
                stacks.map(|_| rng.random_range(0..self.spec.actions)).collect()
            }
            BehaviourPolicy::Script(script) => stacks.filter_map(Iterator::last).map(script).collect(),
            BehaviourPolicy::Agent(network, exploration) => {
                let q: Vec<f64> =
                    values(network.forward(self.upload(stacks))).into_iter().map(f64::from).collect();
                q.chunks(self.spec.actions).map(|q| exploration.choose(q, rng)).collect()
            }
        }
    }
}
