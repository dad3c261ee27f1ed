//! Points and boxes, in pixels from the top left corner of a frame.

mod bbox;
mod kalman;
mod rotated_box;
mod shape;
mod view_change;

pub use bbox::{BBox, to_hundredths};
pub use kalman::Kalman;
pub use rotated_box::RotatedBox;
pub use shape::{BYTE_SCALE, FrameShape, Point, mean_side};
pub use view_change::ViewChange;
