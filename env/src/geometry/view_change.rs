//! What a camera's own motion does to its picture.

use super::rotated_box::RotatedBox;
use super::shape::Point;

/// From one frame to the next, the scene grew by `zoom` about the frame's middle, and then moved by `shift`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewChange {
    /// Along x and y. A camera that turns right shifts the scene to the left.
    pub shift: Point,
    /// Above 1 if the camera zoomed in.
    pub zoom: f32,
}

impl ViewChange {
    /// That of a camera at rest.
    pub const NONE: Self = Self { shift: [0.0; 2], zoom: 1.0 };

    /// Where a box that stands still in the scene goes, in a frame of this `size`.
    pub fn carry(self, bbox: RotatedBox, size: [f32; 2]) -> RotatedBox {
        // In this form, no zoom leaves no rounding error.
        let outwards = [0, 1].map(|axis| (self.zoom - 1.0) * (bbox.centre[axis] - size[axis] / 2.0));
        RotatedBox { size: bbox.size.map(|side| self.zoom * side), ..bbox.moved(outwards).moved(self.shift) }
    }
}
