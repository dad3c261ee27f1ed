//! Joins tensors.

#[cfg(feature = "wgpu")]
pub(crate) mod flat;
#[cfg(feature = "wgpu")]
mod gpu;

use burn::prelude::*;

use crate::choice::Target;

/// Joins matrices along `dim`. On a GPU it takes one launch, where `Tensor::cat` takes one for each.
pub fn cat(mut parts: Vec<Tensor<2>>, dim: usize) -> Tensor<2> {
    match Target::of(&parts[0].device()) {
        _ if parts.len() == 1 => parts.remove(0),
        #[cfg(feature = "wgpu")]
        Target::Gpu => gpu::cat(parts, dim),
        _ => Tensor::cat(parts, dim),
    }
}

/// Equal `[B, n]` matrices as `[B, count, n]`.
pub fn stack(parts: Vec<Tensor<2>>) -> Tensor<3> {
    let [batch, width] = parts[0].dims();
    let count = parts.len();
    cat(parts, 1).reshape([batch, count, width])
}
