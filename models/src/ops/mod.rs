//! Hand-written operations. Each has a plain Burn definition that the tests hold it to.

pub mod backend;
pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
mod gpu;
pub(crate) mod program;
mod steps;
mod transfer;
pub(crate) mod xcorr;

pub use transfer::{indices, points, values};

use burn::nn::Linear;
use burn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::nn::CellKind;
use crate::policy::{EpisodeBatch, Ram, RamConfig};
use crate::sensor::Retina;
use backend::{attach, erase, is_cpu};
use program::Program;

/// Which code computes a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernels {
    /// Our own kernels, wherever they cover the sizes and the device.
    Fused,
    /// Burn's tensor operations.
    Plain,
}

/// A layer's weight and bias, or their gradients.
#[derive(Clone)]
struct Affine {
    weight: Tensor<2>,
    bias: Tensor<1>,
}

impl Affine {
    fn of(layer: &Linear) -> Self {
        Self { weight: layer.weight.val(), bias: layer.bias.as_ref().expect("our layers have a bias").val() }
    }
}

/// The widths of an agent's layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Sizes {
    retina: Retina,
    core: CellKind,
    seen: usize,
    patch_units: usize,
    joined: usize,
    glimpse: usize,
    hidden: usize,
    gates: usize,
}

impl Sizes {
    fn of(config: &RamConfig) -> Self {
        Self {
            retina: config.retina,
            core: config.core,
            seen: config.retina.outputs(config.channels),
            patch_units: config.patch_units,
            joined: config.patch_units + config.gaze_units,
            glimpse: config.glimpse_units,
            hidden: config.hidden_units,
            gates: config.core.gates() * config.hidden_units,
        }
    }
}

/// The layers that an episode runs through.
struct Network {
    sizes: Sizes,
    /// Patch, gaze, mix and core, which get their gradients from the unroll.
    layers: [Affine; 4],
    location: Affine,
    gaze_scale: f32,
    /// The share of the last gaze in the next: 1 if the head gives moves, else 0.
    gaze_carry: f32,
}

/// From the gradient of the states to those of [`Network::layers`].
type UnrollPullback = Box<dyn FnOnce(Tensor<2>) -> [Affine; 4] + Send>;

/// The operations that a kind of device provides. Tensors come and go without autodiff.
trait Engine {
    /// Why `unroll` cannot run a network of these sizes, if it cannot.
    fn obstacle(&self, sizes: Sizes, device: &Device) -> Option<String>;

    fn unroll(&self, network: &Network, episodes: &EpisodeBatch) -> (Tensor<2>, UnrollPullback);

    /// See [`gate`].
    fn gate(&self, gradients: &[Tensor<1>], limit: f32, refused: Tensor<1>) -> Tensor<1>;

    /// See [`apply`].
    fn apply(
        &self,
        program: &Program,
        values: Vec<Tensor<1>>,
        gradient: Tensor<1>,
        gate: Tensor<1>,
    ) -> Vec<Tensor<1>>;
}

fn engine(device: &Device) -> &'static dyn Engine {
    #[cfg(feature = "wgpu")]
    if !is_cpu(device) {
        return &gpu::Gpu;
    }
    assert!(is_cpu(device), "this build has no kernels for {device:?}");
    &cpu::Cpu
}

pub(crate) fn unroll_obstacle(agent: &Ram) -> Option<String> {
    let device = agent.core.weight.val().device().without_autodiff();
    engine(&device).obstacle(Sizes::of(agent.config()), &device)
}

pub(crate) fn unroll(agent: &Ram, episodes: &EpisodeBatch) -> Tensor<2> {
    let layers = [&agent.glimpse.patch, &agent.glimpse.gaze, &agent.glimpse.mix, &agent.core].map(Affine::of);
    let device = layers[0].weight.device();
    let network = Network {
        sizes: Sizes::of(agent.config()),
        layers,
        location: Affine::of(&agent.location),
        gaze_scale: agent.config().gaze_scale,
        gaze_carry: f32::from(agent.config().relative),
    };
    let (states, pullback) = engine(&device).unroll(&network, episodes);
    if !device.is_autodiff() {
        return states;
    }
    let flatten = |layers: [Affine; 4]| -> [_; 8] {
        let [[a, b], [c, d], [e, f], [g, h]] = layers.map(|layer| [erase(layer.weight), erase(layer.bias)]);
        [a, b, c, d, e, f, g, h]
    };
    attach(flatten(network.layers), states, move |upstream| flatten(pullback(upstream)).map(Some))
}

/// A gate that lets a gradient through unscaled.
pub(crate) fn open_gate(device: &Device) -> Tensor<1> {
    Tensor::from_data([1.0_f32, 0.0], device)
}

/// The gate of the next step, `[scale, refused]`, from that of the last one.
///
/// `scale` brings the joint norm of `gradients` within `limit`. `refused` counts the steps since the
/// first non-finite gradient. It stays on the device, so a GPU need not wait for the host.
pub(crate) fn gate(gradients: &[Tensor<1>], limit: f32, last: Tensor<1>) -> Tensor<1> {
    engine(&last.device()).gate(gradients, limit, last)
}

/// Runs an optimizer's `program` over a parameter and its state in one pass, unless `gate` refuses.
pub(crate) fn apply(
    program: &Program,
    values: Vec<Tensor<1>>,
    gradient: Tensor<1>,
    gate: Tensor<1>,
) -> Vec<Tensor<1>> {
    engine(&gate.device()).apply(program, values, gradient, gate)
}
