//! Rotated bounding boxes.

use serde::{Deserialize, Serialize};

use super::bbox::BBox;
use super::shape::Point;

/// A box that may be rotated about its centre, in pixels from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RotatedBox {
    /// `[x, y]`.
    pub centre: Point,
    /// `[width, height]` before rotation.
    pub size: [f32; 2],
    /// In radians, clockwise.
    pub angle: f32,
}

impl RotatedBox {
    /// An axis-aligned square.
    pub fn square(centre: Point, side: f32) -> Self {
        Self { centre, size: [side; 2], angle: 0.0 }
    }

    /// The corners, clockwise from the top left.
    pub fn corners(self) -> [Point; 4] {
        const UNIT_SQUARE: [Point; 4] = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
        UNIT_SQUARE.map(|[x, y]| self.point_at([x * self.size[0], y * self.size[1]]))
    }

    /// The axis-aligned box around the inscribed ellipse, so that a square keeps its size as it rotates.
    pub fn bounds(self) -> Option<BBox> {
        let (sin, cos) = self.angle.sin_cos();
        let [x, y] = self.centre;
        let [w, h] = self.size;
        let width = (w * cos).hypot(h * sin);
        let height = (w * sin).hypot(h * cos);
        BBox::new([x - width / 2.0, y - height / 2.0, width, height].map(f64::from))
    }

    /// The intersection over union of the two boxes' [bounds](Self::bounds), or 0 if one has none.
    pub fn iou(self, other: Self) -> f64 {
        match (self.bounds(), other.bounds()) {
            (Some(a), Some(b)) => a.iou(b),
            _ => 0.0,
        }
    }

    /// The side of a square of its area.
    pub fn mean_side(self) -> f32 {
        (self.size[0] * self.size[1]).sqrt()
    }

    /// The logarithm of its width over its height.
    pub fn log_aspect(self) -> f32 {
        (self.size[0] / self.size[1]).ln()
    }

    /// The distance between the centres, in pixels.
    pub fn distance(self, other: Self) -> f32 {
        let dx = self.centre[0] - other.centre[0];
        let dy = self.centre[1] - other.centre[1];
        dx.hypot(dy)
    }

    /// The same box, moved along x and y.
    pub fn moved(self, by: Point) -> Self {
        Self { centre: [0, 1].map(|axis| self.centre[axis] + by[axis]), ..self }
    }

    /// This box in the coordinates `(point − origin) × scale`.
    pub fn transformed(self, origin: Point, scale: f32) -> Self {
        let centre = [0, 1].map(|axis| (self.centre[axis] - origin[axis]) * scale);
        let size = self.size.map(|side| side * scale);
        Self { centre, size, angle: self.angle }
    }

    /// The point at an offset from the centre, given in pixels along the box's own axes.
    pub(crate) fn point_at(self, [x, y]: [f32; 2]) -> Point {
        let (sin, cos) = self.angle.sin_cos();
        [self.centre[0] + cos * x - sin * y, self.centre[1] + sin * x + cos * y]
    }
}

impl From<[f32; 5]> for RotatedBox {
    fn from([x, y, width, height, angle]: [f32; 5]) -> Self {
        Self { centre: [x, y], size: [width, height], angle }
    }
}

impl From<RotatedBox> for [f32; 5] {
    fn from(rotated: RotatedBox) -> Self {
        let [x, y] = rotated.centre;
        let [width, height] = rotated.size;
        [x, y, width, height, rotated.angle]
    }
}

impl From<BBox> for RotatedBox {
    fn from(bbox: BBox) -> Self {
        let [left, top, width, height] = bbox.values().map(|value| value as f32);
        Self { centre: [left + width / 2.0, top + height / 2.0], size: [width, height], angle: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn a_quarter_turn_swaps_width_and_height() {
        let upright = RotatedBox::from(BBox::new([8.0, 17.0, 4.0, 6.0]).unwrap());
        let rotated = RotatedBox { centre: [10.0, 20.0], size: [6.0, 4.0], angle: FRAC_PI_2 };
        assert!(upright.iou(rotated) > 0.9999);
    }

    #[test]
    fn rotation_does_not_change_the_bounds_of_a_square() {
        let rotated = RotatedBox { angle: 0.7, ..RotatedBox::square([0.0, 0.0], 2.0) };
        let shifted = RotatedBox::square([1.0, 0.0], 2.0);
        assert!((rotated.iou(shifted) - 1.0 / 3.0).abs() < 1e-6);
    }
}
