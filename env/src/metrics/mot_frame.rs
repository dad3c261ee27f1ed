//! One frame of several objects, as their metrics see it.

use crate::geometry::BBox;

/// An identity and its box. One without area counts, but matches nothing.
pub(super) type Detection = (i64, Option<BBox>);

/// The ground truth and the predictions of one frame.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) objects: Vec<Detection>,
    pub(super) tracks: Vec<Detection>,
}

pub(super) fn iou(target: Option<BBox>, predicted: Option<BBox>) -> f64 {
    target.zip(predicted).map_or(0.0, |(target, predicted)| target.iou_from_edges(predicted))
}
