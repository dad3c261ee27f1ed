//! From tensors to a program, and from its results back to tensors in Burn's graph.

use std::cell::RefCell;

use burn::prelude::*;

use super::code::{Op, Program};
#[cfg(feature = "wgpu")]
use super::gpu;
use super::value::Value;
use super::{cpu, plain};
use crate::backend::{MAX_INPUTS, attach_all, erase, tracked};
use crate::choice::{Target, takes_kernels};

/// Traces a function of one row of some matrices, and runs it on all their rows as one kernel, as JAX's `vmap` and
/// `jit` do. Its gradient is one kernel too.
///
/// A matrix of one row is broadcast. All vectors of a tracer are equally long.
///
/// ```
/// use foveate_kernels::{RowTracer, backend, upload, values};
///
/// let tracer = RowTracer::default();
/// let point = tracer.vector(upload(vec![3.0, 4.0, 5.0, 12.0], [2, 2], &backend::flex()));
/// assert_eq!(values(tracer.output(point.square().sum().sqrt())), [5.0, 13.0]);
/// ```
#[derive(Default)]
pub struct RowTracer {
    program: RefCell<Program>,
    inputs: RefCell<Vec<Tensor<2>>>,
}

impl RowTracer {
    /// The `K` equal parts of a row of `matrix`, each as a vector, or as a scalar if it has one column.
    ///
    /// # Panics
    /// If there are no such parts, or other vectors have another length.
    pub fn vectors<const K: usize>(&self, matrix: Tensor<2>) -> [Value<'_>; K] {
        let [_, columns] = matrix.dims();
        let parts = self.chunks(matrix, columns.div_ceil(K)).try_into();
        parts.unwrap_or_else(|_| panic!("a row of {columns} has no {K} equal parts"))
    }

