//! A recurrent cell over whole sequences, as one operation of Burn's graph. A workgroup takes whole episodes.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::bptt::Tape;
use super::cell::layer_arg;
use super::cell::{CoreTape, Layer, allocate, episode_rows, max_length, step_core};
use super::layout::CoreConfig;
use crate::backend::{attach, erase, erase_gpu, from_gpu, into_gpu};
use crate::gpu::launch::{arg, empty, threads, units};
use crate::gpu::source_cache::launch_cached;
use crate::weights::LinearParams;

/// The hidden state after each step of `B` sequences, whose `T` rows are consecutive, unless the cell is too large.
///
/// # Shapes
/// - inputs: `[B × T, inputs]`
/// - is_start: `[B × T, 1]`, 1 where the state is 0 before the step
/// - state: the hidden state and the cell, each `[B, hidden]`
pub(crate) fn unroll(
    layer: LinearParams,
    inputs: BurnTensor<2>,
    is_start: BurnTensor<2>,
    state: [BurnTensor<2>; 2],
) -> Option<BurnTensor<2>> {
    let [rows, width] = inputs.dims();
    let [batch, size] = state[0].dims();
    let steps = rows / batch;
    let values = into_gpu(inputs.clone());

    let is_start = into_gpu(is_start);
    // Most places for an episode are empty, so none shares a workgroup.
    let config = CoreConfig::new([width, size, layer.bias.dims()[0]], 0, &[], 1, &values).ok()?;
    let starts = empty(&values, [rows + 1]);
    find_episodes::launch(
        &values.client,
        threads(batch),
        units(),
        arg(&is_start),
        arg(&starts),
        batch,
        steps,
    );
    let tape = Tape::new(config, starts, rows);
    let [hidden, cell] = state.map(into_gpu);
    let core = layer_arg(&layer);
    let (workgroups, units) = config.grid(rows);
    launch_cached!(
        forward::Forward where forward::N = config.vector_size, &values.client, workgroups, units;
        arg(&values) => [f32],
        arg(&tape.starts) => [u32],
        arg(&is_start) => [f32],
        arg(&hidden) => [f32],
        arg(&cell) => [f32],
        core => Layer<forward::N>,
        tape.arg() => CoreTape,
        steps => usize;
        config
    );

    let output = from_gpu(tape.hidden.clone());
    let LinearParams { weight, bias } = layer;
    if !weight.is_autodiff() {
        return Some(output);
    }
    let core = weight.clone().without_autodiff();
    Some(attach([erase(inputs.autodiff()), erase(weight), erase(bias)], output, move |upstream| {
        let (d_core, d_inputs) = tape.gradients(core, upstream, None);
        [erase_gpu(d_inputs), erase(d_core.weight), erase(d_core.bias)].map(Some)
    }))
}

/// Cuts each sequence into episodes. It has a place in `starts` for each of its steps, and those left over are empty.
#[cube(launch)]
fn find_episodes(is_start: &[f32], starts: &mut [u32], sequences: usize, steps: usize) {
    if ABSOLUTE_POS < sequences {
        let first = ABSOLUTE_POS * steps;
        let end = first + steps;
        let mut place = first;
        for row in first..end {
            if row == first || is_start[row] > 0.0 {
                starts[place] = u32::cast_from(row);
                place += 1;
            }
        }
        for empty in place..end {
            starts[empty] = u32::cast_from(end);
        }
        if ABSOLUTE_POS + 1 == sequences {
            starts[end] = u32::cast_from(end);
        }
    }
}

#[cube(launch)]
fn forward<N: Size>(
    inputs: &[f32],
    starts: &[u32],
    is_start: &[f32],
    hidden: &[f32],
    cell: &[f32],
    layer: &Layer<N>,
    tape: &mut CoreTape,
    steps: usize,
    #[comptime] config: CoreConfig,
) {
    let slots = comptime!(config.slots);
    let unit = UNIT_POS as usize;
    let mut memory = allocate(comptime!(config.values()), config);
    for i in range_stepped(unit, comptime!(config.hidden * slots), config.units) {
        let (start, end) = episode_rows(starts, i % slots, config);
        // Only an episode that began before its sequence has a state.
        if start < end && is_start[usize::min(start, is_start.len() - 1)] == 0.0 {
            let at = start / steps * config.hidden + i / slots;
            memory[config.inputs * slots + i] = hidden[at];
            memory[(config.inputs + config.hidden) * slots + i] = cell[at];
        }
    }
    for t in 0..max_length(starts, config) {
        for i in range_stepped(unit, comptime!(config.inputs * slots), config.units) {
            let (start, end) = episode_rows(starts, i % slots, config);
            if start + t < end {
                memory[i] = inputs[(start + t) * config.inputs + i / slots];
            }
        }
        sync_cube();
        step_core::<N>(layer, &mut memory, tape, starts, t, 0usize, config);
    }
}
