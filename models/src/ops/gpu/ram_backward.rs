//! The backward pass: one kernel for the recurrence, then products over all rows.

use burn::prelude::Tensor as BurnTensor;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::ram_forward::{longest, span, squash};
use super::{Plan, arg, upload};
use crate::ops::Affine;
use crate::ops::backend::{from_gpu, into_gpu};

/// What the forward kernel recorded. The layout is that of the CPU's tape.
pub(super) struct Tape {
    pub(super) plan: Plan,
    pub(super) starts: Vec<u32>,
    pub(super) seen: BurnTensor<2>,
    pub(super) joined: BurnTensor<2>,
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
) -> [Affine; 4] {
    let Tape { plan, starts, seen, joined, core_input, gates, cells } = tape;
    let to_state = into_gpu(core.clone().narrow(0, plan.glimpse, plan.hidden).transpose());
    let (workgroups, units) = plan.grid(starts.len() - 1);
    let (starts, upstream) = (upload(&gates, &starts), into_gpu(upstream));
    recur::launch(
        &gates.client,
        workgroups,
        units,
        starts,
        arg(&upstream),
        arg(&to_state),
        arg(&cells),
        arg(&gates),
        plan,
    );

    let through_relu = |d_output: &BurnTensor<2>, weight: BurnTensor<2>, input: BurnTensor<2>| {
        d_output.clone().matmul(weight.transpose()).mask_fill(input.lower_equal_elem(0.0), 0.0)
    };
    let d_gates = from_gpu(gates);
    let d_glimpse = through_relu(
        &d_gates,
        core.narrow(0, 0, plan.glimpse),
        core_input.clone().narrow(1, 0, plan.glimpse),
    );
    let d_joined = through_relu(&d_glimpse, mix, joined.clone());
    let layer = |input: BurnTensor<2>, d_output: BurnTensor<2>| Affine {
        weight: input.transpose().matmul(d_output.clone()),
        bias: d_output.sum_dim(0).reshape([-1]),
    };
    [
        layer(seen.clone().narrow(1, 0, plan.seen), d_joined.clone().narrow(1, 0, plan.patch_units)),
        layer(
            seen.narrow(1, plan.seen, 2),
            d_joined.narrow(1, plan.patch_units, plan.joined - plan.patch_units),
        ),
        layer(joined, d_glimpse),
        layer(core_input, d_gates),
    ]
}

/// Walks back through time, and turns `gates` into the gradients of their pre-activations.
///
/// A thread keeps its hidden units throughout, so only the gates' gradients pass between threads.
#[cube(launch)]
fn recur(
    starts: &[u32],
    upstream: &[f32],
    to_state: &[f32],
    cells: &[f32],
    gates: &mut [f32],
    #[comptime] plan: Plan,
) {
    let (team, hidden, unit) = (plan.team, plan.hidden, UNIT_POS as usize);
    let mut d_gates = Shared::<[f32]>::new_slice(comptime!(plan.gates * plan.team));
    let mut d_state = Shared::<[f32]>::new_slice(comptime!(plan.hidden * plan.team));
    let mut d_cell = Shared::<[f32]>::new_slice(comptime!(plan.hidden * plan.team));
    for i in range_stepped(unit, comptime!(plan.gates * plan.team), plan.units) {
        d_gates[i] = 0.0;
        if i < hidden * team {
            d_state[i] = 0.0;
            d_cell[i] = 0.0;
        }
    }
    sync_cube();

    let steps = longest(starts, plan);
    for back in 0..steps {
        #[unroll]
        for member in 0..plan.team {
            let (start, end) = span(starts, member, plan);
            let row = start + steps - 1 - back;
            if row < end {
                for i in range_stepped(unit, plan.hidden, plan.units) {
                    let (at, mine) = (row * plan.gates + i, i * team + member);
                    let from_above = d_state[mine] + upstream[row * hidden + i];
                    if comptime!(plan.lstm) {
                        let (input, forget) = (gates[at], gates[at + hidden]);
                        let (candidate, output) = (gates[at + 2 * hidden], gates[at + 3 * hidden]);
                        let before = cells[row * hidden + i];
                        let squashed = squash(forget * before + input * candidate);
                        let d = d_cell[mine] + from_above * output * (1.0 - squashed * squashed);
                        d_cell[mine] = d * forget;
                        d_gates[mine] = d * candidate * input * (1.0 - input);
                        d_gates[mine + hidden * team] = d * before * forget * (1.0 - forget);
                        d_gates[mine + 2 * hidden * team] = d * input * (1.0 - candidate * candidate);
                        d_gates[mine + 3 * hidden * team] = from_above * squashed * output * (1.0 - output);
                    } else {
                        d_gates[mine] = select(gates[at] > 0.0, from_above, 0.0);
                    }
                    #[unroll]
                    for gate in 0..comptime!(plan.gates / plan.hidden) {
                        gates[at + gate * hidden] = d_gates[mine + gate * hidden * team];
                    }
                }
            }
        }
        sync_cube();
        for i in range_stepped(unit, plan.hidden, plan.units) {
            let mut sums = Array::<f32>::new(plan.team);
            #[unroll]
            for member in 0..plan.team {
                sums[member] = 0.0;
            }
            for gate in 0..plan.gates {
                let weight = to_state[gate * hidden + i];
                #[unroll]
                for member in 0..plan.team {
                    sums[member] += weight * d_gates[gate * team + member];
                }
            }
            #[unroll]
            for member in 0..plan.team {
                d_state[i * team + member] = sums[member];
            }
        }
        sync_cube();
    }
}
