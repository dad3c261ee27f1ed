//! The numbers of a row, and what can be done with them while a program is recorded.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::code::{Binary, Op, Program, Reduction, Unary};

/// A scalar or a vector in each row of a [`RowTracer`](crate::RowTracer). A scalar that meets a vector is broadcast.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    program: &'a RefCell<Program>,
    pub(crate) at: usize,
}

impl Program {
    /// What has been `recorded` so far, with these `outputs`.
    pub(crate) fn with_outputs(recorded: &RefCell<Self>, outputs: &[&[Value]]) -> Self {
        let positions = |parts: &&[Value]| {
            let is_vector = parts.iter().any(|part| part.is_vector());
            parts.iter().map(|part| part.broadcast(is_vector).at).collect()
        };
        let outputs = outputs.iter().map(positions).collect();
        let mut program = recorded.borrow().clone();
        program.code.outputs = outputs;
        program
    }
}

/// A [`Value`], or a number that is the same in every row.
pub trait Operand<'a>: Copy {
    /// It as a value of the program that `other` belongs to.
    fn beside(self, other: Value<'a>) -> Value<'a>;
}

impl<'a> Operand<'a> for Value<'a> {
    fn beside(self, other: Self) -> Self {
        assert!(std::ptr::eq(self.program, other.program), "values of two tracers cannot meet");
        self
    }
}

impl<'a> Operand<'a> for f32 {
    fn beside(self, other: Value<'a>) -> Value<'a> {
        Value::constant(other.program, self, other.is_vector())
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Value<'a>) -> Value<'a> {
        (self as f32).beside(other)
    }
}

macro_rules! functions {
    ($($method:ident $name:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        pub fn $method(self) -> Self {
            Self::push(self.program, Op::Unary(Unary::$name, self.at), self.is_vector())
        }
    )*};
}

impl<'a> Value<'a> {
    pub(crate) fn at(program: &'a RefCell<Program>, at: usize) -> Self {
        Self { program, at }
    }

    pub(crate) fn push(program: &'a RefCell<Program>, op: Op, is_vector: bool) -> Self {
        let code = &mut program.borrow_mut().code;
        code.ops.push(op);
        code.is_vector.push(is_vector);
        Self { program, at: code.ops.len() - 1 }
    }

    fn constant(program: &'a RefCell<Program>, number: f32, is_vector: bool) -> Self {
        let slot = program.borrow().constants.len();
        program.borrow_mut().constants.push(number);
        Self::push(program, Op::Constant(slot), is_vector)
    }

    /// So many scalars, which whoever runs the `program` loads.
    pub(crate) fn placeholders(program: &'a RefCell<Program>, count: usize) -> Vec<Self> {
        (0..count).map(|part| Self::push(program, Op::Load(0, part), false)).collect()
    }

    pub(crate) fn is_vector(self) -> bool {
        self.program.borrow().code.is_vector[self.at]
    }

    /// It as a vector, if `is_vector`.
    pub(crate) fn broadcast(self, is_vector: bool) -> Self {
        if !is_vector || self.is_vector() {
            return self;
        }
        // A second broadcast of one scalar would cost its gradient a second sum.
        let op = Op::Broadcast(self.at);
        let known = self.program.borrow().code.ops.iter().rposition(|&known| known == op);
        known.map_or_else(|| Self::push(self.program, op, true), |at| Self { at, ..self })
    }

    fn binary(self, function: Binary, other: impl Operand<'a>) -> Self {
        let other = other.beside(self);
        let is_vector = self.is_vector() || other.is_vector();
        let [a, b] = [self, other].map(|operand| operand.broadcast(is_vector).at);
        Self::push(self.program, Op::Binary(function, a, b), is_vector)
    }

    fn reduce(self, reduction: Reduction) -> Self {
        if self.is_vector() { Self::push(self.program, Op::Reduce(reduction, self.at), false) } else { self }
    }

    functions! {
        sqrt Sqrt "The square root.",
        exp Exp "`eˣ`.",
        ln Ln "The natural logarithm.",
        sin Sin "The sine.",
        cos Cos "The cosine.",
        tanh Tanh "The hyperbolic tangent.",
        sigmoid Sigmoid "`1 / (1 + e⁻ˣ)`.",
        floor Floor "The whole number at or below it.",
        detach Detach "Itself, but no gradient passes.",
    }

    /// `x²`.
    pub fn square(self) -> Self {
        self * self
    }

    /// 1 where it is below `other`, and else 0.
    pub fn less(self, other: impl Operand<'a>) -> Self {
        self.binary(Binary::Less, other)
    }

    /// 1 where it equals `other`, and else 0.
    pub fn equal(self, other: impl Operand<'a>) -> Self {
        1.0 - self.less(other) - other.beside(self).less(self)
    }

    /// `then` where it is above 0, and elsewhere `otherwise`.
    pub fn select(self, then: impl Operand<'a>, otherwise: impl Operand<'a>) -> Self {
        let operands = [self, then.beside(self), otherwise.beside(self)];
        let is_vector = operands.iter().any(|operand| operand.is_vector());
        let [condition, a, b] = operands.map(|operand| operand.broadcast(is_vector).at);
        Self::push(self.program, Op::Select(condition, a, b), is_vector)
    }

    /// The larger of the two. In a tie, `self` gets the gradient.
    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.less(other).select(other, self)
    }

    /// The smaller, likewise.
    pub fn min(self, other: impl Operand<'a>) -> Self {
        other.beside(self).less(self).select(other, self)
    }

    /// The nearest number from `low` to `high`.
    pub fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        self.min(high).max(low)
    }

    /// `|x|`.
    pub fn abs(self) -> Self {
        self.max(-self)
    }

    /// −1, 0 or 1.
    pub fn sign(self) -> Self {
        0.0_f32.beside(self).less(self) - self.less(0.0)
    }

    /// The sum of a vector's numbers.
    pub fn sum(self) -> Self {
        self.reduce(Reduction::Sum)
    }

    /// The largest of a vector's numbers. No gradient passes.
    pub fn largest(self) -> Self {
        self.detach().reduce(Reduction::Max)
    }

    /// The probabilities of a vector of logits.
    pub fn softmax(self) -> Self {
        let powers = (self - self.largest()).exp();
        powers / powers.sum()
    }

    /// The log-probabilities of a vector of logits.
    pub fn log_softmax(self) -> Self {
        let shifted = self - self.largest();
        shifted - shifted.exp().sum().ln()
    }

    /// The index of the first of a vector's largest numbers.
    pub fn argmax(self) -> Self {
        let indices = Self::push(self.program, Op::Iota, true);
        -self.less(self.largest()).select(f32::MIN, -indices).largest()
    }

    /// A vector's number at `index`.
    pub fn gather(self, index: impl Operand<'a>) -> Self {
        Self::push(self.program, Op::Iota, true).equal(index).select(self, 0.0).sum()
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl<'a, T: Operand<'a>> $name<T> for Value<'a> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.binary(Binary::$name, other)
            }
        }
        impl<'a> $name<Value<'a>> for f64 {
            type Output = Value<'a>;
            fn $method(self, value: Value<'a>) -> Value<'a> {
                self.beside(value).$method(value)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}
