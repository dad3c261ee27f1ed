//! Rewards and penalties for where an agent looks.

use burn::prelude::*;

use crate::ops::RowTracer;

/// 1 where the inner square at `gaze` holds the pixel `target`, else 0: `[N, 2]` to `[N, 1]`.
pub fn hit_reward(
    gaze: Tensor<2>,
    target: Tensor<2>,
    patch: usize,
    [width, height]: [usize; 2],
) -> Tensor<2> {
    let tracer = RowTracer::default();
    let [gaze, target] = [gaze, target].map(|points| tracer.vectors::<2>(points.without_autodiff()));
    // An even square reaches one pixel further before its centre pixel than after it.
    let centre_offset = (patch - 1) as f32 / 2.0 - (patch / 2) as f32;
    let holds = |axis: usize, size: usize| {
        let centre_pixel = ((gaze[axis].clamp(-1.0, 1.0) + 1.0) * (size as f32 / 2.0) + 0.5).floor();
        (target[axis].floor() - centre_pixel - centre_offset).abs().less(patch as f32 / 2.0)
    };
    tracer.output(holds(0, width) * holds(1, height))
}

/// How near each mean gaze comes to the places already seen. Without it, late glimpses settle on one spot.
///
/// # Shapes
/// - mean: `[B, T, 2]`, the gaze chosen after each step
/// - visited: `[B, T, 2]`, the gaze of each step
pub fn inhibition_of_return(mean: Tensor<3>, visited: Tensor<3>, radius: f32) -> Tensor<1> {
    let steps = mean.dims()[1];
    let tracer = RowTracer::default();
    let means = tracer.scalars(mean.flatten(1, 2));
    let [xs, ys] = tracer.vectors(visited.without_autodiff().swap_dims(1, 2).flatten(1, 2));
    let similarities = |step: usize| {
        let squares = (means[2 * step] - xs).square() + (means[2 * step + 1] - ys).square();
        let similarities = (squares * (-0.5 / (radius * radius))).exp();
        if step + 1 == steps { similarities } else { similarities * tracer.index().less(step as f32 + 0.5) }
    };
    tracer.mean((0..steps).map(similarities).reduce(|sum, term| sum + term).expect("there is a step"))
}

/// The mean square of how far `[B, T, 2]` gazes lie past `±bound`.
///
/// Outside the image every sample is clamped to the same edge, so REINFORCE finds no slope back.
pub fn boundary_penalty(mean: Tensor<3>, bound: f32) -> Tensor<1> {
    let tracer = RowTracer::default();
    tracer.mean((tracer.vector(mean.flatten(0, 1)).abs() - bound).max(0.0).square())
}