    /// A whole row of `matrix`.
    pub fn vector(&self, matrix: Tensor<2>) -> Value<'_> {
        self.vectors::<1>(matrix)[0]
    }

    /// Each number of a row of `matrix`.
    pub fn scalars(&self, matrix: Tensor<2>) -> Vec<Value<'_>> {
        self.chunks(matrix, 1)
    }

    /// The column and the row of each cell of a square, as vectors.
    pub fn grid(&self, side: usize) -> [Value<'_>; 2] {
        self.set_width(side * side);
        let index = self.index();
        let row = ((index + 0.5) / side as f32).floor();
        [index - row * side as f32, row]
    }

    /// The vector 0, 1, 2…
    pub fn index(&self) -> Value<'_> {
        Value::push(&self.program, Op::Iota, true)
    }

    fn set_width(&self, width: usize) {
        let known = std::mem::replace(&mut self.program.borrow_mut().code.width, width);
        assert!(known == 1 || known == width, "vectors of {known} and of {width} cannot meet");
    }

    /// A row of `matrix`, cut into vectors of `width`.
    pub fn chunks(&self, matrix: Tensor<2>, width: usize) -> Vec<Value<'_>> {
        let [_, columns] = matrix.dims();
        assert!(columns.is_multiple_of(width), "a row of {columns} is no whole number of vectors of {width}");
        if width > 1 {
            self.set_width(width);
        }
        let input = self.inputs.borrow().len();
        let parts = 0..columns / width;
        self.inputs.borrow_mut().push(matrix);
        parts.map(|part| Value::push(&self.program, Op::Load(input, part), width > 1)).collect()
    }

    /// A matrix for each list, with its values side by side. Where one of them is a vector, all become so.
    pub fn outputs<const N: usize>(&self, outputs: [&[Value]; N]) -> [Tensor<2>; N] {
        self.run(&outputs).try_into().expect("there is a matrix for each output")
    }

    /// One such matrix.
    pub fn matrix(&self, values: &[Value]) -> Tensor<2> {
        self.run(&[values]).remove(0)
    }

    /// `value` in each row.
    pub fn output(&self, value: Value) -> Tensor<2> {
        self.matrix(&[value])
    }

    /// The mean of `value` over all rows and all its numbers.
    pub fn mean(&self, value: Value) -> Tensor<1> {
        let count = self.rows() * self.program.borrow().code.size(value.at);
        sum(self.output(value / count as f32))
    }

    fn rows(&self) -> usize {
        self.inputs.borrow().iter().map(|input| input.dims()[0]).find(|&rows| rows != 1).unwrap_or(1)
    }

    /// [`outputs`](Self::outputs) for any number of them.
    pub(crate) fn run(&self, outputs: &[&[Value]]) -> Vec<Tensor<2>> {
        let program = Program::with_outputs(&self.program, outputs);
        let rows = self.rows();
        let broadcast = |input: &Tensor<2>| match input.dims() {
            [own_rows, _] if own_rows == rows => input.clone(),
            _ => repeat_row(input.clone(), rows),
        };
        let inputs = Vec::from_iter(self.inputs.borrow().iter().map(broadcast));
        let parents = Vec::from_iter(inputs.iter().map(tracked));
        let wanted = Vec::from_iter((0..inputs.len()).filter(|&input| parents[input].is_some()));
        if wanted.len() > MAX_INPUTS || !inputs.iter().all(takes_kernels) {
            return plain::run(&program, &inputs);
        }

        let is_autodiff = inputs.iter().any(Tensor::is_autodiff);
        let mut inputs = Vec::from_iter(inputs.into_iter().map(Tensor::without_autodiff));
        let results = execute(&program, &inputs);
        if !is_autodiff {
            return results;
        }
        let reaches = program.reaches(&wanted);
        let outputs =
            results.iter().zip(reaches).map(|(result, reaches)| reaches.then(|| erase(result.clone())));
        let attached = attach_all(parents, outputs.collect(), move |upstream, addends| {
            let mut append = |gradient: Option<_>| {
                inputs.push(Tensor::from_dispatch(gradient?));
                Some(inputs.len() - 1)
            };
            let upstream = Vec::from_iter(upstream.into_iter().map(&mut append));
            let addends = Vec::from_iter(addends.into_iter().map(append));
            let sums = Vec::from_iter(wanted.iter().map(|&input| (input, addends[input])));
            let mut gradients = execute(&program.gradient(&upstream, &sums), &inputs).into_iter().map(erase);
            (0..addends.len())
                .map(|input| wanted.contains(&input).then(|| gradients.next()).flatten())
                .collect()
        });
        let result = |(result, attached): (Tensor<2>, Option<_>)| {
            attached.map_or_else(|| result.autodiff(), Tensor::from_dispatch)
        };
        results.into_iter().zip(attached).map(result).collect()
    }
}

/// Runs `program` without autodiff.
fn execute(program: &Program, inputs: &[Tensor<2>]) -> Vec<Tensor<2>> {
    let (program, mut needed) = program.pruned();
    // A result that is constant still takes its rows and its device from an input.
    if needed.is_empty() {
        needed.push(0);
    }
    let inputs = Vec::from_iter(needed.into_iter().map(|input| inputs[input].clone()));
    match Target::of(&inputs[0].device()) {
        Target::Cpu => cpu::run(&program, &inputs),
        #[cfg(feature = "wgpu")]
        Target::Gpu if gpu::fits(&program, &inputs) => gpu::run(program, inputs),
        _ => plain::run(&program, &inputs),
    }
}

/// A view of `row` as so many `rows`.
fn repeat_row(row: Tensor<2>, rows: usize) -> Tensor<2> {
    #[cfg(feature = "wgpu")]
    if tracked(&row).is_some() && takes_gpu_kernels(&row) {
        return crate::linear::gpu::repeat_row(row, rows);
    }
    let [_, columns] = row.dims();
    row.expand([rows, columns])
}

/// The sum of all numbers of `matrix`.
fn sum(matrix: Tensor<2>) -> Tensor<1> {
    #[cfg(feature = "wgpu")]
    if takes_gpu_kernels(&matrix) {
        return crate::linear::gpu::sum(matrix);
    }
    matrix.sum()
}

#[cfg(feature = "wgpu")]
fn takes_gpu_kernels(matrix: &Tensor<2>) -> bool {
    takes_kernels(matrix) && Target::of(&matrix.device()) == Target::Gpu
}
