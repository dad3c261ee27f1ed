//! Reverse-mode differentiation of a program. The result computes the forward pass again, and keeps no tape.

use std::cell::RefCell;

use super::code::{Binary, Op, Program, Reduction, Unary};
use super::value::{Operand, Value};

impl Program {
    /// The program that gives the gradient of each `wanted` input.
    ///
    /// `upstream` has, for each output, the number of the input that holds its gradient, if any does.
    /// Beside each wanted input is the number of one to add to its gradient, likewise.
    pub(crate) fn gradient(&self, upstream: &[Option<usize>], wanted: &[(usize, Option<usize>)]) -> Self {
        let program = RefCell::new(self.clone());
        let value = |at| Value::at(&program, at);
        let load = |input, part, like: usize| {
            Value::push(&program, Op::Load(input, part), self.code.is_vector[like])
        };
        let mut adjoints = Adjoints(vec![None; self.code.ops.len()]);
        for (parts, input) in self.code.outputs.iter().zip(upstream) {
            let Some(input) = *input else { continue };
            let loads = Vec::from_iter(parts.iter().enumerate().map(|(part, &at)| load(input, part, at)));
            parts.iter().zip(loads).for_each(|(&at, adjoint)| adjoints.add(at, adjoint));
        }
        for (at, &op) in self.code.ops.iter().enumerate().rev() {
            if let Some(adjoint) = adjoints.0[at] {
                adjoints.pull_back(op, adjoint, value(at), value);
            }
        }

        let gradient = |&(input, addend): &(usize, Option<usize>)| {
            let loads = self.code.ops.iter().enumerate().filter_map(|(at, op)| match *op {
                Op::Load(loaded, part) if loaded == input => Some((at, part)),
                _ => None,
            });
            let of_part = |(at, part): (usize, usize)| {
                let adjoint = adjoints.0[at].unwrap_or_else(|| 0.0_f32.beside(value(at)));
                addend.map_or(adjoint, |addend| adjoint + load(addend, part, at)).at
            };
            loads.map(of_part).collect()
        };
        let outputs = wanted.iter().map(gradient).collect();
        let mut program = program.into_inner();
        program.code.outputs = outputs;
        program
    }

    /// Whether a gradient passes from each output to one of the `inputs`.
    pub(crate) fn reaches(&self, inputs: &[usize]) -> Vec<bool> {
        let mut reaches = Vec::new();
        for &op in &self.code.ops {
            reaches.push(match op {
                Op::Load(input, _) => inputs.contains(&input),
                Op::Unary(Unary::Detach | Unary::Floor, _) | Op::Binary(Binary::Less, ..) => false,
                mut op => op.operands().any(|operand| reaches[*operand]),
            });
        }
        self.code.outputs.iter().map(|parts| parts.iter().any(|&at| reaches[at])).collect()
    }
}

/// The gradient of each result so far.
struct Adjoints<'a>(Vec<Option<Value<'a>>>);

impl<'a> Adjoints<'a> {
    fn add(&mut self, at: usize, term: Value<'a>) {
        self.0[at] = Some(self.0[at].map_or(term, |sum| sum + term));
    }

    /// From the gradient `d` of the result `y` of `op` to those of its operands.
    fn pull_back(&mut self, op: Op, d: Value<'a>, y: Value<'a>, value: impl Fn(usize) -> Value<'a>) {
        match op {
            Op::Load(..) | Op::Constant(_) | Op::Iota | Op::Reduce(Reduction::Max, _) => {}
            Op::Broadcast(a) => self.add(a, d.sum()),
            Op::Reduce(Reduction::Sum, a) => self.add(a, d.broadcast(true)),
            Op::Unary(function, a) => match function {
                Unary::Sqrt => self.add(a, d * 0.5 / y),
                Unary::Exp => self.add(a, d * y),
                Unary::Ln => self.add(a, d / value(a)),
                Unary::Sin => self.add(a, d * value(a).cos()),
                Unary::Cos => self.add(a, -d * value(a).sin()),
                Unary::Tanh => self.add(a, d * (1.0 - y * y)),
                Unary::Sigmoid => self.add(a, d * y * (1.0 - y)),
                Unary::Floor | Unary::Detach => {}
            },
            Op::Binary(function, a, b) => {
                let [d_a, d_b] = match function {
                    Binary::Add => [d, d],
                    Binary::Sub => [d, -d],
                    Binary::Mul => [d * value(b), d * value(a)],
                    Binary::Div => [d / value(b), -d * y / value(b)],
                    Binary::Less => return,
                };
                self.add(a, d_a);
                self.add(b, d_b);
            }
            Op::Select(condition, a, b) => {
                self.add(a, value(condition).select(d, 0.0));
                self.add(b, value(condition).select(0.0, d));
            }
        }
    }
}
