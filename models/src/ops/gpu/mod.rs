//! CubeCL kernels. None has more than 256 threads or needs more than 16 KB of shared memory, and all sum in a fixed order.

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
mod affine_sensor;
mod bptt;
mod bytes;
mod cell;
mod collage;
pub(super) mod concat;
mod convolution;
mod depthwise;
mod feature_map;
mod flat;
mod flat_tensors;
mod launch;
mod layer;
mod matrix;
mod matrix_access;
pub(super) mod optimizer;
mod product;
mod product_kernel;
pub(super) mod program;
pub(super) mod ram;
mod ram_config;
mod ram_forward;
mod recording;
mod recordings;
mod retina;
pub(crate) mod sequences;
mod source_cache;
pub(super) mod xcorr;

pub(crate) use affine_sensor::crops;
pub use bytes::ByteRows;
pub(crate) use bytes::upload_bytes;
pub use collage::Stamp;
pub(crate) use feature_map::FeatureMaps;
pub(crate) use flat::FlatLayout;
pub(crate) use flat_tensors::FlatTensors;
pub(crate) use layer::{Layer, linear_joined, repeat_row, sum};
pub(crate) use recordings::Recordings;
pub(crate) use retina::glimpses;
