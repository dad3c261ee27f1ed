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
use super::update::{Parameter, Update};

/// The clip state that lets a gradient through unscaled.
pub(crate) fn initial_clip_state(device: &Device) -> Tensor<1> {
    Tensor::from_data([1.0_f32, 0.0], device)
}

/// The clip state of the next step, from that of the `last` one. The `gradients` keep their values.
pub(crate) fn next_clip_state(gradients: &mut [&mut Tensor<1>], max_norm: f32, last: Tensor<1>) -> Tensor<1> {
    match is_cpu(&last.device()) {
        _ if gradients.is_empty() => last,
        #[cfg(feature = "wgpu")]
        false => gpu::optimizer::next_clip_state(gradients, max_norm, last),
        _ => cpu::optimizer::next_clip_state(gradients, max_norm, last),
    }
}

/// The new values of each of the `parameters`, which have equally many, unless `clip_state` skips the step.
pub(crate) fn apply(
    update: &Update,
    parameters: Vec<Parameter>,
    clip_state: Tensor<1>,
) -> Vec<Vec<Tensor<1>>> {
    match is_cpu(&clip_state.device()) {
        #[cfg(feature = "wgpu")]
        false => super::flat_update::apply(update, parameters, clip_state),
        _ => parameters
            .into_iter()
            .map(|parameter| cpu::optimizer::apply(update, parameter, &clip_state))
            .collect(),
    }
}
