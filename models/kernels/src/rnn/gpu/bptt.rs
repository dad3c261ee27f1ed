//! Back-propagation through time: one kernel for the recurrence, then products over all rows.

use burn::prelude::Tensor as BurnTensor;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::cell::{CoreTapeLaunch, Span, allocate, episode_rows, max_length, multiply};
use super::layout::CoreConfig;
use crate::backend::{from_gpu, gpu_view, into_gpu};
use crate::gpu::activation::safe_tanh;
use crate::gpu::launch::{arg, empty};
use crate::gpu::source_cache::launch_cached;
use crate::product::gpu::matrix::{Maps, Matrix, Windows};
use crate::product::gpu::multiply::Product;
use crate::weights::LinearParams;

/// What a forward kernel records of the core, as [`CoreTape`](super::cell::CoreTape) says.
pub(crate) struct Tape {
    config: CoreConfig,
    /// The first row of each episode, and then the number of rows.
    pub(crate) starts: CubeTensor,
    pub(crate) inputs: CubeTensor,
    cells: CubeTensor,
    gates: CubeTensor,
    pub(crate) hidden: CubeTensor,
}

impl Tape {
    pub(crate) fn new(config: CoreConfig, starts: CubeTensor, rows: usize) -> Self {
        let widths = [config.inputs + config.hidden, config.hidden, config.gates, config.hidden];
        let [inputs, cells, gates, hidden] = widths.map(|width| empty(&starts, [rows, width]));
        Self { config, starts, inputs, cells, gates, hidden }
    }

    pub(crate) fn arg(&self) -> CoreTapeLaunch {
        CoreTapeLaunch::new(arg(&self.inputs), arg(&self.cells), arg(&self.gates), arg(&self.hidden))
    }

    /// From the gradient of the hidden states to those of the core's layer, and of its input where `mask` is above 0.
    pub(crate) fn gradients(
        self,
        weight: BurnTensor<2>,
        upstream: BurnTensor<2>,
        mask: Option<&CubeTensor>,
    ) -> (LinearParams, CubeTensor) {
        let Self { config, starts, inputs, cells, gates, .. } = self;
        let to_hidden = into_gpu(weight.clone().narrow(0, config.inputs, config.hidden).transpose());
        let (workgroups, units) = config.grid(starts.meta.num_elements() - 1);
        let upstream = into_gpu(upstream);
        launch_cached!(
            recur::Recur where recur::N = config.vector_size, &gates.client, workgroups, units;
            arg(&starts) => [u32],
            arg(&upstream) => [f32],
            arg(&to_hidden) => [Vector<f32, recur::N>],
            arg(&cells) => [f32],
            arg(&gates) => [f32];
            config
        );
        let d_gates = Matrix::of(&gates);
        let d_input = input_gradient(d_gates.clone(), &gpu_view(weight), config.inputs, mask);
        (layer_gradients(Matrix::of(&inputs), d_gates), d_input)
    }
}

/// The gradient of the first `columns` of a layer's input, where `mask` is above 0.
pub(crate) fn input_gradient(
    d_output: Matrix,
    weight: &CubeTensor,
    columns: usize,
    mask: Option<&CubeTensor>,
) -> CubeTensor {
    let [rows, outputs] = d_output.size();
    let d_input = empty(weight, [rows, columns]);
    let weight = Matrix::new(Windows::pixels([columns, 1, 1, outputs]), Maps::new(weight));
    Product::new(d_output, weight).write(Matrix::of(&d_input).with_mask(mask.map(Maps::new)));
    d_input
}

pub(crate) fn layer_gradients(input: Matrix, d_output: Matrix) -> LinearParams {
    let [inputs, outputs] = [&input, &d_output].map(|matrix| matrix.size()[1]);
    let weight = empty(&input.values.buffer, [inputs, outputs]);
    let bias = empty(&weight, [outputs]);
    let mut product = Product::new(input.transposed(), d_output.transposed());
    product.sums = Some(Matrix::of(&bias));
    product.write(Matrix::of(&weight));
    LinearParams { weight: from_gpu(weight), bias: from_gpu(bias) }
}

/// Turns `gates` into the gradients of their pre-activations.
#[cube(launch)]
fn recur<N: Size>(
    starts: &[u32],
    upstream: &[f32],
    to_hidden: &[Vector<f32, N>],
    cells: &[f32],
    gates: &mut [f32],
    #[comptime] config: CoreConfig,
) {
    let slots = comptime!(config.slots);
    let hidden = comptime!(config.hidden);
    let d_gates = comptime!(Span::new(0, config.gates));
    let d_hidden = comptime!(Span::new(config.gates, hidden));
    let d_cell = comptime!(d_hidden.start + hidden);
    let scratch = comptime!(d_cell + hidden);
    let mut memory = allocate(scratch, config);

    let steps = max_length(starts, config);
    for back in 0..steps {
        #[unroll]
        for slot in 0..slots {
            let (start, end) = episode_rows(starts, slot, config);
            let row = start + steps - 1 - back;
            if row < end {
                for i in range_stepped(UNIT_POS as usize, hidden, config.units) {
                    let at = row * config.gates + i;
                    let local = i * slots + slot;
                    let d_h = memory[d_hidden.start * slots + local] + upstream[row * hidden + i];
                    if comptime!(config.lstm) {
                        let input = gates[at];
                        let forget = gates[at + hidden];
                        let candidate = gates[at + 2 * hidden];
                        let output = gates[at + 3 * hidden];
                        let cell_before = cells[row * hidden + i];
                        let tanh_cell = safe_tanh(forget * cell_before + input * candidate);
                        let d = memory[d_cell * slots + local] + d_h * output * (1.0 - tanh_cell * tanh_cell);
                        memory[d_cell * slots + local] = d * forget;
                        memory[local] = d * candidate * input * (1.0 - input);
                        memory[local + hidden * slots] = d * cell_before * forget * (1.0 - forget);
                        memory[local + 2 * hidden * slots] = d * input * (1.0 - candidate * candidate);
                        memory[local + 3 * hidden * slots] = d_h * tanh_cell * output * (1.0 - output);
                    } else {
                        memory[local] = select(gates[at] > 0.0, d_h, 0.0);
                    }
                    #[unroll]
                    for gate in 0..comptime!(config.gates / config.hidden) {
                        gates[at + gate * hidden] = memory[local + gate * hidden * slots];
                    }
                }
            }
        }
        sync_cube();
        multiply::<N>(to_hidden, &mut memory, d_gates, d_hidden, scratch, config);
        sync_cube();
    }
}
