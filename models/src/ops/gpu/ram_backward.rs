//! The backward pass: one kernel for the recurrence, then products over all rows.

use burn::prelude::Tensor as BurnTensor;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::launch::{arg, upload};
use super::ram_config::KernelConfig;
use super::ram_forward::{episode_rows, max_length, safe_tanh};
use crate::ops::backend::{from_gpu, into_gpu};
use crate::ops::weights::LinearParams;

/// What the forward kernel recorded. The layout is that of the CPU's tape.
pub(super) struct Tape {
    pub(super) config: KernelConfig,
    pub(super) starts: Vec<u32>,
    pub(super) patches: BurnTensor<2>,
    pub(super) concat: BurnTensor<2>,
    pub(super) core_input: BurnTensor<2>,
    pub(super) gates: CubeTensor,
    pub(super) cells: CubeTensor,
}

/// The gradients of the patch, gaze, mix and core layers, from that of the states.
pub(super) fn gradients(
    tape: Tape,
    mix: BurnTensor<2>,
    core: BurnTensor<2>,
    upstream: BurnTensor<2>,
) -> [LinearParams; 4] {
    let Tape { config, starts, patches, concat, core_input, gates, cells } = tape;
    let to_hidden = into_gpu(core.clone().narrow(0, config.glimpse, config.hidden).transpose());
    let (workgroups, units) = config.grid(starts.len() - 1);
    let starts = upload(&gates, &starts);
    let upstream = into_gpu(upstream);
    bptt::launch(
        &gates.client,
        workgroups,
        units,
        starts,
        arg(&upstream),
        arg(&to_hidden),
        arg(&cells),
        arg(&gates),
        config,
    );

    let through_relu = |d_output: &BurnTensor<2>, weight: BurnTensor<2>, input: BurnTensor<2>| {
        d_output.clone().matmul(weight.transpose()).mask_fill(input.lower_equal_elem(0.0), 0.0)
    };
    let d_gates = from_gpu(gates);
    let d_glimpse = through_relu(
        &d_gates,
        core.narrow(0, 0, config.glimpse),
        core_input.clone().narrow(1, 0, config.glimpse),
    );
    let d_concat = through_relu(&d_glimpse, mix, concat.clone());
    let layer = |input: BurnTensor<2>, d_output: BurnTensor<2>| LinearParams {
        weight: input.transpose().matmul(d_output.clone()),
        bias: d_output.sum_dim(0).reshape([-1]),
    };
    [
        layer(
            patches.clone().narrow(1, 0, config.patches),
            d_concat.clone().narrow(1, 0, config.patch_units),
        ),
        layer(
            patches.narrow(1, config.patches, 2),
            d_concat.narrow(1, config.patch_units, config.concat - config.patch_units),
        ),
        layer(concat, d_glimpse),
        layer(core_input, d_gates),
    ]
}

/// Back-propagation through time. It turns `gates` into the gradients of their pre-activations.
///
/// A thread keeps its hidden units throughout, so only the gates' gradients pass between threads.
#[cube(launch)]
fn bptt(
    starts: &[u32],
    upstream: &[f32],
    to_hidden: &[f32],
    cells: &[f32],
    gates: &mut [f32],
    #[comptime] config: KernelConfig,
) {
    let slots = config.slots;
    let hidden = config.hidden;
    let unit = UNIT_POS as usize;
    let mut d_gates = Shared::<[f32]>::new_slice(comptime!(config.gates * config.slots));
    let mut d_hidden = Shared::<[f32]>::new_slice(comptime!(config.hidden * config.slots));
    let mut d_cell = Shared::<[f32]>::new_slice(comptime!(config.hidden * config.slots));
    for i in range_stepped(unit, comptime!(config.gates * config.slots), config.units) {
        d_gates[i] = 0.0;
        if i < hidden * slots {
            d_hidden[i] = 0.0;
            d_cell[i] = 0.0;
        }
    }
    sync_cube();

    let steps = max_length(starts, config);
    for back in 0..steps {
        #[unroll]
        for slot in 0..config.slots {
            let (start, end) = episode_rows(starts, slot, config);
            let row = start + steps - 1 - back;
            if row < end {
                for i in range_stepped(unit, config.hidden, config.units) {
                    let at = row * config.gates + i;
                    let local = i * slots + slot;
                    let d_h = d_hidden[local] + upstream[row * hidden + i];
                    if comptime!(config.lstm) {
                        let input = gates[at];
                        let forget = gates[at + hidden];
                        let candidate = gates[at + 2 * hidden];
                        let output = gates[at + 3 * hidden];
                        let cell_before = cells[row * hidden + i];
                        let tanh_cell = safe_tanh(forget * cell_before + input * candidate);
                        let d = d_cell[local] + d_h * output * (1.0 - tanh_cell * tanh_cell);
                        d_cell[local] = d * forget;
                        d_gates[local] = d * candidate * input * (1.0 - input);
                        d_gates[local + hidden * slots] = d * cell_before * forget * (1.0 - forget);
                        d_gates[local + 2 * hidden * slots] = d * input * (1.0 - candidate * candidate);
                        d_gates[local + 3 * hidden * slots] = d_h * tanh_cell * output * (1.0 - output);
                    } else {
                        d_gates[local] = select(gates[at] > 0.0, d_h, 0.0);
                    }
                    #[unroll]
                    for gate in 0..comptime!(config.gates / config.hidden) {
                        gates[at + gate * hidden] = d_gates[local + gate * hidden * slots];
                    }
                }
            }
        }
        sync_cube();
        for i in range_stepped(unit, config.hidden, config.units) {
            let mut sums = Array::<f32>::new(config.slots);
            #[unroll]
            for slot in 0..config.slots {
                sums[slot] = 0.0;
            }
            for gate in 0..config.gates {
                let weight = to_hidden[gate * hidden + i];
                #[unroll]
                for slot in 0..config.slots {
                    sums[slot] += weight * d_gates[gate * slots + slot];
                }
            }
            #[unroll]
            for slot in 0..config.slots {
                d_hidden[i * slots + slot] = sums[slot];
            }
        }
        sync_cube();
    }
}
