//! The optimizer's step: the gradient's norm, then one pass over each parameter.

use std::cell::RefCell;
use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

use super::update::{NEGLIGIBLE, Parameter, Update};
use crate::backend::HostTensor;
use crate::cpu::memory::{LINE, prefetch};
use crate::cpu::simd::vectorised;
use crate::program::code::Program;
use crate::program::cpu::{BLOCK, Registers, map};
use crate::program::{Operand, Value};
use crate::transfer::{self, upload};

/// Elements that one thread takes at a time.
const CHUNK: usize = 1 << 15;

pub(crate) fn next_clip_state(gradients: &[&mut Tensor<1>], max_norm: f32, last: Tensor<1>) -> Tensor<1> {
    let gradients: Vec<HostTensor> =
        gradients.iter().map(|gradient| HostTensor::new((**gradient).clone())).collect();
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

/// Unlike other programs, it works in place.
pub(crate) fn apply(
    update: &Update,
    Parameter { values, gradient }: Parameter,
    clip_state: &Tensor<1>,
) -> Vec<Tensor<1>> {
    let device = clip_state.device();
    let gradient = HostTensor::new(gradient);
    let [scale, skipped] = HostTensor::new(clip_state.clone())[..] else {
        unreachable!("a clip state is two numbers")
    };
    if skipped > 0.0 {
        return values;
    }
    let recorded = RefCell::default();
    let mut traced = Value::placeholders(&recorded, 1 + values.len());
    let traced_gradient = traced.pop().expect("it is the last");
    // A tensor that nothing else shares hands over its memory.
    let mut values: Vec<Vec<f32>> = values.into_iter().map(transfer::values).collect();
    update(&mut traced, traced_gradient, &|value| {
        norm(&Program::with_outputs(&recorded, &[&[value]]), &values, &gradient, scale).beside(value)
    });
    let program = &Program::with_outputs(&recorded, &[&traced]);

    // Equal chunks end together.
    let size = gradient
        .len()
        .div_ceil(gradient.len().div_ceil(CHUNK).next_power_of_two())
        .max(1)
        .next_multiple_of(BLOCK);
    let mut chunks: Vec<_> = values.iter_mut().map(|values| values.chunks_mut(size)).collect();
    let jobs: Vec<(&[f32], Vec<&mut [f32]>)> = gradient
        .chunks(size)
        .map(|gradient| (gradient, chunks.iter_mut().flat_map(Iterator::next).collect()))
        .collect();
    jobs.into_par_iter()
        .for_each(|(gradient, mut values)| vectorised!(run(program, &mut values, gradient, scale)));
    values.into_iter().map(|values| upload(values, [gradient.len()], &device)).collect()
}

#[inline(always)]
fn run(program: &Program, values: &mut [&mut [f32]], gradient: &[f32], scale: f32) {
    let mut registers = Registers::new(program, BLOCK.min(gradient.len()));
    for block in blocks(0..gradient.len()) {
        evaluate(&mut registers, values, gradient, scale, &block);
        for (values, &from) in values.iter_mut().zip(&program.code.outputs[0]) {
            map(
                registers.get(from),
                &mut values[block.clone()],
                |x| if x.abs() < NEGLIGIBLE { 0.0 } else { x },
            );
        }
    }
}

/// The norm of the one output of `program`. It takes a pass of its own.
fn norm(program: &Program, values: &[Vec<f32>], gradient: &[f32], scale: f32) -> f64 {
    let of_chunk = |start: usize| {
        let mut registers = Registers::new(program, BLOCK.min(gradient.len()));
        let mut sum = 0.0;
        vectorised!(for block in blocks(start..gradient.len().min(start + CHUNK)) {
            evaluate(&mut registers, values, gradient, scale, &block);
            sum += sum_of_squares(&registers.get(program.code.outputs[0][0])[..block.len()]);
        });
        sum
    };
    let sums: Vec<f64> = (0..gradient.len()).into_par_iter().step_by(CHUNK).map(of_chunk).collect();
    sums.iter().sum::<f64>().sqrt()
}

fn blocks(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(BLOCK).map(move |start| start..range.end.min(start + BLOCK))
}

#[inline(always)]
fn evaluate(
    registers: &mut Registers,
    values: &[impl AsRef<[f32]>],
    gradient: &[f32],
    scale: f32,
    block: &Range<usize>,
) {
    registers.evaluate(
        block.len(),
        #[inline(always)]
        |_, slot, result| {
            let (values, factor) =
                values.get(slot).map_or((gradient, scale), |values| (values.as_ref(), 1.0));
            // A later block arrives while this one is computed.
            block.clone().step_by(LINE).for_each(|at| prefetch(values, at + 2 * BLOCK));
            map(&values[block.clone()], result, |value| value * factor);
        },
    );
}
