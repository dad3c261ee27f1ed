//! Hand-written kernels. Each has a reference in plain Burn operations, which the tests hold it to.

pub mod backend;
pub(crate) mod convolution;
pub(crate) mod cpu;
pub(crate) mod episodes;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;
mod kernels;
pub(crate) mod optimizer;
pub(crate) mod program;
pub(crate) mod ram;
pub(crate) mod shapes;
mod transfer;
pub(crate) mod weights;
mod windows;
pub(crate) mod xcorr;

pub use kernels::{Kernels, cat, matmul, mean};
pub(crate) use kernels::{Target, scaled_product};
pub use program::{Operand, RowTracer, Value};
pub(crate) use transfer::to_host;
pub use transfer::{indices, points, upload, upload_bytes, values};
