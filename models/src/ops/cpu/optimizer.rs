//! The optimizer's step: the gradient's norm, then one pass over each parameter.

use burn::prelude::*;
use rayon::prelude::*;

use super::simd::vectorised;
use crate::ops::backend::HostTensor;
use crate::ops::program::{NEGLIGIBLE, Op, Program};
use crate::ops::transfer::{self, upload};

/// Elements that one thread takes at a time.
const CHUNK: usize = 1 << 15;
/// Elements that one instruction handles. All results then fit the first-level cache.
const BLOCK: usize = 256;

pub(crate) fn next_clip_state(gradients: &[Tensor<1>], max_norm: f32, last: Tensor<1>) -> Tensor<1> {
    let gradients: Vec<HostTensor> = gradients.iter().cloned().map(HostTensor::new).collect();
    let chunks: Vec<&[f32]> = gradients.iter().flat_map(|gradient| gradient.chunks(CHUNK)).collect();
    let sums: Vec<f64> =
        chunks.par_iter().with_min_len(4).map(|chunk| vectorised!(sum_of_squares(chunk))).collect();
    let norm = sums.iter().sum::<f64>().sqrt();
    let device = last.device();
    let skipped = HostTensor::new(last)[1];
    let skipped = if skipped > 0.0 || !norm.is_finite() { skipped + 1.0 } else { 0.0 };
    upload(vec![(f64::from(max_norm) / norm).min(1.0) as f32, skipped], [2], &device)
}

#[inline(always)]
fn sum_of_squares(values: &[f32]) -> f64 {
    let (lines, rest) = values.as_chunks::<32>();
    let mut sums = [0.0; 32];
    for line in lines {
        for (sum, &value) in sums.iter_mut().zip(line) {
            *sum += f64::from(value) * f64::from(value);
        }
    }
    sums.into_iter().chain(rest.iter().map(|&value| f64::from(value).powi(2))).sum()
}

pub(crate) fn apply(
    program: &Program,
    values: Vec<Tensor<1>>,
    gradient: Tensor<1>,
    clip_state: Tensor<1>,
) -> Vec<Tensor<1>> {
    let device = clip_state.device();
    let gradient = HostTensor::new(gradient);
    let [scale, skipped] = HostTensor::new(clip_state)[..] else {
        unreachable!("a clip state is two numbers")
    };
    if skipped > 0.0 {
        return values;
    }
    // A tensor that nothing else shares hands over its memory.
    let mut values: Vec<Vec<f32>> = values.into_iter().map(transfer::values).collect();
    let mut chunks: Vec<_> = values.iter_mut().map(|values| values.chunks_mut(CHUNK)).collect();
    let jobs: Vec<(&[f32], Vec<&mut [f32]>)> = gradient
        .chunks(CHUNK)
        .map(|gradient| (gradient, chunks.iter_mut().flat_map(Iterator::next).collect()))
        .collect();
    jobs.into_par_iter()
        .for_each(|(gradient, mut values)| vectorised!(run(program, &mut values, gradient, scale)));
    values.into_iter().map(|values| upload(values, [gradient.len()], &device)).collect()
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Register([f32; BLOCK]);

#[inline(always)]
fn run(program: &Program, values: &mut [&mut [f32]], gradient: &[f32], scale: f32) {
    let initial =
        |op: &Op| Register([if let Op::Constant(slot) = *op { program.constants[slot] } else { 0.0 }; BLOCK]);
    let mut registers: Vec<Register> = program.code.ops.iter().map(initial).collect();
    for (gradient, start) in gradient.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
        let block = start..start + gradient.len();
        for (at, op) in program.code.ops.iter().enumerate() {
            let (known, rest) = registers.split_at_mut(at);
            let result = &mut rest[0].0;
            match *op {
                Op::Constant(_) => {}
                Op::Load(slot) => result[..block.len()].copy_from_slice(&values[slot][block.clone()]),
                Op::Gradient => combine(result, gradient, gradient, |g, _| g * scale),
                Op::Add(a, b) => combine(result, &known[a].0, &known[b].0, |a, b| a + b),
                Op::Sub(a, b) => combine(result, &known[a].0, &known[b].0, |a, b| a - b),
                Op::Mul(a, b) => combine(result, &known[a].0, &known[b].0, |a, b| a * b),
                Op::Div(a, b) => combine(result, &known[a].0, &known[b].0, |a, b| a / b),
                Op::Sqrt(a) => combine(result, &known[a].0, &known[a].0, |a, _| a.sqrt()),
            }
        }
        for (values, &from) in values.iter_mut().zip(&program.code.stores) {
            let result = &registers[from].0;
            combine(
                &mut values[block.clone()],
                result,
                result,
                |x, _| if x.abs() < NEGLIGIBLE { 0.0 } else { x },
            );
        }
    }
}

#[inline(always)]
fn combine(result: &mut [f32], left: &[f32], right: &[f32], op: impl Fn(f32, f32) -> f32) {
    for ((result, &a), &b) in result.iter_mut().zip(left).zip(right) {
        *result = op(a, b);
    }
}
