//! Boxes in a video, and the scores of a tracker that draws them.

/// A box whose sides follow the axes, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BBox {
    corner: [f64; 2],
    size: [f64; 2],
}

impl BBox {
    /// The box of left, top, width and height, unless one is not finite or it has no area.
    pub fn new(values @ [x, y, width, height]: [f64; 4]) -> Option<Self> {
        let is_box = values.iter().all(|value| value.is_finite()) && width > 0.0 && height > 0.0;
        is_box.then_some(Self { corner: [x, y], size: [width, height] })
    }

    /// The smallest box around some points.
    pub fn around(points: &[[f64; 2]]) -> Option<Self> {
        let span = |axis: usize| {
            let values = || points.iter().map(move |point| point[axis]);
            let (low, high) = (values().min_by(f64::total_cmp)?, values().max_by(f64::total_cmp)?);
            Some((low, high - low))
        };
        let ((x, width), (y, height)) = (span(0)?, span(1)?);
        Self::new([x, y, width, height])
    }

    /// Left, top, width and height.
    pub fn values(self) -> [f64; 4] {
        [self.corner[0], self.corner[1], self.size[0], self.size[1]]
    }

    /// Intersection over union.
    pub(crate) fn overlap(self, other: Self) -> f64 {
        let shared_side = |axis: usize| {
            let end = f64::min(self.corner[axis] + self.size[axis], other.corner[axis] + other.size[axis]);
            (end - self.corner[axis].max(other.corner[axis])).max(0.0)
        };
        let shared = shared_side(0) * shared_side(1);
        let areas = self.size[0] * self.size[1] + other.size[0] * other.size[1];
        // Rounding must not lift equal boxes over the last threshold.
        (shared / (areas - shared)).clamp(0.0, 1.0)
    }

    /// The distance between centres.
    pub(crate) fn distance(self, other: Self) -> f64 {
        let gap =
            |axis: usize| self.corner[axis] - other.corner[axis] + (self.size[axis] - other.size[axis]) / 2.0;
        gap(0).hypot(gap(1))
    }
}
