//! Layers and a recurrent cell within one workgroup, on episodes whose vectors lie in its shared memory.
//!
//! Value `i` of the episode in slot `s` lies at `memory[i × slots + s]`.

use cubecl::prelude::*;

use super::layout::CoreConfig;
use crate::backend::into_gpu;
use crate::gpu::activation::{safe_tanh, sigmoid};
use crate::gpu::launch::arg;
use crate::weights::LinearParams;

/// The reads of weights that a thread has under way at once. They hide each other's wait.
const UNROLL: usize = 8;

pub(crate) fn layer_arg<N: Size>(LinearParams { weight, bias }: &LinearParams) -> LayerLaunch<N> {
    LayerLaunch::new(arg(&into_gpu(weight.clone())), arg(&into_gpu(bias.clone())))
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Layer<N: Size> {
    pub(crate) weight: Box<[Vector<f32, N>]>,
    pub(crate) bias: Box<[f32]>,
}

/// What the core records of each row.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct CoreTape {
    /// Its input, and the hidden state before the step.
    pub(crate) inputs: Box<[f32]>,
    /// The cell before the step.
    pub(crate) cells: Box<[f32]>,
    /// After their activations.
    pub(crate) gates: Box<[f32]>,
    pub(crate) hidden: Box<[f32]>,
}

/// A vector in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) size: usize,
}

impl Span {
    pub(crate) fn new(start: usize, size: usize) -> Self {
        Self { start, size }
    }
}

/// The rows `start..end` of the episode in a slot of this workgroup. Past the last episode there are none.
#[cube]
pub(crate) fn episode_rows(starts: &[u32], slot: usize, #[comptime] config: CoreConfig) -> (usize, usize) {
    let episode = CUBE_POS * config.slots + slot;
    let last = starts.len() - 1;
    (starts[usize::min(episode, last)] as usize, starts[usize::min(episode + 1, last)] as usize)
}

/// The length of the workgroup's longest episode.
#[cube]
pub(crate) fn max_length(starts: &[u32], #[comptime] config: CoreConfig) -> usize {
    let mut steps = 0usize;
    #[unroll]
    for slot in 0..config.slots {
        let (start, end) = episode_rows(starts, slot, config);
        steps = usize::max(steps, end - start);
    }
    steps
}

/// Shared memory for `values` of each episode, which are 0, and then for the partial sums of [`multiply`].
#[cube]
pub(crate) fn allocate(#[comptime] values: usize, #[comptime] config: CoreConfig) -> Shared<[f32]> {
    let mut memory = Shared::<[f32]>::new_slice(comptime!((values + config.partial_sums()) * config.slots));
    for i in range_stepped(UNIT_POS as usize, comptime!(values * config.slots), config.units) {
        memory[i] = 0.0;
    }
    sync_cube();
    memory
}

/// `to = from × weight`, for all slots. Threads that would have no outputs share the inputs, and leave their partial
/// sums from `scratch` on. Each thread then has the values `unit`, `unit + units`, … of the result.
#[cube]
pub(crate) fn multiply<N: Size>(
    weight: &[Vector<f32, N>],
    memory: &mut Shared<[f32]>,
    #[comptime] from: Span,
    #[comptime] to: Span,
    #[comptime] scratch: usize,
    #[comptime] config: CoreConfig,
) {
    let width = N::value();
    let slots = comptime!(config.slots);
    let groups = comptime!(to.size / width);
    let unroll = comptime!(UNROLL.min(from.size));
    let parts = comptime!((config.units / groups).clamp(1, from.size / unroll));
    let target = comptime!(if parts == 1 { to.start } else { scratch });
    for job in range_stepped(UNIT_POS as usize, comptime!(parts * groups), config.units) {
        let mut sums = Array::<Vector<f32, N>>::new(slots);
        #[unroll]
        for slot in 0..slots {
            sums[slot] = Vector::new(0.0f32);
        }
        for block in 0..comptime!(from.size.div_ceil(parts * unroll)) {
            #[unroll]
            for i in 0..unroll {
                let input = (block * unroll + i) * parts + job / groups;
                let exists = comptime!(from.size % (parts * unroll) == 0) || input < from.size;
                let input = select(exists, input, 0);
                let weights = weight[input * groups + job % groups];
                #[unroll]
                for slot in 0..slots {
                    let value = memory[(from.start + input) * slots + slot];
                    sums[slot] += weights * Vector::new(select(exists, value, 0.0));
                }
            }
        }
        #[unroll]
        for slot in 0..slots {
            #[unroll]
            for i in 0..width {
                memory[(target + job * width + i) * slots + slot] = sums[slot].extract(i);
            }
        }
    }
    sync_cube();
    if comptime!(parts > 1) {
        for i in range_stepped(UNIT_POS as usize, comptime!(to.size * slots), config.units) {
            let mut sum = 0.0f32;
            for part in 0..parts {
                sum += memory[(scratch + part * to.size) * slots + i];
            }
            memory[to.start * slots + i] = sum;
        }
    }
}

