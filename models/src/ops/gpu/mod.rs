//! CubeCL kernels. A workgroup plays whole episodes, so their length adds no launches.

// `#[cube]` code is traced, not run: it has no iterators, and its branches must stay as written.
#![allow(
    clippy::needless_range_loop,
    clippy::collapsible_if,
    clippy::too_many_arguments,
    clippy::manual_div_ceil
)]

mod optimizer;
mod ram_backward;
mod ram_forward;
mod retina;

use burn::prelude::{Device, Shape, Tensor};
use burn::tensor::DType;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::{BufferArg, CubeCount, CubeDim};

use super::backend::{from_gpu, into_gpu};
use super::program::Program;
use super::{Affine, Engine, Network, Sizes, UnrollPullback};
use crate::nn::CellKind;
use crate::policy::EpisodeBatch;
use crate::sensor::Pooling;

/// The buffers that the forward kernel binds, and one for its sizes.
const BINDINGS: u32 = 22;
/// Workgroups along one axis that every adapter allows.
const MAX_GROUPS: usize = 65_535;

/// The numbers that a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Plan {
    /// Threads in a workgroup.
    units: usize,
    /// Episodes in a workgroup. They share each weight that it reads.
    team: usize,
    lstm: bool,
    max_pool: bool,
    patch: usize,
    seen: usize,
    patch_units: usize,
    joined: usize,
    glimpse: usize,
    hidden: usize,
    gates: usize,
}

impl Plan {
    /// The largest team that leaves a large GPU busy and fits the adapter.
    fn new(sizes: Sizes, episodes: usize, like: &CubeTensor) -> Result<Self, String> {
        let hardware = &like.client.properties().hardware;
        if hardware.max_bindings < BINDINGS {
            return Err(format!(
                "the adapter binds {} buffers, and the kernel needs {BINDINGS}",
                hardware.max_bindings
            ));
        }
        let Sizes { retina, seen, patch_units, joined, glimpse, hidden, gates, .. } = sizes;
        let (bytes, limit) =
            (4 * (seen + 2 + joined + glimpse + 2 * hidden + gates), hardware.max_shared_memory_size);
        if bytes > limit {
            return Err(format!(
                "an episode needs {bytes} bytes of shared memory, and the adapter has {limit}"
            ));
        }
        let team =
            [4, 2].into_iter().find(|team| team * 128 <= episodes && team * bytes <= limit).unwrap_or(1);
        let units = gates.next_power_of_two().clamp(32, 512).min(hardware.max_units_per_cube as usize);
        let (lstm, max_pool) = (sizes.core == CellKind::Lstm, retina.pooling == Pooling::Max);
        Ok(Self {
            units,
            team,
            lstm,
            max_pool,
            patch: retina.patch,
            seen,
            patch_units,
            joined,
            glimpse,
            hidden,
            gates,
        })
    }

    fn grid(self, episodes: usize) -> (CubeCount, CubeDim) {
        (groups(episodes.div_ceil(self.team)), CubeDim::new_1d(self.units as u32))
    }
}

/// At least `count` workgroups.
fn groups(count: usize) -> CubeCount {
    let rows = count.div_ceil(MAX_GROUPS);
    CubeCount::Static(count.div_ceil(rows) as u32, rows as u32, 1)
}

fn empty(like: &CubeTensor, shape: impl Into<Shape>) -> CubeTensor {
    empty_device_contiguous_dtype(like.client.clone(), like.device.clone(), shape.into(), DType::F32)
}

fn arg(buffer: &CubeTensor) -> BufferArg {
    buffer.clone().into_buffer_arg()
}

fn upload<T: bytemuck::Pod>(like: &CubeTensor, values: &[T]) -> BufferArg {
    let handle = like.client.create_from_slice(bytemuck::cast_slice(values));
    CubeTensor::new_contiguous(
        like.client.clone(),
        like.device.clone(),
        [values.len()].into(),
        handle,
        DType::U32,
    )
    .into_buffer_arg()
}

pub(super) struct Gpu;

impl Engine for Gpu {
    fn obstacle(&self, sizes: Sizes, device: &Device) -> Option<String> {
        Plan::new(sizes, 1, &into_gpu(Tensor::<1>::empty([1], device))).err()
    }

    fn unroll(&self, network: &Network, episodes: &EpisodeBatch) -> (Tensor<2>, UnrollPullback) {
        let images = into_gpu(episodes.images.clone());
        let (count, rows, (cues, free)) = (episodes.lengths.len(), episodes.picks.len(), episodes.cues());
        let plan = Plan::new(network.sizes, count, &images).expect("`obstacle` found none");
        let [_, channels, height, width] = episodes.images.dims();
        let starts: Vec<u32> = episodes.starts().into_iter().map(|start| start as u32).collect();
        let widths =
            [plan.seen + 2, plan.joined, plan.glimpse + plan.hidden, plan.gates, plan.hidden, plan.hidden];
        let [seen, joined, core_input, gates, cells, states] =
            widths.map(|width| empty(&images, [rows, width]));
        let layer = |layer: &Affine| {
            ram_forward::LayerLaunch::new(
                arg(&into_gpu(layer.weight.clone())),
                arg(&into_gpu(layer.bias.clone())),
            )
        };
        let [patch_layer, gaze_layer, mix_layer, core_layer] = network.layers.each_ref().map(layer);
        let (workgroups, units) = plan.grid(count);
        ram_forward::play::launch(
            &images.client,
            workgroups,
            units,
            retina::ImagesLaunch::new(arg(&images), channels, height, width),
            upload(&images, &episodes.picks),
            upload(&images, &starts),
            arg(&into_gpu(episodes.first_gaze.clone())),
            arg(&into_gpu(cues)),
            patch_layer,
            gaze_layer,
            mix_layer,
            core_layer,
            layer(&network.location),
            arg(&seen),
            arg(&joined),
            arg(&core_input),
            arg(&gates),
            arg(&cells),
            arg(&states),
            network.gaze_scale,
            network.gaze_carry,
            free,
            plan,
        );
        let [_, _, mix, core] =
            network.layers.each_ref().map(|layer| layer.weight.clone().without_autodiff());
        let [seen, joined, core_input] = [seen, joined, core_input].map(from_gpu);
        let tape = ram_backward::Tape { plan, starts, seen, joined, core_input, gates, cells };
        (from_gpu(states), Box::new(move |upstream| ram_backward::gradients(tape, mix, core, upstream)))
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
