//! Records arithmetic on rows, so that what is written once runs as one pass on any device, and so does its gradient.

mod code;
mod gradient;
pub(super) mod plain;
mod value;

pub(crate) use code::*;
pub use value::{Operand, Value};
