//! Operations on Burn's tensors, each with a reference in Burn's own operations and kernels for the CPU and the GPU.
//!
//! A folder holds one operation. Its `mod.rs` has the function and the reference, and `cpu` and `gpu` have the kernels.
//! A caller names neither: the tensors' device and [`Kernels::scope`] decide which code runs.

// `#[cube]` code is traced, not run: it has no iterators, and its branches must stay as written.
#![allow(
    clippy::needless_range_loop,
    clippy::collapsible_if,
    clippy::borrow_deref_ref,
    clippy::too_many_arguments,
    clippy::manual_div_ceil,
    clippy::manual_range_contains,
    clippy::manual_is_multiple_of
)]

mod activation;
pub mod backend;
mod bytes;
mod choice;
mod concat;
mod constants;
mod conv;
mod cpu;
mod episodes;
pub mod frozen;
#[cfg(feature = "wgpu")]
mod gpu;
mod linear;
pub mod optimizer;
mod product;
mod program;
pub mod ram;
mod replay;
mod rnn;
mod rows;
mod sensor;
mod shapes;
mod tensors;
mod transfer;
mod weights;
mod xcorr;

pub use activation::{Activation, tanh};
pub use bytes::{ByteRows, Stamp, upload_bytes, upload_rgb};
pub use choice::Kernels;
pub use concat::{cat, stack};
pub use conv::{conv_relu_stack, conv2d, flatten_channels_first, pad};
pub use episodes::{EpisodeBatch, LocationSource};
pub use linear::{linear, linear_joined, linear_relu, linear_scaled, matmul, scaled_product};
pub use program::{Operand, RowTracer, Value};
pub use replay::{CALLS_BEFORE_RECORDING, Replay, to_host};
pub use rnn::{CellKind, RnnState};
pub use rows::{exp, mean, mean_row, normalise, select_rows};
pub use shapes::{AffineSensor, ConvShape, Pooling, Retina, WindowShape, XcorrShape};
pub use tensors::{Change, Tensors};
pub use transfer::{indices, points, upload, upload_rows, values};
pub use weights::LinearParams;
pub use xcorr::Xcorr;
