//! Supervised losses.

use burn::prelude::*;

use crate::ops::{RowTracer, Value};

/// The mean Euclidean distance between the rows of two `[N, 2]` arrays.
pub fn distance(gaze: Tensor<2>, target: Tensor<2>) -> Tensor<1> {
    let tracer = RowTracer::default();
    let squared = (tracer.vector(gaze) - tracer.vector(target)).square().sum();
    // The root has no slope at 0.
    tracer.mean((squared + 1e-12).sqrt())
}

/// The mean cross-entropy of `[N, classes]` logits against `[N, 1]` labels.
pub fn cross_entropy(logits: Tensor<2>, labels: Tensor<2, Int>) -> Tensor<1> {
    let tracer = RowTracer::default();
    tracer.mean(-tracer.vector(logits).log_softmax().gather(tracer.vector(labels.float())))
}

/// The cross-entropy of a `logit` against a `label` from 0 to 1.
pub fn binary_cross_entropy<'a>(logit: Value<'a>, label: Value<'a>) -> Value<'a> {
    logit.max(0.0) - logit * label + ((-logit.abs()).exp() + 1.0).ln()
}

/// The mean Huber loss (Huber 1964): half the square of an error up to 1, and a slope of 1 beyond.
pub fn huber(errors: Tensor<2>) -> Tensor<1> {
    let tracer = RowTracer::default();
    let absolute = tracer.vector(errors).abs();
    let quadratic = absolute.min(1.0);
    tracer.mean(quadratic.square() * 0.5 + absolute - quadratic)
}

/// The generalised IoU (Rezatofighi et al. 2019) of boxes as left, top, right and bottom.
pub fn generalised_iou<'a>(edges: [Value<'a>; 4], truth: [Value<'a>; 4]) -> Value<'a> {
    let area = |[width, height]: [Value<'a>; 2]| width.max(0.0) * height.max(0.0);
    let [size, true_size] = [edges, truth].map(|edges| [0, 1].map(|axis| edges[axis + 2] - edges[axis]));
    // How far the box reaches past the true one, along each axis.
    let excess = [0, 1]
        .map(|axis| (edges[axis + 2] - truth[axis + 2]).max(0.0) + (truth[axis] - edges[axis]).max(0.0));
    let intersection = area([0, 1].map(|axis| size[axis] - excess[axis]));
    let hull = area([0, 1].map(|axis| true_size[axis] + excess[axis])) + 1e-6;
    let union = area(size) + area(true_size) - intersection + 1e-6;
    intersection / union + union / hull - 1.0
}
