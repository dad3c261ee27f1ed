//! The optimizer's step, on flat buffers: two launches for the clip state, and one for all parameters.

use std::cell::Cell;

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use super::flat::FlatLayout;
use super::launch::{UNITS, arg, empty, units, workgroups};
use super::layer::sum;
use crate::ops::backend::{from_gpu, into_gpu};
use crate::ops::optimizer::{NEGLIGIBLE, Parameter, Update};
use crate::ops::program::RowTracer;

/// The squares that a thread sums, unless that takes more than [`UNITS`] workgroups.
const SQUARES_PER_UNIT: usize = 16;

/// It moves the `gradients` into one buffer, where [`apply`] then finds them.
pub(crate) fn next_clip_state(
    gradients: &mut [&mut BurnTensor<1>],
    max_norm: f32,
    last: BurnTensor<1>,
) -> BurnTensor<1> {
    let parts = Vec::from_iter(gradients.iter().map(|gradient| (**gradient).clone()));
    let layout = FlatLayout::of(&parts);
    let flat = layout.copy(parts);
    gradients.iter_mut().zip(layout.split(flat.clone())).for_each(|(gradient, view)| **gradient = view);

    let count = flat.dims()[0].div_ceil(SQUARES_PER_UNIT * UNITS).min(UNITS);
    let last = into_gpu(last);
    let sums = empty(&last, [count]);
    let next = empty(&last, [2]);
    sum_squares::launch(&last.client, workgroups(count), units(), arg(&into_gpu(flat)), arg(&sums));
    write_clip_state::launch(
        &last.client,
        workgroups(1),
        units(),
        arg(&sums),
        arg(&last),
        arg(&next),
        max_norm,
    );
    from_gpu(next)
}

/// The sum of `value` over the workgroup.
#[cube]
fn workgroup_sum(value: f32) -> f32 {
    let mut values = Shared::<[f32]>::new_slice(UNITS);
    values[UNIT_POS as usize] = value;
    sync_cube();
    let mut sum = 0.0f32;
    for unit in 0..UNITS {
        sum += values[unit];
    }
    sum
}

#[cube(launch)]
fn sum_squares(gradient: &[f32], sums: &mut [f32]) {
    let mut sum = 0.0f32;
    for i in range_stepped(ABSOLUTE_POS, gradient.len(), UNITS * sums.len()) {
        sum += gradient[i] * gradient[i];
    }
    let sum = workgroup_sum(sum);
    if UNIT_POS == 0 {
        sums[CUBE_POS] = sum;
    }
}

#[cube(launch)]
fn write_clip_state(sums: &[f32], last: &[f32], next: &mut [f32], max_norm: f32) {
    let mut sum = 0.0f32;
    for i in range_stepped(UNIT_POS as usize, sums.len(), UNITS) {
        sum += sums[i];
    }
    let sum = workgroup_sum(sum);
    if UNIT_POS == 0 {
        // A shader compiler may assume that floats are finite, so the test is on the exponent's bits.
        let non_finite = (u32::reinterpret(sum) >> 23) & 0xff == 0xff;
        let norm = f32::sqrt(sum);
        next[0] = select(norm > max_norm, max_norm / norm, 1.0);
        next[1] = select(non_finite || last[1] > 0.0, last[1] + 1.0, 0.0);
    }
}

/// Others may still hold the old buffers, so the results go to new ones. With a norm, each parameter steps alone.
pub(crate) fn apply(
    update: &Update,
    parameters: Vec<Parameter>,
    clip_state: BurnTensor<1>,
) -> Vec<Vec<BurnTensor<1>>> {
    if parameters.len() > 1 && takes_norm(update, parameters[0].values.len()) {
        return parameters
            .into_iter()
            .flat_map(|alone| apply(update, vec![alone], clip_state.clone()))
            .collect();
    }
    let gradients = Vec::from_iter(parameters.iter().map(|parameter| parameter.gradient.clone()));
    let layout = FlatLayout::of(&gradients);
    let tracer = RowTracer::default();
    let load = |vectors| tracer.vector(layout.join(vectors).unsqueeze_dim(1));
    let slot =
        |slot: usize| load(parameters.iter().map(|parameter| parameter.values[slot].clone()).collect());
    let old = Vec::from_iter((0..parameters[0].values.len()).map(slot));
    let [scale, skipped] = tracer.vectors(clip_state.unsqueeze());
    let mut new = old.clone();
    update(&mut new, load(gradients) * scale, &|value| {
        let squares = layout.split(tracer.output(value.square()).squeeze_dim(1)).remove(0);
        tracer.vector(sum(squares.unsqueeze()).unsqueeze()).sqrt()
    });

    let flushed = new.into_iter().map(|new| new.abs().less(NEGLIGIBLE).select(0.0, new));
    let stores = Vec::from_iter(old.into_iter().zip(flushed).map(|(old, new)| [skipped.select(old, new)]));
    let mut results = vec![Vec::new(); parameters.len()];
    for flat in tracer.run(&Vec::from_iter(stores.iter().map(|store| &store[..]))) {
        results
            .iter_mut()
            .zip(layout.split(flat.squeeze_dim(1)))
            .for_each(|(values, view)| values.push(view));
    }
    results
}

fn takes_norm(update: &Update, values: usize) -> bool {
    let tracer = RowTracer::default();
    let is_taken = Cell::new(false);
    update(&mut tracer.placeholders(values), tracer.placeholders(1)[0], &|value| {
        is_taken.set(true);
        value
    });
    is_taken.get()
}
