//! Kernels for tensors in host memory. Their results do not depend on the number of threads.

mod activation;
pub(crate) mod affine_sensor;
mod layer;
mod lstm;
mod matrix;
mod optimizer;
mod product;
mod ram_backward;
mod ram_forward;
mod retina;
mod row_buffer;
mod tile;
pub(crate) mod xcorr;

use burn::prelude::*;

pub(crate) use layer::{Windows, layer};
pub(crate) use lstm::lstm;
pub(crate) use retina::{RetinaKernel, look};

use super::backend::Host;
use super::program::Program;
use super::{Engine, Network, Sizes, UnrollPullback};
use crate::policy::EpisodeBatch;

pub(super) struct Cpu;

impl Engine for Cpu {
    fn obstacle(&self, _: Sizes, _: &Device) -> Option<String> {
        None
    }

    fn unroll(&self, network: &Network, episodes: &EpisodeBatch) -> (Tensor<2>, UnrollPullback) {
        let device = episodes.images.device().without_autodiff();
        let (states, tape) = ram_forward::play(network, episodes);
        let [_, _, mix, core] = network.layers.each_ref().map(|layer| Host::new(layer.weight.clone()));
        let states = tensor(states, [episodes.picks.len(), network.sizes.hidden], &device);
        (
            states,
            Box::new(move |upstream| {
                ram_backward::gradients(tape, &mix, &core, &Host::new(upstream), &device)
            }),
        )
    }

    fn gate(&self, gradients: &[Tensor<1>], limit: f32, last: Tensor<1>) -> Tensor<1> {
        optimizer::gate(gradients, limit, last)
    }

    fn apply(
        &self,
        program: &Program,
        values: Vec<Tensor<1>>,
        gradient: Tensor<1>,
        gate: Tensor<1>,
    ) -> Vec<Tensor<1>> {
        optimizer::apply(program, values, gradient, gate)
    }
}

fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Runs `work` compiled for this CPU's widest vectors. What it calls must be `#[inline(always)]`.
macro_rules! vectorised {
    ($work:expr) => {
        $crate::ops::cpu::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}
use vectorised;

/// The bound makes the closure a plain `FnOnce`. Any other kind is called through a shim that does not inline.
#[inline(always)]
fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
