//! A recurrent cell over whole sequences, as one operation of Burn's graph. A workgroup takes whole episodes.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::bptt::Tape;
use super::cell::{CoreTape, Layer, allocate, episode_rows, max_length, step_core};
use super::launch::{arg, upload};
use super::ram::layer_arg;
use super::ram_config::CoreConfig;
use crate::ops::backend::{attach, erase, erase_gpu, from_gpu, into_gpu};
use crate::ops::weights::LinearParams;

/// The hidden state after each step of `B` sequences, whose `T` rows are consecutive, unless the cell is too large.
///
/// # Shapes
/// - inputs: `[B × T, inputs]`
/// - is_start: `[B × T]`, true where the state is 0 before the step
/// - state: the hidden state and the cell, each `[B, hidden]`
pub(crate) fn unroll(
    layer: LinearParams,
    inputs: BurnTensor<2>,
    is_start: &[bool],
    state: [BurnTensor<2>; 2],
) -> Option<BurnTensor<2>> {
    let [rows, width] = inputs.dims();
    let [batch, size] = state[0].dims();
    let steps = rows / batch;
    let values = into_gpu(inputs.clone());

    // A sequence falls into episodes. Only its first can start from a state, and the others name a row past those.
    let firsts = Vec::from_iter((0..rows).filter(|&row| is_start[row] || row % steps == 0));
    let state_rows =
        Vec::from_iter(firsts.iter().map(|&row| if is_start[row] { batch } else { row / steps } as u32));
    let starts = Vec::from_iter(firsts.iter().chain([&rows]).map(|&row| row as u32));
    let config = CoreConfig::new([width, size, layer.bias.dims()[0]], 0, &[], firsts.len(), &values).ok()?;
    let tape = Tape::new(config, upload(&values, &starts), rows);
    let [hidden, cell] = state.map(into_gpu);
    let (workgroups, units) = config.grid(firsts.len());
    forward::launch(
        &values.client,
        workgroups,
        units,
        config.vector_size,
        arg(&values),
        arg(&tape.starts),
        arg(&upload(&values, &state_rows)),
        arg(&hidden),
        arg(&cell),
        layer_arg(&layer),
        tape.arg(),
        config,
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

#[cube(launch)]
fn forward<N: Size>(
    inputs: &[f32],
    starts: &[u32],
    state_rows: &[u32],
    hidden: &[f32],
    cell: &[f32],
    layer: &Layer<N>,
    tape: &mut CoreTape,
    #[comptime] config: CoreConfig,
) {
    let slots = comptime!(config.slots);
    let unit = UNIT_POS as usize;
    let mut memory = allocate(comptime!(config.values()), config);
    for i in range_stepped(unit, comptime!(config.hidden * slots), config.units) {
        let episode = usize::min(CUBE_POS * slots + i % slots, state_rows.len() - 1);
        let at = state_rows[episode] as usize * config.hidden + i / slots;
        if at < hidden.len() {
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
