//! Where an object is, how large, and how turned.

use super::bbox::BBox;
use super::shape::Point;

/// A box that may be turned about its centre, in pixels from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RotatedBox {
    /// The middle of the box.
    pub centre: Point,
    /// Its width and height before turning.
    pub size: [f32; 2],
    /// In radians, clockwise.
    pub angle: f32,
}

impl RotatedBox {
    /// An upright square.
    pub fn square(centre: Point, side: f32) -> Self {
        Self { centre, size: [side; 2], angle: 0.0 }
    }

    /// Its corners, clockwise from the top left.
    pub fn corners(self) -> [Point; 4] {
        let (sin, cos) = self.angle.sin_cos();
        [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[x, y]| {
            let (x, y) = (x * self.size[0], y * self.size[1]);
            [self.centre[0] + cos * x - sin * y, self.centre[1] + sin * x + cos * y]
        })
    }

    /// The upright box around the ellipse that fills this one, so a square keeps its size as it turns.
    pub fn bounds(self) -> Option<BBox> {
        let ((sin, cos), [x, y], [w, h]) = (self.angle.sin_cos(), self.centre, self.size);
        let (width, height) = ((w * cos).hypot(h * sin), (w * sin).hypot(h * cos));
        BBox::new([x - width / 2.0, y - height / 2.0, width, height].map(f64::from))
    }

    /// The intersection over union of two poses' [bounds](Self::bounds).
    pub fn overlap(self, other: Self) -> f64 {
        self.bounds().zip(other.bounds()).map_or(0.0, |(ours, theirs)| ours.overlap(theirs))
    }

    /// The distance between centres.
    pub fn distance(self, other: Self) -> f32 {
        (self.centre[0] - other.centre[0]).hypot(self.centre[1] - other.centre[1])
    }

    /// The same pose in a picture that starts at `origin` of this one's, and is `scale` times as large.
    pub fn seen_from(self, origin: Point, scale: f32) -> Self {
        let centre = [0, 1].map(|axis| (self.centre[axis] - origin[axis]) * scale);
        Self { centre, size: self.size.map(|side| side * scale), ..self }
    }
}

impl From<[f32; 5]> for RotatedBox {
    fn from([x, y, width, height, angle]: [f32; 5]) -> Self {
        Self { centre: [x, y], size: [width, height], angle }
    }
}

impl From<RotatedBox> for [f32; 5] {
    fn from(RotatedBox { centre: [x, y], size: [width, height], angle }: RotatedBox) -> Self {
        [x, y, width, height, angle]
    }
}

impl From<BBox> for RotatedBox {
    fn from(rect: BBox) -> Self {
        let [x, y, width, height] = rect.values().map(|value| value as f32);
        Self { centre: [x + width / 2.0, y + height / 2.0], size: [width, height], angle: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_turn_swaps_the_sides_and_no_turn_changes_a_square() {
        let upright = RotatedBox::from(BBox::new([8.0, 17.0, 4.0, 6.0]).unwrap());
        let turned =
            RotatedBox { centre: [10.0, 20.0], size: [6.0, 4.0], angle: std::f32::consts::FRAC_PI_2 };
        assert!(upright.overlap(turned) > 0.9999);
        let square = RotatedBox::square([0.0, 0.0], 2.0);
        assert!(
            (RotatedBox { angle: 0.7, ..square }.overlap(RotatedBox::square([1.0, 0.0], 2.0)) - 1.0 / 3.0)
                .abs()
                < 1e-6
        );
    }
}
