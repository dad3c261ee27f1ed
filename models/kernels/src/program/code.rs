//! A program's instructions.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Sqrt,
    Exp,
    Ln,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Floor,
    /// The identity, through which no gradient passes.
    Detach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// 1 or 0.
    Less,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reduction {
    Sum,
    Max,
}

/// One instruction. Its operands are the results of earlier ones, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// An input, and one of the scalars or vectors that lie side by side in its row.
    Load(usize, usize),
    Constant(usize),
    /// The vector 0, 1, 2, …
    Iota,
    Broadcast(usize),
    Reduce(Reduction, usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    /// The second where the first is above 0, and else the third.
    Select(usize, usize, usize),
}

impl Op {
    pub(crate) fn operands(&mut self) -> impl Iterator<Item = &mut usize> {
        let operands = match self {
            Self::Load(..) | Self::Constant(_) | Self::Iota => [None, None, None],
            Self::Broadcast(a) | Self::Reduce(_, a) | Self::Unary(_, a) => [Some(a), None, None],
            Self::Binary(_, a, b) => [Some(a), Some(b), None],
            Self::Select(condition, a, b) => [Some(condition), Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

/// The part of a program that is the same at every step, and so compiles once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub(crate) ops: Vec<Op>,
    /// Whether each result is a vector, or else one scalar for its row.
    pub(crate) is_vector: Vec<bool>,
    /// The length of every vector.
    pub(crate) width: usize,
    /// The results that lie side by side in a row of each output. They are all scalars, or all vectors.
    pub(crate) outputs: Vec<Vec<usize>>,
}

impl Code {
    /// The numbers that result `at` has in a row.
    pub(crate) fn size(&self, at: usize) -> usize {
        if self.is_vector[at] { self.width } else { 1 }
    }

    /// The columns of each output.
    pub(crate) fn output_columns(&self) -> impl Iterator<Item = usize> {
        self.outputs.iter().map(|parts| parts.len() * self.size(parts[0]))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) code: Code,
    pub(crate) constants: Vec<f32>,
}

impl Default for Program {
    fn default() -> Self {
        let code = Code { ops: Vec::new(), is_vector: Vec::new(), width: 1, outputs: Vec::new() };
        Self { code, constants: Vec::new() }
    }
}

impl Program {
    /// Without what no output needs. It also gives the former numbers of the inputs that are left.
    pub(crate) fn pruned(&self) -> (Self, Vec<usize>) {
        let Code { ops, is_vector, width, outputs } = &self.code;
        let mut is_needed = vec![false; ops.len()];
        outputs.iter().flatten().for_each(|&at| is_needed[at] = true);
        for (at, mut op) in ops.iter().copied().enumerate().rev() {
            if is_needed[at] {
                op.operands().for_each(|operand| is_needed[*operand] = true);
            }
        }

        let mut pruned = Self::default();
        let mut inputs = Vec::new();
        let mut positions = vec![0; ops.len()];
        for (at, mut op) in ops.iter().copied().enumerate().filter(|&(at, _)| is_needed[at]) {
            op.operands().for_each(|operand| *operand = positions[*operand]);
            match &mut op {
                Op::Constant(slot) => {
                    pruned.constants.push(self.constants[*slot]);
                    *slot = pruned.constants.len() - 1;
                }
                Op::Load(input, _) => {
                    // The loads of an input are consecutive.
                    if inputs.last() != Some(input) {
                        inputs.push(*input);
                    }
                    *input = inputs.len() - 1;
                }
                _ => {}
            }
            positions[at] = pruned.code.ops.len();
            pruned.code.ops.push(op);
            pruned.code.is_vector.push(is_vector[at]);
        }
        pruned.code.width = *width;
        pruned.code.outputs =
            outputs.iter().map(|parts| parts.iter().map(|&at| positions[at]).collect()).collect();
        (pruned, inputs)
    }
}
