//! The two passes of an optimizer's step: clipping by the global norm, then the update.
//!
//! The *clip state* is `[scale, skipped]`. `scale` brings the norm of all gradients within the limit,
//! and `skipped` counts the steps since the first non-finite gradient. It stays on the device, so a
//! GPU need not wait for the host.

use burn::prelude::*;

use super::backend::is_cpu;
use super::cpu;
#[cfg(feature = "wgpu")]
use super::gpu;
use super::program::Program;

/// The clip state that lets a gradient through unscaled.
pub(crate) fn initial_clip_state(device: &Device) -> Tensor<1> {
    Tensor::from_data([1.0_f32, 0.0], device)
}

/// The clip state of the next step, from that of the `last` one.
pub(crate) fn next_clip_state(gradients: &[Tensor<1>], max_norm: f32, last: Tensor<1>) -> Tensor<1> {
    match is_cpu(&last.device()) {
        #[cfg(feature = "wgpu")]
        false => gpu::optimizer::next_clip_state(gradients, max_norm, last),
        _ => cpu::optimizer::next_clip_state(gradients, max_norm, last),
    }
}

/// Runs `program` over a parameter and its state in one pass, unless `clip_state` skips the step.
pub(crate) fn apply(
    program: &Program,
    values: Vec<Tensor<1>>,
    gradient: Tensor<1>,
    clip_state: Tensor<1>,
) -> Vec<Tensor<1>> {
    match is_cpu(&clip_state.device()) {
        #[cfg(feature = "wgpu")]
        false => gpu::optimizer::apply(program, values, gradient, clip_state),
        _ => cpu::optimizer::apply(program, values, gradient, clip_state),
    }
}
