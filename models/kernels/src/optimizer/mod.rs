//! The two passes of an optimizer's step: clipping by the global norm, then the update.
//!
//! The *clip state* is `[scale, skipped]`. `scale` brings the norm of all gradients within the limit,
//! and `skipped` counts the steps since the first non-finite gradient. It stays on the device, so a
//! GPU need not wait for the host.

mod cpu;
#[cfg(feature = "wgpu")]
mod flat;
#[cfg(feature = "wgpu")]
mod gpu;
mod update;

use burn::prelude::*;

use crate::choice::Target;
use crate::program::RowTracer;
pub use update::{Norm, Parameter, Update};

/// The clip state that lets a gradient through unscaled.
pub fn initial_clip_state(device: &Device) -> Tensor<1> {
    Tensor::from_data([1.0_f32, 0.0], device)
}

/// The clip state of the next step, from that of the `last` one. The `gradients` keep their values.
pub fn next_clip_state(gradients: &mut [&mut Tensor<1>], max_norm: f32, last: Tensor<1>) -> Tensor<1> {
    match Target::of(&last.device()) {
        _ if gradients.is_empty() => last,
        Target::Cpu => cpu::next_clip_state(gradients, max_norm, last),
        #[cfg(feature = "wgpu")]
        Target::Gpu => gpu::next_clip_state(gradients, max_norm, last),
        Target::Plain => {
            let squares = gradients.iter().map(|gradient| (**gradient).clone().square().sum());
            let norm = Tensor::cat(squares.collect(), 0).sum().sqrt();
            let skipped = last.narrow(0, 1, 1);
            let is_good = norm.clone().is_finite().bool_and(skipped.clone().equal_elem(0.0));
            Tensor::cat(
                vec![(norm.recip() * max_norm).clamp_max(1.0), (skipped + 1.0).mask_fill(is_good, 0.0)],
                0,
            )
        }
    }
}

/// The new values of each of the `parameters`, which have equally many, unless `clip_state` skips the step.
pub fn apply(update: &Update, parameters: Vec<Parameter>, clip_state: Tensor<1>) -> Vec<Vec<Tensor<1>>> {
    let apply = match Target::of(&clip_state.device()) {
        Target::Plain => reference,
        Target::Cpu => cpu::apply,
        #[cfg(feature = "wgpu")]
        Target::Gpu => return flat::apply(update, parameters, clip_state),
    };
    parameters.into_iter().map(|parameter| apply(update, parameter, &clip_state)).collect()
}

fn reference(
    update: &Update,
    Parameter { values, gradient }: Parameter,
    clip_state: &Tensor<1>,
) -> Vec<Tensor<1>> {
    let tracer = RowTracer::default();
    let old = Vec::from_iter(values.into_iter().map(|values| tracer.vector(values.unsqueeze())));
    let [scale, skipped] = tracer.vectors(clip_state.clone().unsqueeze());
    let mut new = old.clone();
    update(&mut new, tracer.vector(gradient.unsqueeze()) * scale, &|value| value.square().sum().sqrt());
    old.into_iter()
        .zip(new)
        .map(|(old, new)| tracer.output(skipped.select(old, new)).squeeze_dim(0))
        .collect()
}
