//! Points and boxes, in pixels from the top left corner of a frame.

mod bbox;
mod rotated_box;
mod shape;

pub use bbox::{BBox, to_hundredths};
pub use rotated_box::RotatedBox;
pub use shape::{BYTE_SCALE, FrameShape, Point, mean_side};
