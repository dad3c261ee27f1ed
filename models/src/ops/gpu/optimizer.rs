//! The optimizer's step: a few launches for the norm and the gate, and one for each parameter.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::{arg, empty, groups, upload};
use crate::ops::backend::{from_gpu, into_gpu};
use crate::ops::program::{Code, NEGLIGIBLE, Op, Program};

/// A workgroup size that every adapter allows.
const UNITS: usize = 128;
/// Gradients in one launch. Every adapter binds this many buffers and two more.
const BUNDLE: usize = 6;
/// Workgroups that share one bundle's sum of squares.
const SHARES: usize = 32;

pub(super) fn gate(gradients: &[BurnTensor<1>], limit: f32, last: BurnTensor<1>) -> BurnTensor<1> {
    let (last, units) = (into_gpu(last), CubeDim::new_1d(UNITS as u32));
    let bundles = gradients.chunks(BUNDLE);
    let (sums, next) = (empty(&last, [bundles.len() * SHARES]), empty(&last, [2]));
    for (index, bundle) in bundles.enumerate() {
        let bundle = bundle.iter().map(|gradient| arg(&into_gpu(gradient.clone()))).collect();
        sum_squares::launch(&last.client, groups(SHARES), units, bundle, arg(&sums), index * SHARES);
    }
    decide::launch(&last.client, groups(1), units, arg(&sums), arg(&last), arg(&next), limit);
    from_gpu(next)
}

/// The sum of `value` over the workgroup.
#[cube]
fn total(value: f32) -> f32 {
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
        for i in range_stepped(ABSOLUTE_POS, gradient.len(), comptime!(UNITS * SHARES)) {
            sum += gradient[i] * gradient[i];
        }
    }
    let sum = total(sum);
    if UNIT_POS == 0 {
        sums[first + CUBE_POS] = sum;
    }
}

#[cube(launch)]
fn decide(sums: &[f32], last: &[f32], next: &mut [f32], limit: f32) {
    let mut sum = 0.0f32;
    for i in range_stepped(UNIT_POS as usize, sums.len(), UNITS) {
        sum += sums[i];
    }
    let sum = total(sum);
    if UNIT_POS == 0 {
        // A shader compiler may assume that floats are finite, so the test is on the exponent's bits.
        let broken = (u32::reinterpret(sum) >> 23) & 0xff == 0xff;
        let norm = f32::sqrt(sum);
        next[0] = select(norm > limit, limit / norm, 1.0);
        next[1] = select(broken || last[1] > 0.0, last[1] + 1.0, 0.0);
    }
}

pub(super) fn apply(
    program: &Program,
    values: Vec<BurnTensor<1>>,
    gradient: BurnTensor<1>,
    gate: BurnTensor<1>,
) -> Vec<BurnTensor<1>> {
    let ([size], gradient) = (gradient.dims(), into_gpu(gradient));
    let inputs: Vec<_> = values.into_iter().map(into_gpu).collect();
    // Others may still hold the old buffers, so the results go to new ones.
    let outputs: Vec<_> = inputs.iter().map(|_| empty(&gradient, [size])).collect();
    run::launch(
        &gradient.client,
        groups(size.div_ceil(UNITS)),
        CubeDim::new_1d(UNITS as u32),
        inputs.iter().map(arg).collect(),
        outputs.iter().map(arg).collect(),
        arg(&gradient),
        arg(&into_gpu(gate)),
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
    gate: &[f32],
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
                Op::Gradient => gradient[i] * gate[0],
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
            outputs.index_mut(slot)[i] = select(gate[1] > 0.0, inputs.index(slot)[i], result);
        }
    }
}
