//! The outputs of a follower.

use burn::prelude::*;

use crate::sensor::BoxTensor;

/// What a follower made of one frame. The rows go by object, and within each by episode.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrackerOutput {
    /// Where it looked first.
    pub gaze: BoxTensor,
    /// Where it looked last: at a matcher's best match, or else at `gaze`.
    pub anchor: BoxTensor,
    /// The move from `anchor` to the object, as it measured it: `[rows, 5]`.
    pub measure: Tensor<2>,
    /// Its box for this frame.
    pub here: BoxTensor,
    /// The mean of the shift from `here` to the next gaze: `[rows, 2]`.
    pub shift: Tensor<2>,
    /// The gaze for the next frame.
    pub next: BoxTensor,
    /// The return that it expects of that gaze: `[rows, 1]`.
    pub baseline: Tensor<2>,
    /// The logits of the object's class, if it names objects.
    pub classes: Option<Tensor<2>>,
    /// A matcher's best score, as a share of its memory's own: `[rows, 1]`.
    pub confidence: Option<Tensor<2>>,
    /// A matcher's logit for each place that it searched.
    pub(super) places: Option<Tensor<2>>,
}

impl TrackerOutput {
    /// The `rows` of several sights, counted through all of them.
    pub fn gather(sights: &[Self], rows: &Tensor<1, Int>) -> Self {
        let some = |part: fn(&Self) -> Option<&Tensor<2>>| {
            let parts: Option<Vec<_>> = sights.iter().map(|sight| part(sight).cloned()).collect();
            Some(Tensor::cat(parts?, 0).select(0, rows.clone()))
        };
        let all = |part| some(part).expect("every sight has this part");
        Self {
            gaze: BoxTensor(all(|sight| Some(&sight.gaze.0))),
            anchor: BoxTensor(all(|sight| Some(&sight.anchor.0))),
            measure: all(|sight| Some(&sight.measure)),
            here: BoxTensor(all(|sight| Some(&sight.here.0))),
            shift: all(|sight| Some(&sight.shift)),
            next: BoxTensor(all(|sight| Some(&sight.next.0))),
            baseline: all(|sight| Some(&sight.baseline)),
            classes: some(|sight| sight.classes.as_ref()),
            confidence: some(|sight| sight.confidence.as_ref()),
            places: some(|sight| sight.places.as_ref()),
        }
    }
}
