//! The outputs of a tracker network.

use burn::prelude::*;

use crate::ops::{cat, select_rows};
use crate::sensor::BoxTensor;

/// What a tracker network made of one frame. The rows go by object, and within each by episode.
#[derive(Clone, Debug)]
pub struct TrackerOutput {
    /// Where it looked first.
    pub gaze: BoxTensor,
    /// Where it looked last: at the correlation filter's peak, or else at `gaze`.
    pub anchor: BoxTensor,
    /// The predicted delta from `anchor` to the object: `[B, 5]`.
    pub(crate) box_delta: Tensor<2>,
    /// Its boxes for this frame.
    pub boxes: BoxTensor,
    /// The mean of the shift from `boxes` to the next gaze: `[B, 2]`.
    pub gaze_shift: Tensor<2>,
    /// The gaze for the next frame.
    pub next_gaze: BoxTensor,
    /// The return that it expects of that gaze: `[B, 1]`.
    pub baseline: Tensor<2>,
    /// `[B, classes]`, if it classifies objects.
    pub class_logits: Option<Tensor<2>>,
    /// The filter's peak response, as a fraction of its response to the template: `[B, 1]`.
    pub confidence: Option<Tensor<2>>,
    /// The filter's logit for each position that it searched.
    pub(crate) response_logits: Option<Tensor<2>>,
}

impl TrackerOutput {
    /// The `rows` of several outputs, counted through all of them.
    ///
    /// # Panics
    /// If a row is named twice.
    pub fn gather(outputs: &[Self], rows: &[usize]) -> Self {
        let height = outputs.iter().map(|output| output.baseline.dims()[0]).sum();
        Self::join(outputs, select_rows(rows, height, &outputs[0].baseline.device()))
    }

    /// `select` gets each field of all `outputs`, one below the other.
    pub(crate) fn join(outputs: &[Self], select: impl Fn(Tensor<2>) -> Tensor<2>) -> Self {
        let optional = |field: fn(&Self) -> Option<&Tensor<2>>| {
            let parts: Option<Vec<_>> = outputs.iter().map(|output| field(output).cloned()).collect();
            Some(select(cat(parts?, 0)))
        };
        let required = |field| optional(field).expect("every output has this field");
        Self {
            gaze: BoxTensor(required(|output| Some(&output.gaze.0))),
            anchor: BoxTensor(required(|output| Some(&output.anchor.0))),
            box_delta: required(|output| Some(&output.box_delta)),
            boxes: BoxTensor(required(|output| Some(&output.boxes.0))),
            gaze_shift: required(|output| Some(&output.gaze_shift)),
            next_gaze: BoxTensor(required(|output| Some(&output.next_gaze.0))),
            baseline: required(|output| Some(&output.baseline)),
            class_logits: optional(|output| output.class_logits.as_ref()),
            confidence: optional(|output| output.confidence.as_ref()),
            response_logits: optional(|output| output.response_logits.as_ref()),
        }
    }
}
