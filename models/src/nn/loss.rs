//! Supervised losses.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;

/// The mean Euclidean distance between the rows of two `[N, 2]` arrays.
pub fn distance(gaze: Tensor<2>, target: Tensor<2>) -> Tensor<1> {
    let squared = (gaze - target).square().sum_dim(1);
    // The root has no slope at 0.
    (squared + 1e-12).sqrt().mean()
}

/// The mean cross-entropy of `[N, classes]` logits against `[N, 1]` labels.
pub fn cross_entropy(logits: Tensor<2>, labels: Tensor<2, Int>) -> Tensor<1> {
    -log_softmax(logits, 1).gather(1, labels).mean()
}

/// The mean Huber loss (Huber 1964): half the square of an error up to 1, and a slope of 1 beyond.
pub fn huber(errors: Tensor<2>) -> Tensor<1> {
    let absolute = errors.abs();
    let quadratic = absolute.clone().clamp_max(1.0);
    (quadratic.clone().square() * 0.5 + absolute - quadratic).mean()
}
