//! Compiles a program into a kernel. The loops over its code unroll, and leave straight arithmetic.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::code::{Binary, Code, Op, Program, Reduction, Unary};
use crate::backend::{from_gpu, gpu_view};
use crate::gpu::activation::{safe_tanh, sigmoid};
use crate::gpu::launch::{UNITS, arg, empty, max_bindings, threads, units};
use crate::gpu::source_cache::launch_cached;
use crate::product::gpu::matrix::Maps as HostMaps;
use crate::product::gpu::matrix_access::{Maps, element};

/// Where a vector is reduced, its row lies within one workgroup, and a thread has from so many of its numbers…
const MIN_DEPTH: usize = 4;
/// …to so many.
const MAX_DEPTH: usize = 16;

/// How the rows are laid out over threads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Layout {
    code: Code,
    /// The threads of a row.
    lanes: usize,
    /// The numbers of a vector that one of them has.
    depth: usize,
    /// Where each result's first number is among those of a thread.
    starts: Vec<usize>,
}

impl Layout {
    fn new(code: Code) -> Self {
        let lanes = match code.ops.iter().any(|op| matches!(op, Op::Reduce(..))) {
            true => code.width.div_ceil(MIN_DEPTH).next_power_of_two().min(UNITS),
            false => code.width,
        };
        let depth = code.width.div_ceil(lanes);
        let mut starts = vec![0];
        for (at, &is_vector) in code.is_vector.iter().enumerate() {
            starts.push(starts[at] + if is_vector { depth } else { 1 });
        }
        Self { code, lanes, depth, starts }
    }

    fn count(&self, at: usize) -> usize {
        self.starts[at + 1] - self.starts[at]
    }
}

/// Whether the adapter can run `program` as one kernel.
pub(crate) fn fits(Program { code, .. }: &Program, inputs: &[BurnTensor<2>]) -> bool {
    let is_reduced = code.ops.iter().any(|op| matches!(op, Op::Reduce(..)));
    inputs.len() + code.outputs.len() <= max_bindings(&gpu_view(inputs[0].clone()))
        && (!is_reduced || code.width <= MAX_DEPTH * UNITS)
}

/// All `inputs` have the same rows.
pub(crate) fn run(Program { code, constants }: Program, inputs: Vec<BurnTensor<2>>) -> Vec<BurnTensor<2>> {
    let [rows, _] = inputs[0].dims();
    let inputs = Vec::from_iter(inputs.into_iter().map(gpu_view));
    let outputs = Vec::from_iter(code.output_columns().map(|columns| empty(&inputs[0], [rows, columns])));
    let layout = Layout::new(code);
    let count = threads(rows * layout.lanes);
    launch_cached!(
        evaluate::Evaluate, &inputs[0].client, count, units();
        inputs.iter().map(|input| HostMaps::new(input).arg()).collect() => Sequence<Maps>,
        outputs.iter().map(arg).collect() => Sequence<Box<[f32]>>,
        constants.into_iter().collect() => Sequence<f32>,
        rows => usize;
        layout
    );
    outputs.into_iter().map(from_gpu).collect()
}

