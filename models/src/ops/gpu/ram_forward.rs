//! The kernel that plays episodes.

use cubecl::prelude::*;

use super::Plan;
use super::retina::{Images, look};

#[derive(CubeLaunch, CubeType)]
pub(super) struct Layer {
    pub(super) weight: Box<[f32]>,
    pub(super) bias: Box<[f32]>,
}

/// The rows `start..end` of a member of this workgroup's team. Past the last episode there are none.
#[cube]
pub(super) fn span(starts: &[u32], member: usize, #[comptime] plan: Plan) -> (usize, usize) {
    let episode = CUBE_POS * plan.team + member;
    let last = starts.len() - 1;
    (starts[usize::min(episode, last)] as usize, starts[usize::min(episode + 1, last)] as usize)
}

/// The length of the team's longest episode.
#[cube]
pub(super) fn longest(starts: &[u32], #[comptime] plan: Plan) -> usize {
    let mut steps = 0usize;
    #[unroll]
    for member in 0..plan.team {
        let (start, end) = span(starts, member, plan);
        steps = usize::max(steps, end - start);
    }
    steps
}

#[cube]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + f32::exp(-f32::clamp(x, -30.0, 30.0)))
}

/// Some drivers overflow to NaN inside `tanh`, which is flat in float32 long before ±15.
#[cube]
pub(super) fn squash(x: f32) -> f32 {
    f32::tanh(f32::clamp(x, -15.0, 15.0))
}

/// A layer for the whole team, from `inputs` values at `from` to `outputs` values at `to`.
///
/// Value `i` of member `m` lies at `memory[i * team + m]`. Neighbouring threads read neighbouring weights.
#[cube]
fn affine(
    layer: &Layer,
    memory: &mut Shared<[f32]>,
    #[comptime] from: usize,
    #[comptime] inputs: usize,
    #[comptime] to: usize,
    #[comptime] outputs: usize,
    #[comptime] rectify: bool,
    #[comptime] plan: Plan,
) {
    for output in range_stepped(UNIT_POS as usize, outputs, plan.units) {
        let mut sums = Array::<f32>::new(plan.team);
        #[unroll]
        for member in 0..plan.team {
            sums[member] = layer.bias[output];
        }
        for input in 0..inputs {
            let weight = layer.weight[input * outputs + output];
            #[unroll]
            for member in 0..plan.team {
                sums[member] += weight * memory[(from + input) * plan.team + member];
            }
        }
        #[unroll]
        for member in 0..plan.team {
            let sum = sums[member];
            memory[(to + output) * plan.team + member] = select(rectify && sum < 0.0, 0.0, sum);
        }
    }
}

/// Copies `width` values of each member that is still playing to its row of `tape`.
#[cube]
fn record(
    memory: &Shared<[f32]>,
    tape: &mut [f32],
    starts: &[u32],
    t: usize,
    #[comptime] from: usize,
    #[comptime] width: usize,
    #[comptime] plan: Plan,
) {
    #[unroll]
    for member in 0..plan.team {
        let (start, end) = span(starts, member, plan);
        if start + t < end {
            for i in range_stepped(UNIT_POS as usize, width, plan.units) {
                tape[(start + t) * width + i] = memory[(from + i) * plan.team + member];
            }
        }
    }
}

