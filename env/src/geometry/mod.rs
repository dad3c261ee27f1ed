//! Points and boxes, in pixels from the top left corner of a frame.

mod bbox;
mod rotated_box;
mod shape;

pub use bbox::Rect;
pub use rotated_box::Pose;
pub use shape::{FrameShape, Point};
