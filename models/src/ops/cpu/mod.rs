//! Kernels for tensors in host memory. Their results do not depend on the number of threads.

mod activation;
mod affine_sensor;
mod bytes;
mod convolution;
mod depthwise;
mod feature_map;
mod layer;
mod lstm;
mod lstm_sequences;
mod matrix;
mod memory;
pub(super) mod optimizer;
mod packing;
mod padding;
mod product;
pub(super) mod program;
pub(super) mod ram;
mod ram_backward;
mod ram_forward;
mod retina;
mod row_buffer;
mod simd;
mod tile;
mod transpose;
pub(super) mod xcorr;

pub(crate) use affine_sensor::AffineKernel;
pub(crate) use bytes::widen;
pub(crate) use convolution::PackedConv;
pub(crate) use feature_map::FeatureMap;
pub(crate) use layer::{Windows, layer};
pub(crate) use lstm_sequences::lstm_sequences;
pub(crate) use padding::pad;
pub(crate) use retina::{RetinaKernel, glimpses};
pub(crate) use transpose::transpose_each;
