//! Axis-aligned bounding boxes.

use serde::{Deserialize, Serialize};

/// An axis-aligned bounding box with a positive area, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "[f64; 4]", try_from = "[f64; 4]")]
pub struct BBox {
    /// The top left corner, `[x, y]`.
    corner: [f64; 2],
    /// `[width, height]`.
    size: [f64; 2],
}

impl From<BBox> for [f64; 4] {
    fn from(bbox: BBox) -> Self {
        bbox.values()
    }
}

impl TryFrom<[f64; 4]> for BBox {
    type Error = &'static str;

    fn try_from(xywh: [f64; 4]) -> Result<Self, Self::Error> {
        Self::new(xywh).ok_or("a box must be finite, with a width and a height above 0")
    }
}

impl BBox {
    /// The box `[left, top, width, height]`, unless a value is not finite or it has no area.
    pub fn new(xywh: [f64; 4]) -> Option<Self> {
        let [x, y, width, height] = xywh;
        let is_finite = xywh.iter().all(|value| value.is_finite());
        let has_area = width > 0.0 && height > 0.0;
        (is_finite && has_area).then_some(Self { corner: [x, y], size: [width, height] })
    }

    /// The smallest box that contains `points`.
    pub fn around(points: &[[f64; 2]]) -> Option<Self> {
        let coordinates = |axis: usize| points.iter().map(move |point| point[axis]);
        let left = coordinates(0).min_by(f64::total_cmp)?;
        let right = coordinates(0).max_by(f64::total_cmp)?;
        let top = coordinates(1).min_by(f64::total_cmp)?;
        let bottom = coordinates(1).max_by(f64::total_cmp)?;
        Self::from_edges([left, top, right, bottom])
    }

    /// `[left, top, width, height]`.
    pub fn values(self) -> [f64; 4] {
        [self.corner[0], self.corner[1], self.size[0], self.size[1]]
    }

    /// The box with this left, top, right and bottom, unless a value is not finite or it has no area.
    pub fn from_edges([left, top, right, bottom]: [f64; 4]) -> Option<Self> {
        Self::new([left, top, right - left, bottom - top])
    }

    /// `[left, top, right, bottom]`.
    pub fn edges(self) -> [f64; 4] {
        let [left, top] = self.corner;
        [left, top, left + self.size[0], top + self.size[1]]
    }

    /// `[x, y]` of its middle.
    pub fn centre(self) -> [f64; 2] {
        [0, 1].map(|axis| self.corner[axis] + self.size[axis] / 2.0)
    }

    /// The same box in a picture that is stretched by these positive factors along x and y.
    pub fn scaled(self, [across, down]: [f64; 2]) -> Self {
        let [corner, size] = [self.corner, self.size].map(|[x, y]| [x * across, y * down]);
        Self { corner, size }
    }

    /// The same box, moved along x and y.
    pub fn moved(self, [across, down]: [f64; 2]) -> Self {
        Self { corner: [self.corner[0] + across, self.corner[1] + down], ..self }
    }

    /// The box that lies a `share` of the way, from 0 to 1, to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let mix =
            |ours: [f64; 2], theirs: [f64; 2]| [0, 1].map(|at| ours[at] + share * (theirs[at] - ours[at]));
        Self { corner: mix(self.corner, other.corner), size: mix(self.size, other.size) }
    }

    /// Its part that lies in `other`, if there is any.
    pub fn within(self, other: Self) -> Option<Self> {
        let ([left, top, right, bottom], limits) = (self.edges(), other.edges());
        Self::from_edges([
            left.max(limits[0]),
            top.max(limits[1]),
            right.min(limits[2]),
            bottom.min(limits[3]),
        ])
    }

    /// Whether `point` lies in it or on its edge.
    pub fn contains(self, point: [f64; 2]) -> bool {
        (0..2).all(|axis| (0.0..=self.size[axis]).contains(&(point[axis] - self.corner[axis])))
    }

    /// Intersection over union.
    pub fn iou(self, other: Self) -> f64 {
        let intersection = self.intersection(other);
        let union = self.area() + other.area() - intersection;
        // Rounding must not lift equal boxes over the threshold of 1.
        (intersection / union).clamp(0.0, 1.0)
    }

    /// The share of its area that lies in `other`.
    pub fn share_in(self, other: Self) -> f64 {
        self.intersection(other) / self.area()
    }

    /// The IoU with areas measured between the edges. It rounds as TrackEval's does, which decides ties.
    pub(crate) fn iou_from_edges(self, other: Self) -> f64 {
        let intersection = self.intersection(other);
        intersection / (self.intersection(self) + other.intersection(other) - intersection)
    }

    /// The distance between the centres, in pixels.
    pub(crate) fn centre_distance(self, other: Self) -> f64 {
        // The middle pixel, as in OTB's toolkits, so that a distance at a threshold rounds as theirs.
        let centre = |bbox: Self, axis: usize| bbox.corner[axis] + (bbox.size[axis] - 1.0) / 2.0;
        let [dx, dy] = [0, 1].map(|axis| centre(self, axis) - centre(other, axis));
        (dx * dx + dy * dy).sqrt()
    }

    fn intersection(self, other: Self) -> f64 {
        let [width, height] = [0, 1].map(|axis| {
            let start = f64::max(self.corner[axis], other.corner[axis]);
            let end = f64::min(self.corner[axis] + self.size[axis], other.corner[axis] + other.size[axis]);
            (end - start).max(0.0)
        });
        width * height
    }

    /// Its width times its height.
    pub fn area(self) -> f64 {
        self.size[0] * self.size[1]
    }
}

/// The four numbers of a box to a hundredth of a pixel, so that a sum prints no rounding error.
pub fn to_hundredths(values: [f64; 4]) -> [f64; 4] {
    values.map(|value| (100.0 * value).round() / 100.0)
}
