//! What a case computes, and how far two such results are apart.

use burn::prelude::*;
use foveate_models::ops::values;
use foveate_models::optimizers::Gradient;

/// Each loss, then each of its gradients. One that is missing is empty.
pub(super) type Results = Vec<Vec<f32>>;

pub(super) fn differentiate(loss: Tensor<1>, module: &impl Module) -> Results {
    let Gradient(gradients) = Gradient::of(loss.clone(), module);
    let gradients = gradients.into_iter().map(|gradient| gradient.map(values).unwrap_or_default());
    std::iter::once(values(loss)).chain(gradients).collect()
}

pub(super) fn relative_difference(results: &Results, reference: &Results) -> f64 {
    let of_tensor = |(ours, theirs): (&Vec<f32>, &Vec<f32>)| {
        let scale = theirs.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        // `min` turns a NaN into the worst difference, where `max` alone would pass over it.
        let differences = ours.iter().zip(theirs).map(|(a, b)| ((a - b).abs() / scale).min(f32::MAX));
        differences.fold(if ours.len() == theirs.len() { 0.0 } else { f32::MAX }, f32::max)
    };
    results.iter().zip(reference).map(of_tensor).fold(0.0, f32::max).into()
}
