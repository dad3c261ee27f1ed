//! A true box.

use crate::geometry::BBox;

/// A labelled object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// In the pixels of the upright picture, counted from 0.
    pub bbox: BBox,
    /// The index of its class.
    pub class: usize,
    /// Whether it is neither to be found nor a false alarm, as COCO's crowds and VOC's difficult objects are.
    pub is_crowd: bool,
    /// The pixels that it covers, by which COCO calls it small, medium or large.
    pub area: f64,
}
