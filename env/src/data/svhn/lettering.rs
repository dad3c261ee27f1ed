//! A number that is set in a random font, seen at a slant, and drawn with a broad pen.

use rand::RngExt;

use super::font::Font;
use crate::geometry::Point;
use crate::rng::KeyedRng;

/// Its unit is a digit's height, and its origin the middle of the number.
pub(super) struct Lettering {
    segments: Vec<[Point; 2]>,
    /// The radii of the elliptic pen. Level strokes are often the thinner ones.
    pen: Point,
    /// Half the size of the number, as seen from straight ahead.
    half_size: Point,
    /// From the image's axes to the number's own.
    to_upright: [Point; 2],
}

impl Lettering {
    pub(super) fn random(digits: &[usize], rng: &mut KeyedRng) -> Self {
        let font = Font::random(rng);
        let thickness = rng.random_range(0.04..0.14);
        let pen = [thickness, thickness * rng.random_range(0.12_f32..1.15).min(0.95)];
        let gap = 2.0 * thickness - 0.01 + 0.38 * rng.random::<f32>().powi(2);
        let mut sometimes =
            |chance, from: f32, to: f32| f32::from(rng.random_bool(chance)) * rng.random_range(from..to);
        let italic = sometimes(0.25, 0.0, 0.4);
        let stagger = sometimes(0.12, -0.6, 0.6);
        // Seen from the side, level lines slope, and upright ones stay so.
        let slope = sometimes(0.5, -0.12, 0.12) + sometimes(0.15, -0.4, 0.4);
        let (sin, cos) = sometimes(0.12, -0.55, 0.35).sin_cos();

        let mut segments = Vec::new();
        let mut left = 0.0;
        for (place, &digit) in digits.iter().enumerate() {
            let strokes = font.strokes(digit, rng);
            let [[start, end], _] = extent(strokes.iter().flatten());
            let top = place as f32 * stagger + rng.random_range(-0.03..0.03);
            let set = |[x, y]: Point| [left + x - start - italic * y, top + y];
            segments.extend(strokes.iter().flat_map(|line| line.array_windows()).map(|ends| ends.map(set)));
            // A narrow 1 often gets more room than it needs.
            left += end - start + gap + if digit == 1 { rng.random_range(0.0..0.15) } else { 0.0 };
        }
        let [[left, right], [top, bottom]] = extent(segments.iter().flatten());
        for [x, y] in segments.iter_mut().flatten() {
            *x -= (left + right) / 2.0;
            *y += slope * *x - (top + bottom) / 2.0;
            [*x, *y] = [cos * *x - sin * *y, sin * *x + cos * *y];
        }
        let half_size = [(right - left) / 2.0 + pen[0], (bottom - top) / 2.0 + pen[1]];
        Self { segments, pen, half_size, to_upright: [[cos, sin], [-sin - slope * cos, cos - slope * sin]] }
    }

    /// The least and the greatest coordinate of its ink, along each axis.
    pub(super) fn extent(&self) -> [[f32; 2]; 2] {
        let extent = extent(self.segments.iter().flatten());
        [0, 1].map(|axis| [extent[axis][0] - self.pen[axis], extent[axis][1] + self.pen[axis]])
    }

    /// How far a point lies outside the number's own rectangle, along each axis.
    pub(super) fn clearance(&self, [x, y]: Point) -> Point {
        [0, 1].map(|axis| {
            let [a, b] = self.to_upright[axis];
            (a * x + b * y).abs() - self.half_size[axis]
        })
    }

    /// The share of each pixel that ink covers, in an image whose first pixel's centre lies at `origin`.
    pub(super) fn coverage(&self, origin: Point, pixel: f32, size: [usize; 2]) -> Vec<f32> {
        let mut coverage = vec![0.0_f32; size[0] * size[1]];
        let pen = self.pen.map(|radius| radius / pixel);
        let sharpness = (pen[0] * pen[1]).sqrt();
        for segment in &self.segments {
            let [from, to] = segment.map(|end| [0, 1].map(|axis| (end[axis] - origin[axis]) / pixel));
            let [columns, rows] = [0, 1].map(|axis| {
                let first = from[axis].min(to[axis]) - pen[axis] - 1.0;
                let last = from[axis].max(to[axis]) + pen[axis] + 2.0;
                first as usize..(last as usize).min(size[axis])
            });
            // In units of the pen's radii, the pen is a circle.
            let in_pens = |point: Point| [0, 1].map(|axis| (point[axis] - from[axis]) / pen[axis]);
            let [dx, dy] = in_pens(to);
            let length = (dx * dx + dy * dy).max(1e-9);
            for (row, column) in rows.flat_map(|row| columns.clone().map(move |column| (row, column))) {
                let [x, y] = in_pens([column as f32, row as f32]);
                let along = ((x * dx + y * dy) / length).clamp(0.0, 1.0);
                let distance = ((x - along * dx).powi(2) + (y - along * dy).powi(2)).sqrt();
                let covered = &mut coverage[row * size[0] + column];
                *covered = covered.max((0.5 + (1.0 - distance) * sharpness).min(1.0));
            }
        }
        coverage
    }
}

fn extent<'a>(points: impl Iterator<Item = &'a Point>) -> [[f32; 2]; 2] {
    points.fold([[f32::MAX, f32::MIN]; 2], |extent, point| {
        [0, 1].map(|axis| [extent[axis][0].min(point[axis]), extent[axis][1].max(point[axis])])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stroke_covers_the_area_that_its_pen_sweeps() {
        let segments = vec![[[-0.5, 0.0], [0.5, 0.0]]];
        let stroke = Lettering {
            segments,
            pen: [0.2, 0.1],
            half_size: [0.7, 0.1],
            to_upright: [[1.0, 0.0], [0.0, 1.0]],
        };
        assert_eq!(stroke.extent(), [[-0.7, 0.7], [-0.1, 0.1]]);
        let area = stroke.coverage([-1.0; 2], 0.01, [200; 2]).iter().sum::<f32>() * 1e-4;
        // A rectangle of 1 × 0.2, and half the pen at each end.
        assert!((area - (0.2 + std::f32::consts::PI * 0.02)).abs() < 1e-3, "{area}");
    }
}
