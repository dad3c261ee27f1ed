//! The kernel that plays episodes.

use cubecl::prelude::*;

use super::ram_config::KernelConfig;
use super::retina::{Images, retina_value};

#[derive(CubeLaunch, CubeType)]
pub(super) struct Layer {
    pub(super) weight: Box<[f32]>,
    pub(super) bias: Box<[f32]>,
}

/// The rows `start..end` of the episode in a slot of this workgroup. Past the last episode there are none.
#[cube]
pub(super) fn episode_rows(starts: &[u32], slot: usize, #[comptime] config: KernelConfig) -> (usize, usize) {
    let episode = CUBE_POS * config.slots + slot;
    let last = starts.len() - 1;
    (starts[usize::min(episode, last)] as usize, starts[usize::min(episode + 1, last)] as usize)
}

/// The length of the workgroup's longest episode.
#[cube]
pub(super) fn max_length(starts: &[u32], #[comptime] config: KernelConfig) -> usize {
    let mut steps = 0usize;
    #[unroll]
    for slot in 0..config.slots {
        let (start, end) = episode_rows(starts, slot, config);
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
pub(super) fn safe_tanh(x: f32) -> f32 {
    f32::tanh(f32::clamp(x, -15.0, 15.0))
}

/// A layer for all slots, from `inputs` values at `from` to `outputs` values at `to`.
///
/// Value `i` of slot `s` lies at `memory[i * slots + s]`. Neighbouring threads read neighbouring weights.
#[cube]
fn linear(
    layer: &Layer,
    memory: &mut Shared<[f32]>,
    #[comptime] from: usize,
    #[comptime] inputs: usize,
    #[comptime] to: usize,
    #[comptime] outputs: usize,
    #[comptime] with_relu: bool,
    #[comptime] config: KernelConfig,
) {
    for output in range_stepped(UNIT_POS as usize, outputs, config.units) {
        let mut sums = Array::<f32>::new(config.slots);
        #[unroll]
        for slot in 0..config.slots {
            sums[slot] = layer.bias[output];
        }
        for input in 0..inputs {
            let weight = layer.weight[input * outputs + output];
            #[unroll]
            for slot in 0..config.slots {
                sums[slot] += weight * memory[(from + input) * config.slots + slot];
            }
        }
        #[unroll]
        for slot in 0..config.slots {
            let sum = sums[slot];
            memory[(to + output) * config.slots + slot] = select(with_relu && sum < 0.0, 0.0, sum);
        }
    }
}

/// Copies `width` values of each episode that is still playing to its row of `tape`.
#[cube]
fn write_tape(
    memory: &Shared<[f32]>,
    tape: &mut [f32],
    starts: &[u32],
    t: usize,
    #[comptime] from: usize,
    #[comptime] width: usize,
    #[comptime] config: KernelConfig,
) {
    #[unroll]
    for slot in 0..config.slots {
        let (start, end) = episode_rows(starts, slot, config);
        if start + t < end {
            for i in range_stepped(UNIT_POS as usize, width, config.units) {
                tape[(start + t) * width + i] = memory[(from + i) * config.slots + slot];
            }
        }
    }
}

#[cube(launch)]
pub(super) fn forward(
    images: &Images,
    image_indices: &[u32],
    starts: &[u32],
    first_gaze: &[f32],
    locations: &[f32],
    patch_layer: &Layer,
    gaze_layer: &Layer,
    mix_layer: &Layer,
    core_layer: &Layer,
    location: &Layer,
    patches_tape: &mut [f32],
    concat_tape: &mut [f32],
    core_tape: &mut [f32],
    gates_tape: &mut [f32],
    cells_tape: &mut [f32],
    states: &mut [f32],
    gaze_scale: f32,
    gaze_carry: f32,
    #[comptime] on_policy: bool,
    #[comptime] config: KernelConfig,
) {
    // Where each vector lies in shared memory. The retina's output comes first.
    let gaze = comptime!(config.patches);
    let concat = comptime!(gaze + 2);
    let glimpse = comptime!(concat + config.concat);
    let state = comptime!(glimpse + config.glimpse);
    let cell = comptime!(state + config.hidden);
    let gates = comptime!(cell + config.hidden);
    let size = comptime!((gates + config.gates) * config.slots);
    let slots = config.slots;
    let unit = UNIT_POS as usize;
    let mut memory = Shared::<[f32]>::new_slice(size);

    for i in range_stepped(unit, size, config.units) {
        memory[i] = 0.0;
    }
    sync_cube();
    let axis = unit / slots;
    let own_slot = unit % slots;
    let (my_start, my_end) = episode_rows(starts, own_slot, config);
    if axis < 2 && my_start < my_end {
        memory[gaze * slots + unit] = first_gaze[(CUBE_POS * slots + own_slot) * 2 + axis];
    }
    sync_cube();

    for t in 0..max_length(starts, config) {
        for i in range_stepped(unit, comptime!(config.patches * config.slots), config.units) {
            let slot = i % slots;
            let (start, end) = episode_rows(starts, slot, config);
            if start + t < end {
                let x = memory[gaze * slots + slot];
                let y = memory[(gaze + 1) * slots + slot];
                memory[i] = retina_value(images, image_indices[start + t] as usize, x, y, i / slots, config);
            }
        }
        sync_cube();
        write_tape(&memory, patches_tape, starts, t, 0usize, concat, config);
        linear(patch_layer, &mut memory, 0usize, config.patches, concat, config.patch_units, true, config);
        let gaze_units = comptime!(config.concat - config.patch_units);
        linear(
            gaze_layer,
            &mut memory,
            gaze,
            2usize,
            comptime!(concat + config.patch_units),
            gaze_units,
            true,
            config,
        );
        sync_cube();
        write_tape(&memory, concat_tape, starts, t, concat, config.concat, config);
        linear(mix_layer, &mut memory, concat, config.concat, glimpse, config.glimpse, true, config);
        sync_cube();
        let core_inputs = comptime!(config.glimpse + config.hidden);
        write_tape(&memory, core_tape, starts, t, glimpse, core_inputs, config);
        write_tape(&memory, cells_tape, starts, t, cell, config.hidden, config);
        linear(
            core_layer,
            &mut memory,
            glimpse,
            core_inputs,
            gates,
            config.gates,
            comptime!(!config.lstm),
            config,
        );
        sync_cube();

        let stride = comptime!(config.hidden * config.slots);
        for i in range_stepped(unit, stride, config.units) {
            let at = gates * slots + i;
            if comptime!(config.lstm) {
                let input = sigmoid(memory[at]);
                let forget = sigmoid(memory[at + stride]);
                let candidate = safe_tanh(memory[at + 2 * stride]);
                let output = sigmoid(memory[at + 3 * stride]);
                let updated = forget * memory[cell * slots + i] + input * candidate;
                memory[at] = input;
                memory[at + stride] = forget;
                memory[at + 2 * stride] = candidate;
                memory[at + 3 * stride] = output;
                memory[cell * slots + i] = updated;
                memory[state * slots + i] = output * safe_tanh(updated);
            } else {
                memory[state * slots + i] = memory[at];
            }
        }
        sync_cube();
        write_tape(&memory, gates_tape, starts, t, gates, config.gates, config);
        write_tape(&memory, states, starts, t, state, config.hidden, config);
        if axis < 2 && my_start + t < my_end {
            let mut next = locations[(my_start + t) * 2 + axis];
            if on_policy {
                let mut mean = location.bias[axis];
                for i in 0..config.hidden {
                    mean += location.weight[i * 2 + axis] * memory[(state + i) * slots + own_slot];
                }
                next += mean * gaze_scale + memory[gaze * slots + unit] * gaze_carry;
            }
            memory[gaze * slots + unit] = f32::clamp(next, -1.0, 1.0);
        }
        sync_cube();
    }
}