/// A layer for all slots. It ends with a barrier.
#[cube]
pub(crate) fn linear<N: Size>(
    layer: &Layer<N>,
    memory: &mut Shared<[f32]>,
    #[comptime] from: Span,
    #[comptime] to: Span,
    #[comptime] scratch: usize,
    #[comptime] with_relu: bool,
    #[comptime] config: CoreConfig,
) {
    multiply::<N>(&layer.weight, memory, from, to, scratch, config);
    for i in range_stepped(UNIT_POS as usize, comptime!(to.size * config.slots), config.units) {
        let at = to.start * config.slots + i;
        let sum = memory[at] + layer.bias[i / config.slots];
        memory[at] = select(with_relu && sum < 0.0, 0.0, sum);
    }
    sync_cube();
}

/// Copies a vector of each episode that is still playing to its row of `tape`.
#[cube]
pub(crate) fn write_tape(
    memory: &Shared<[f32]>,
    tape: &mut [f32],
    starts: &[u32],
    t: usize,
    #[comptime] from: Span,
    #[comptime] config: CoreConfig,
) {
    #[unroll]
    for slot in 0..config.slots {
        let (start, end) = episode_rows(starts, slot, config);
        if start + t < end {
            for i in range_stepped(UNIT_POS as usize, from.size, config.units) {
                tape[(start + t) * from.size + i] = memory[(from.start + i) * config.slots + slot];
            }
        }
    }
}

/// Step `t` of the core, whose [values](CoreConfig::values) start at `first` and end the memory.
#[cube]
pub(crate) fn step_core<N: Size>(
    layer: &Layer<N>,
    memory: &mut Shared<[f32]>,
    tape: &mut CoreTape,
    starts: &[u32],
    t: usize,
    #[comptime] first: usize,
    #[comptime] config: CoreConfig,
) {
    let inputs = comptime!(Span::new(first, config.inputs + config.hidden));
    let hidden = comptime!(Span::new(first + config.inputs, config.hidden));
    let cell = comptime!(Span::new(hidden.start + config.hidden, config.hidden));
    let gates = comptime!(Span::new(cell.start + config.hidden, config.gates));
    let slots = comptime!(config.slots);
    write_tape(&*memory, &mut tape.inputs, starts, t, inputs, config);
    write_tape(&*memory, &mut tape.cells, starts, t, cell, config);
    linear::<N>(
        layer,
        memory,
        inputs,
        gates,
        comptime!(first + config.values()),
        comptime!(!config.lstm),
        config,
    );

    let stride = comptime!(config.hidden * config.slots);
    for i in range_stepped(UNIT_POS as usize, stride, config.units) {
        let at = gates.start * slots + i;
        if comptime!(config.lstm) {
            let input = sigmoid(memory[at]);
            let forget = sigmoid(memory[at + stride]);
            let candidate = safe_tanh(memory[at + 2 * stride]);
            let output = sigmoid(memory[at + 3 * stride]);
            let updated = forget * memory[cell.start * slots + i] + input * candidate;
            memory[at] = input;
            memory[at + stride] = forget;
            memory[at + 2 * stride] = candidate;
            memory[at + 3 * stride] = output;
            memory[cell.start * slots + i] = updated;
            memory[hidden.start * slots + i] = output * safe_tanh(updated);
        } else {
            memory[hidden.start * slots + i] = memory[at];
        }
    }
    sync_cube();
    write_tape(&*memory, &mut tape.gates, starts, t, gates, config);
    write_tape(&*memory, &mut tape.hidden, starts, t, hidden, config);
}