#[cube(launch)]
fn evaluate(
    inputs: &Sequence<Maps>,
    outputs: &mut Sequence<Box<[f32]>>,
    constants: &Sequence<f32>,
    rows: usize,
    #[comptime] layout: Layout,
) {
    let lanes = comptime!(layout.lanes);
    let width = comptime!(layout.code.width);
    let lane = ABSOLUTE_POS % lanes;
    let exists = ABSOLUTE_POS / lanes < rows;
    // Threads past the end go along, since a reduction waits for all.
    let row = usize::min(ABSOLUTE_POS / lanes, rows - 1);
    let mut shared = Shared::<[f32]>::new_slice(UNITS);

    let mut results = Sequence::<f32>::new();
    #[unroll]
    for at in 0..comptime!(layout.code.ops.len()) {
        let size = comptime!(layout.code.size(at));
        #[unroll]
        for d in 0..comptime!(layout.count(at)) {
            let result = match comptime!(layout.code.ops[at]) {
                Op::Load(input, part) => {
                    element(inputs.index(input), row, part * size + usize::min(lane + d * lanes, size - 1))
                }
                Op::Constant(slot) => constants[slot],
                Op::Iota => f32::cast_from(lane + d * lanes),
                Op::Broadcast(a) => results[comptime!(layout.starts[a])],
                Op::Reduce(reduction, a) => {
                    let first = comptime!(layout.starts[a]);
                    let mut own = neutral(reduction);
                    #[unroll]
                    for i in 0..comptime!(layout.depth) {
                        let next = combine(own, results[comptime!(first + i)], reduction);
                        own = select(lane + i * lanes < width, next, own);
                    }
                    over_lanes(&mut shared, own, lanes, reduction)
                }
                Op::Unary(function, a) => unary(results[comptime!(layout.starts[a] + d)], function),
                Op::Binary(function, a, b) => binary(
                    results[comptime!(layout.starts[a] + d)],
                    results[comptime!(layout.starts[b] + d)],
                    function,
                ),
                Op::Select(condition, a, b) => select(
                    results[comptime!(layout.starts[condition] + d)] > 0.0,
                    results[comptime!(layout.starts[a] + d)],
                    results[comptime!(layout.starts[b] + d)],
                ),
            };
            results.push(result);
        }
    }

    #[unroll]
    for output in 0..comptime!(layout.code.outputs.len()) {
        let parts = comptime!(layout.code.outputs[output].len());
        #[unroll]
        for part in 0..parts {
            let at = comptime!(layout.code.outputs[output][part]);
            let size = comptime!(layout.code.size(at));
            #[unroll]
            for d in 0..comptime!(layout.count(at)) {
                let column = lane + d * lanes;
                if exists && column < size {
                    outputs.index_mut(output)[(row * parts + part) * size + column] =
                        results[comptime!(layout.starts[at] + d)];
                }
            }
        }
    }
}

/// Reduces `own` over the `lanes` threads of a row.
#[cube]
fn over_lanes(
    shared: &mut Shared<[f32]>,
    own: f32,
    #[comptime] lanes: usize,
    #[comptime] reduction: Reduction,
) -> f32 {
    let mut all = own;
    if comptime!(lanes > 1) {
        let unit = UNIT_POS as usize;
        shared[unit] = own;
        sync_cube();
        all = neutral(reduction);
        for lane in 0..lanes {
            all = combine(all, shared[unit / lanes * lanes + lane], reduction);
        }
        sync_cube();
    }
    all
}

#[cube]
fn neutral(#[comptime] reduction: Reduction) -> f32 {
    f32::new(comptime!(if reduction == Reduction::Sum { 0.0 } else { f32::MIN }))
}

#[cube]
fn combine(a: f32, b: f32, #[comptime] reduction: Reduction) -> f32 {
    match comptime!(reduction) {
        Reduction::Sum => a + b,
        Reduction::Max => f32::max(a, b),
    }
}

#[cube]
fn unary(x: f32, #[comptime] function: Unary) -> f32 {
    match comptime!(function) {
        Unary::Sqrt => f32::sqrt(x),
        Unary::Exp => f32::exp(x),
        Unary::Ln => f32::ln(x),
        Unary::Sin => f32::sin(x),
        Unary::Cos => f32::cos(x),
        Unary::Tanh => safe_tanh(x),
        Unary::Sigmoid => sigmoid(x),
        Unary::Floor => f32::floor(x),
        Unary::Detach => x,
    }
}

#[cube]
fn binary(a: f32, b: f32, #[comptime] function: Binary) -> f32 {
    match comptime!(function) {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Less => select(a < b, 1.0, 0.0),
    }
}
