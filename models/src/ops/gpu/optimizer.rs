//! The optimizer's step: a few launches for the norm and the clip state, and one for each parameter.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::launch::{arg, empty, upload, workgroups};
use crate::ops::backend::{from_gpu, into_gpu};
use crate::ops::program::{Code, NEGLIGIBLE, Op, Program};

/// A workgroup size that every adapter allows.
const UNITS: usize = 128;
/// Gradients in one launch. Every adapter binds this many buffers and two more.
const GRADIENTS_PER_LAUNCH: usize = 6;
/// Workgroups that share one launch's sum of squares.
const PARTIAL_SUMS: usize = 32;

pub(crate) fn next_clip_state(
    gradients: &[BurnTensor<1>],
    max_norm: f32,
    last: BurnTensor<1>,
) -> BurnTensor<1> {
    let last = into_gpu(last);
    let units = CubeDim::new_1d(UNITS as u32);
    let chunks = gradients.chunks(GRADIENTS_PER_LAUNCH);
    let sums = empty(&last, [chunks.len() * PARTIAL_SUMS]);
    let next = empty(&last, [2]);
    for (index, chunk) in chunks.enumerate() {
        let chunk = chunk.iter().map(|gradient| arg(&into_gpu(gradient.clone()))).collect();
        sum_squares::launch(
            &last.client,
            workgroups(PARTIAL_SUMS),
            units,
            chunk,
            arg(&sums),
            index * PARTIAL_SUMS,
        );
    }
    write_clip_state::launch(
        &last.client,
        workgroups(1),
        units,
        arg(&sums),
        arg(&last),
        arg(&next),
        max_norm,
    );
    from_gpu(next)
}

/// The sum of `value` over the workgroup.
#[cube]
fn workgroup_sum(value: f32) -> f32 {
    let mut values = Shared::<[f32]>::new_slice(UNITS);
    values[UNIT_POS as usize] = value;
    sync_cube();
    let mut sum = 0.0f32;
    for unit in 0..UNITS {
        sum += values[unit];
    }
    sum
}

#[cube(launch)]
fn sum_squares(gradients: &Sequence<Box<[f32]>>, sums: &mut [f32], first: usize) {
    let mut sum = 0.0f32;
    #[unroll]
    for index in 0..gradients.len() {
        let gradient = gradients.index(index);
        for i in range_stepped(ABSOLUTE_POS, gradient.len(), comptime!(UNITS * PARTIAL_SUMS)) {
            sum += gradient[i] * gradient[i];
        }
    }
    let sum = workgroup_sum(sum);
    if UNIT_POS == 0 {
        sums[first + CUBE_POS] = sum;
    }
}

#[cube(launch)]
fn write_clip_state(sums: &[f32], last: &[f32], next: &mut [f32], max_norm: f32) {
    let mut sum = 0.0f32;
    for i in range_stepped(UNIT_POS as usize, sums.len(), UNITS) {
        sum += sums[i];
    }
    let sum = workgroup_sum(sum);
    if UNIT_POS == 0 {
        // A shader compiler may assume that floats are finite, so the test is on the exponent's bits.
        let non_finite = (u32::reinterpret(sum) >> 23) & 0xff == 0xff;
        let norm = f32::sqrt(sum);
        next[0] = select(norm > max_norm, max_norm / norm, 1.0);
        next[1] = select(non_finite || last[1] > 0.0, last[1] + 1.0, 0.0);
    }
}

pub(crate) fn apply(
    program: &Program,
    values: Vec<BurnTensor<1>>,
    gradient: BurnTensor<1>,
    clip_state: BurnTensor<1>,
) -> Vec<BurnTensor<1>> {
    let [size] = gradient.dims();
    let gradient = into_gpu(gradient);
    let inputs: Vec<_> = values.into_iter().map(into_gpu).collect();
    // Others may still hold the old buffers, so the results go to new ones.
    let outputs: Vec<_> = inputs.iter().map(|_| empty(&gradient, [size])).collect();
    run::launch(
        &gradient.client,
        workgroups(size.div_ceil(UNITS)),
        CubeDim::new_1d(UNITS as u32),
        inputs.iter().map(arg).collect(),
        outputs.iter().map(arg).collect(),
        arg(&gradient),
        arg(&into_gpu(clip_state)),
        upload(&gradient, &program.constants),
        program.code.clone(),
    );
    outputs.into_iter().map(from_gpu).collect()
}

/// The loops over `code` unroll while the kernel compiles, and leave straight arithmetic.
#[cube(launch)]
fn run(
    inputs: &Sequence<Box<[f32]>>,
    outputs: &mut Sequence<Box<[f32]>>,
    gradient: &[f32],
    clip_state: &[f32],
    constants: &[f32],
    #[comptime] code: Code,
) {
    let i = ABSOLUTE_POS;
    if i < gradient.len() {
        let mut results = Sequence::<f32>::new();
        #[unroll]
        for at in 0..comptime!(code.ops.len()) {
            let result = match comptime!(code.ops[at]) {
                Op::Load(slot) => inputs.index(slot)[i],
                Op::Gradient => gradient[i] * clip_state[0],
                Op::Constant(slot) => constants[slot],
                Op::Add(a, b) => results[a] + results[b],
                Op::Sub(a, b) => results[a] - results[b],
                Op::Mul(a, b) => results[a] * results[b],
                Op::Div(a, b) => results[a] / results[b],
                Op::Sqrt(a) => f32::sqrt(results[a]),
            };
            results.push(result);
        }
        #[unroll]
        for slot in 0..comptime!(code.stores.len()) {
            let result = results[comptime!(code.stores[slot])];
            let result = select(f32::abs(result) < NEGLIGIBLE, 0.0, result);
            outputs.index_mut(slot)[i] = select(clip_state[1] > 0.0, inputs.index(slot)[i], result);
        }
    }
}
