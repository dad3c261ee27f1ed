//! A program in Burn's operations, with Burn's gradient. This is the reference.

use burn::prelude::*;
use burn::tensor::activation::sigmoid;

use super::code::{Binary, Op, Program, Reduction, Unary};
use crate::activation::tanh;

/// All `inputs` have the same rows.
pub(crate) fn run(Program { code, constants }: &Program, inputs: &[Tensor<2>]) -> Vec<Tensor<2>> {
    let [rows, _] = inputs[0].dims();
    let device = inputs[0].device();
    let dtype = inputs[0].dtype();
    let mut results: Vec<Tensor<2>> = Vec::new();
    for (at, &op) in code.ops.iter().enumerate() {
        let size = code.size(at);
        let result = |at: usize| results[at].clone();
        results.push(match op {
            Op::Load(input, part) => inputs[input].clone().narrow(1, part * size, size),
            Op::Constant(slot) => Tensor::full([rows, size], constants[slot], (&device, dtype)),
            Op::Iota => {
                let columns = Tensor::<1, Int>::arange(0..size as i64, &device).float().cast(dtype);
                columns.unsqueeze::<2>().expand([rows, size])
            }
            Op::Broadcast(a) => result(a).expand([rows, size]),
            Op::Reduce(Reduction::Sum, a) => result(a).sum_dim(1),
            Op::Reduce(Reduction::Max, a) => result(a).max_dim(1),
            Op::Unary(function, a) => unary(function, result(a)),
            Op::Binary(Binary::Add, a, b) => result(a) + result(b),
            Op::Binary(Binary::Sub, a, b) => result(a) - result(b),
            Op::Binary(Binary::Mul, a, b) => result(a) * result(b),
            Op::Binary(Binary::Div, a, b) => result(a) / result(b),
            Op::Binary(Binary::Less, a, b) => result(a).lower(result(b)).float().cast(dtype),
            Op::Select(condition, a, b) => {
                result(b).mask_where(result(condition).greater_elem(0.0), result(a))
            }
        });
    }
    let output = |parts: &Vec<usize>| Tensor::cat(parts.iter().map(|&at| results[at].clone()).collect(), 1);
    code.outputs.iter().map(output).collect()
}

fn unary(function: Unary, x: Tensor<2>) -> Tensor<2> {
    match function {
        Unary::Sqrt => x.sqrt(),
        Unary::Exp => x.exp(),
        Unary::Ln => x.log(),
        Unary::Sin => x.sin(),
        Unary::Cos => x.cos(),
        Unary::Tanh => tanh(x),
        Unary::Sigmoid => sigmoid(x),
        Unary::Floor => x.detach().floor(),
        Unary::Detach => x.detach(),
    }
}
