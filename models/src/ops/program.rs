//! Records element-wise arithmetic, so that a rule written once runs as one pass on any device.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

/// State below this size is stored as 0. Decaying moments would otherwise end as denormals, which CPUs multiply slowly.
pub(crate) const NEGLIGIBLE: f32 = 1e-30;

/// One instruction. Its operands are the results of earlier ones, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// Value 0 is the parameter, and the others are its state.
    Load(usize),
    Gradient,
    Constant(usize),
    Add(usize, usize),
    Sub(usize, usize),
    Mul(usize, usize),
    Div(usize, usize),
    Sqrt(usize),
}

/// The part of a program that is the same at every step, and so compiles once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub(crate) ops: Vec<Op>,
    /// The instruction whose result replaces each loaded value.
    pub(crate) stores: Vec<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub(crate) code: Code,
    pub(crate) constants: Vec<f32>,
}

impl Program {
    /// Records what `update` does to `count` values, given the gradient.
    pub(crate) fn record(count: usize, update: impl for<'a> FnOnce(&mut [Value<'a>], Value<'a>)) -> Self {
        let program = RefCell::default();
        let mut values: Vec<Value> = (0..count).map(|slot| Value::push(&program, Op::Load(slot))).collect();
        update(&mut values, Value::push(&program, Op::Gradient));
        program.borrow_mut().code.stores = values.iter().map(|value| value.at).collect();
        program.into_inner()
    }
}

/// One element of a tensor, while a program is recorded.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    program: &'a RefCell<Program>,
    at: usize,
}

impl<'a> Value<'a> {
    fn push(program: &'a RefCell<Program>, op: Op) -> Self {
        let ops = &mut program.borrow_mut().code.ops;
        ops.push(op);
        Self { program, at: ops.len() - 1 }
    }

    fn constant(self, number: f64) -> Self {
        let slot = self.program.borrow().constants.len();
        self.program.borrow_mut().constants.push(number as f32);
        Self::push(self.program, Op::Constant(slot))
    }

    pub(crate) fn sqrt(self) -> Self {
        Self::push(self.program, Op::Sqrt(self.at))
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Value<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Self::push(self.program, Op::$name(self.at, other.at))
            }
        }
        impl $name<f64> for Value<'_> {
            type Output = Self;
            fn $method(self, number: f64) -> Self {
                self.$method(self.constant(number))
            }
        }
        impl<'a> $name<Value<'a>> for f64 {
            type Output = Value<'a>;
            fn $method(self, value: Value<'a>) -> Value<'a> {
                value.constant(self).$method(value)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
