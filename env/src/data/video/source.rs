//! The interface of labelled videos that a program keeps in its own way.

use super::frame::Frame;
use crate::data::dataset::Split;
use crate::error::DataError;
use crate::geometry::BBox;

/// Clips of one object each. Their frames are read when they are needed, in any order.
pub trait ClipSource: Send + Sync {
    /// For each clip of `split`, the box in each frame, with pixels counted from 0. A hidden object has none.
    ///
    /// Without clips for validation, the last fifth of each training clip serves. Without any to test, those do.
    fn boxes(&self, split: Split) -> Vec<Vec<Option<BBox>>>;

    /// Frame `index` of a `clip`. It is the same each time.
    fn frame(&self, split: Split, clip: usize, index: usize) -> Result<Frame, DataError>;
}