#[cube(launch)]
pub(super) fn play(
    images: &Images,
    picks: &[u32],
    starts: &[u32],
    first_gaze: &[f32],
    cues: &[f32],
    patch_layer: &Layer,
    gaze_layer: &Layer,
    mix_layer: &Layer,
    core_layer: &Layer,
    location: &Layer,
    seen_tape: &mut [f32],
    joined_tape: &mut [f32],
    core_tape: &mut [f32],
    gates_tape: &mut [f32],
    cells_tape: &mut [f32],
    states: &mut [f32],
    gaze_scale: f32,
    gaze_carry: f32,
    #[comptime] free: bool,
    #[comptime] plan: Plan,
) {
    // Where each vector lies in shared memory. The retina's output comes first.
    let gaze = comptime!(plan.seen);
    let joined = comptime!(gaze + 2);
    let glimpse = comptime!(joined + plan.joined);
    let state = comptime!(glimpse + plan.glimpse);
    let cell = comptime!(state + plan.hidden);
    let gates = comptime!(cell + plan.hidden);
    let size = comptime!((gates + plan.gates) * plan.team);
    let (team, unit) = (plan.team, UNIT_POS as usize);
    let mut memory = Shared::<[f32]>::new_slice(size);

    for i in range_stepped(unit, size, plan.units) {
        memory[i] = 0.0;
    }
    sync_cube();
    let (axis, mine) = (unit / team, unit % team);
    let (my_start, my_end) = span(starts, mine, plan);
    if axis < 2 && my_start < my_end {
        memory[gaze * team + unit] = first_gaze[(CUBE_POS * team + mine) * 2 + axis];
    }
    sync_cube();

    for t in 0..longest(starts, plan) {
        for i in range_stepped(unit, comptime!(plan.seen * plan.team), plan.units) {
            let member = i % team;
            let (start, end) = span(starts, member, plan);
            if start + t < end {
                let (x, y) = (memory[gaze * team + member], memory[(gaze + 1) * team + member]);
                memory[i] = look(images, picks[start + t] as usize, x, y, i / team, plan);
            }
        }
        sync_cube();
        record(&memory, seen_tape, starts, t, 0usize, joined, plan);
        affine(patch_layer, &mut memory, 0usize, plan.seen, joined, plan.patch_units, true, plan);
        let gaze_units = comptime!(plan.joined - plan.patch_units);
        affine(
            gaze_layer,
            &mut memory,
            gaze,
            2usize,
            comptime!(joined + plan.patch_units),
            gaze_units,
            true,
            plan,
        );
        sync_cube();
        record(&memory, joined_tape, starts, t, joined, plan.joined, plan);
        affine(mix_layer, &mut memory, joined, plan.joined, glimpse, plan.glimpse, true, plan);
        sync_cube();
        let core_inputs = comptime!(plan.glimpse + plan.hidden);
        record(&memory, core_tape, starts, t, glimpse, core_inputs, plan);
        record(&memory, cells_tape, starts, t, cell, plan.hidden, plan);
        affine(core_layer, &mut memory, glimpse, core_inputs, gates, plan.gates, comptime!(!plan.lstm), plan);
        sync_cube();

        let stride = comptime!(plan.hidden * plan.team);
        for i in range_stepped(unit, stride, plan.units) {
            let at = gates * team + i;
            if comptime!(plan.lstm) {
                let input = sigmoid(memory[at]);
                let forget = sigmoid(memory[at + stride]);
                let candidate = squash(memory[at + 2 * stride]);
                let output = sigmoid(memory[at + 3 * stride]);
                let updated = forget * memory[cell * team + i] + input * candidate;
                memory[at] = input;
                memory[at + stride] = forget;
                memory[at + 2 * stride] = candidate;
                memory[at + 3 * stride] = output;
                memory[cell * team + i] = updated;
                memory[state * team + i] = output * squash(updated);
            } else {
                memory[state * team + i] = memory[at];
            }
        }
        sync_cube();
        record(&memory, gates_tape, starts, t, gates, plan.gates, plan);
        record(&memory, states, starts, t, state, plan.hidden, plan);
        if axis < 2 && my_start + t < my_end {
            let mut next = cues[(my_start + t) * 2 + axis];
            if free {
                let mut mean = location.bias[axis];
                for i in 0..plan.hidden {
                    mean += location.weight[i * 2 + axis] * memory[(state + i) * team + mine];
                }
                next += mean * gaze_scale + memory[gaze * team + unit] * gaze_carry;
            }
            memory[gaze * team + unit] = f32::clamp(next, -1.0, 1.0);
        }
        sync_cube();
    }
}
