//! Records arithmetic on rows, so that what is written once runs as one pass on any device, and so does its gradient.

pub(crate) mod code;
pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
mod gpu;
mod gradient;
mod plain;
mod tracer;
mod value;

pub use tracer::RowTracer;
pub use value::{Operand, Value};
