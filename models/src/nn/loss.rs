//! Supervised losses.

use burn::prelude::*;
use burn::tensor::activation::{log_softmax, relu};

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

/// The generalised IoU (Rezatofighi et al. 2019) of boxes as left, top, right and bottom: `[B, 4, N]` to `[B, N]`.
///
/// `truth` is `[B, 4, 1]`.
pub fn generalised_iou(boxes: Tensor<3>, truth: Tensor<3>) -> Tensor<2> {
    let corners = |boxes: Tensor<3>| [0, 2].map(|first| boxes.clone().narrow(1, first, 2));
    let area = |size: Tensor<3>| -> Tensor<2> {
        let size = relu(size);
        (size.clone().narrow(1, 0, 1) * size.narrow(1, 1, 1)).squeeze_dim(1)
    };
    let [[start, end], [true_start, true_end]] = [boxes, truth].map(corners);
    let size = end.clone() - start.clone();
    let true_size = true_end.clone() - true_start.clone();
    // How far the box reaches past the true one, along each axis.
    let excess = relu(end - true_end) + relu(true_start - start);
    let intersection = area(size.clone() - excess.clone());
    let hull = area(true_size.clone() + excess) + 1e-6;
    let union = area(size) + area(true_size) - intersection.clone() + 1e-6;
    intersection / union.clone() + union / hull - 1.0
}
