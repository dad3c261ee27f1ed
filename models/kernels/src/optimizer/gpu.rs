//! An optimizer's clip state, in two launches.

use burn::prelude::Tensor as BurnTensor;
use cubecl::prelude::*;

use crate::backend::{from_gpu, into_gpu};
use crate::concat::flat::FlatLayout;
use crate::gpu::launch::{UNITS, arg, empty, units, workgroups};

/// The squares that a thread sums, unless that takes more than [`UNITS`] workgroups.
const SQUARES_PER_UNIT: usize = 16;

/// It moves the `gradients` into one buffer, where the update then finds them.
pub(crate) fn next_clip_state(
    gradients: &mut [&mut BurnTensor<1>],
    max_norm: f32,
    last: BurnTensor<1>,
) -> BurnTensor<1> {
    let parts = Vec::from_iter(gradients.iter().map(|gradient| (**gradient).clone()));
    let layout = FlatLayout::of(&parts);
    let flat = layout.join(parts);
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
