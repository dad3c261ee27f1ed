//! Interprets a program. Each instruction takes a block of rows, which keeps its loop in vector code.

use burn::prelude::*;
use rayon::prelude::*;

use super::code::{Binary, Op, Program, Reduction, Unary};
use crate::backend::HostTensor;
use crate::cpu::activation::{exp, sigmoid, tanh};
use crate::cpu::memory::LINE;
use crate::cpu::simd::vectorised;
use crate::transfer::upload;

/// Numbers that one instruction handles. All results then fit the first-level cache.
pub(crate) const BLOCK: usize = 256;
/// Blocks that one thread takes at a time.
const BLOCKS_PER_JOB: usize = 32;

/// All `inputs` have the same rows.
pub(crate) fn run(program: &Program, inputs: &[Tensor<2>]) -> Vec<Tensor<2>> {
    let code = &program.code;
    let [rows, _] = inputs[0].dims();
    let hosts = Vec::from_iter(inputs.iter().cloned().map(HostTensor::new));
    let matrices = Vec::from_iter(hosts.iter().map(|values| (&**values, values.len() / rows)));
    let columns = Vec::from_iter(code.output_columns());
    let mut outputs = Vec::from_iter(columns.iter().map(|columns| vec![0.0; rows * columns]));

    let block_rows = (BLOCK / code.width).clamp(1, rows);
    let job_rows = block_rows * BLOCKS_PER_JOB;
    let mut bands = Vec::from_iter(
        outputs.iter_mut().zip(&columns).map(|(values, columns)| values.chunks_mut(job_rows * columns)),
    );
    let job = |first: usize| (first, Vec::from_iter(bands.iter_mut().flat_map(Iterator::next)));
    Vec::from_iter((0..rows).step_by(job_rows).map(job)).into_par_iter().for_each(|(first, mut bands)| {
        let mut registers = Registers::new(program, block_rows);
        vectorised!(for start in (first..rows.min(first + job_rows)).step_by(block_rows) {
            let count = block_rows.min(rows - start);
            registers.evaluate(count, |input, part, result| {
                let (values, columns) = matrices[input];
                let size = result.len() / count;
                copy_rows(&values[start * columns + part * size..], columns, result, size, [count, size]);
            });
            for ((parts, band), &columns) in code.outputs.iter().zip(&mut bands).zip(&columns) {
                for (part, &at) in parts.iter().enumerate() {
                    let size = code.size(at);
                    let target = &mut band[(start - first) * columns + part * size..];
                    copy_rows(registers.get(at), size, target, columns, [count, size]);
                }
            }
        });
    });
    let device = inputs[0].device();
    outputs
        .into_iter()
        .zip(columns)
        .map(|(values, columns)| upload(values, [rows, columns], &device))
        .collect()
}

/// Copies so many `rows` of `size`, which lie a pitch apart.
#[inline(always)]
fn copy_rows(from: &[f32], from_pitch: usize, to: &mut [f32], to_pitch: usize, [rows, size]: [usize; 2]) {
    if from_pitch == to_pitch {
        to[..rows * size].copy_from_slice(&from[..rows * size]);
    } else if size == 1 {
        (0..rows).for_each(|row| to[row * to_pitch] = from[row * from_pitch]);
    } else {
        (0..rows)
            .for_each(|row| to[row * to_pitch..][..size].copy_from_slice(&from[row * from_pitch..][..size]));
    }
}

/// The result of each instruction, for one block of rows.
pub(crate) struct Registers<'a> {
    program: &'a Program,
    values: Vec<f32>,
    /// Where each result starts, at the start of a cache line.
    starts: Vec<usize>,
}

impl<'a> Registers<'a> {
    pub(crate) fn new(program: &'a Program, rows: usize) -> Self {
        let code = &program.code;
        let size = |at: usize| (rows * code.size(at)).next_multiple_of(LINE);
        let mut values = vec![0.0_f32; LINE + (0..code.ops.len()).map(size).sum::<usize>()];
        let mut starts = vec![values.as_ptr().align_offset(4 * LINE).min(LINE)];
        for (at, &op) in code.ops.iter().enumerate() {
            let result = &mut values[starts[at]..][..size(at)];
            match op {
                Op::Constant(slot) => result.fill(program.constants[slot]),
                Op::Iota => {
                    result.iter_mut().zip((0..code.width).cycle()).for_each(|(to, at)| *to = at as f32)
                }
                _ => {}
            }
            starts.push(starts[at] + size(at));
        }
        Self { program, values, starts }
    }

