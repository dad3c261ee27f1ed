//! Hand-written kernels. Each has a reference in plain Burn operations, which the tests hold it to.

pub mod backend;
mod constants;
pub(crate) mod convolution;
pub(crate) mod cpu;
pub(crate) mod episodes;
#[cfg(feature = "wgpu")]
mod flat_update;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;
mod kernels;
mod operations;
pub(crate) mod optimizer;
mod packed_transfer;
pub(crate) mod program;
pub(crate) mod ram;
mod replay;
pub(crate) mod shapes;
mod tensors;
mod tracer;
mod transfer;
pub(crate) mod update;
pub(crate) mod weights;
mod windows;
pub(crate) mod xcorr;

#[cfg(feature = "wgpu")]
pub use gpu::{ByteRows, Stamp};
pub use kernels::Kernels;
pub(crate) use kernels::Target;
pub use operations::{cat, matmul, mean, mean_row};
pub(crate) use operations::{scaled_product, select_rows};
pub use packed_transfer::{to_host, upload_bytes, upload_rgb};
pub use program::{Operand, Value};
pub use replay::{CALLS_BEFORE_RECORDING, Replay};
pub use tensors::{Change, Tensors};
pub use tracer::RowTracer;
pub use transfer::{indices, points, upload, upload_rows, values};