    pub(crate) fn get(&self, at: usize) -> &[f32] {
        &self.values[self.starts[at]..self.starts[at + 1]]
    }

    /// `load` fills its last argument with a part of an input.
    #[inline(always)]
    pub(crate) fn evaluate(&mut self, rows: usize, load: impl Fn(usize, usize, &mut [f32])) {
        let code = &self.program.code;
        for (at, &op) in code.ops.iter().enumerate() {
            let (known, rest) = self.values.split_at_mut(self.starts[at]);
            let result = &mut rest[..rows * code.size(at)];
            let operand = |at: usize| &known[self.starts[at]..];
            match op {
                Op::Constant(_) | Op::Iota => {}
                Op::Load(input, part) => load(input, part, result),
                Op::Broadcast(a) => {
                    result
                        .chunks_exact_mut(code.width)
                        .zip(operand(a))
                        .for_each(|(row, &value)| row.fill(value));
                }
                Op::Reduce(reduction, a) => {
                    for (result, row) in result.iter_mut().zip(operand(a).chunks_exact(code.width)) {
                        *result = match reduction {
                            Reduction::Sum => reduce(row, 0.0, |a, b| a + b),
                            Reduction::Max => reduce(row, f32::NEG_INFINITY, f32::max),
                        };
                    }
                }
                Op::Unary(function, a) => unary(function, operand(a), result),
                Op::Binary(function, a, b) => binary(function, operand(a), operand(b), result),
                Op::Select(condition, a, b) => {
                    let operands = operand(condition).iter().zip(operand(a)).zip(operand(b));
                    for (result, ((&condition, &a), &b)) in result.iter_mut().zip(operands) {
                        *result = if condition > 0.0 { a } else { b };
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn unary(function: Unary, x: &[f32], result: &mut [f32]) {
    match function {
        Unary::Sqrt => map(x, result, f32::sqrt),
        Unary::Exp => map(x, result, exp),
        Unary::Ln => map(x, result, f32::ln),
        Unary::Sin => map(x, result, f32::sin),
        Unary::Cos => map(x, result, f32::cos),
        Unary::Tanh => map(x, result, tanh),
        Unary::Sigmoid => map(x, result, sigmoid),
        Unary::Floor => map(x, result, f32::floor),
        Unary::Detach => map(x, result, |x| x),
    }
}

#[inline(always)]
fn binary(function: Binary, a: &[f32], b: &[f32], result: &mut [f32]) {
    match function {
        Binary::Add => combine(a, b, result, |a, b| a + b),
        Binary::Sub => combine(a, b, result, |a, b| a - b),
        Binary::Mul => combine(a, b, result, |a, b| a * b),
        Binary::Div => combine(a, b, result, |a, b| a / b),
        Binary::Less => combine(a, b, result, |a, b| if a < b { 1.0 } else { 0.0 }),
    }
}

#[inline(always)]
pub(crate) fn map(x: &[f32], result: &mut [f32], function: impl Fn(f32) -> f32) {
    for (result, &x) in result.iter_mut().zip(x) {
        *result = function(x);
    }
}

#[inline(always)]
fn combine(left: &[f32], right: &[f32], result: &mut [f32], function: impl Fn(f32, f32) -> f32) {
    for ((result, &a), &b) in result.iter_mut().zip(left).zip(right) {
        *result = function(a, b);
    }
}

/// With a partial result for each lane, since the compiler may not reorder a sum.
#[inline(always)]
fn reduce(row: &[f32], neutral: f32, function: impl Fn(f32, f32) -> f32) -> f32 {
    let (lines, rest) = row.as_chunks::<8>();
    let of_rest = rest.iter().copied().fold(neutral, &function);
    if lines.is_empty() {
        return of_rest;
    }
    let mut lanes = [neutral; 8];
    for line in lines {
        lanes.iter_mut().zip(line).for_each(|(lane, &value)| *lane = function(*lane, value));
    }
    lanes.into_iter().fold(of_rest, function)
}
