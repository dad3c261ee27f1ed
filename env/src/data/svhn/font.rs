//! A stroke font for the ten digits, in the forms that house numbers commonly have.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::geometry::Point;
use crate::rng::KeyedRng;

/// A quadratic spline as in TrueType: its two ends, and between them points off the curve. y points down.
type Stroke = &'static [[u8; 2]];
type Glyph = &'static [Stroke];

/// A glyph fills a square of this side.
const GRID: f32 = 20.0;
/// The straight segments that stand for one arc.
const ARC_SEGMENTS: usize = 4;

const STEM: Stroke = &[[10, 0], [10, 20]];
const FLAG: Stroke = &[[10, 0], [8, 3], [3, 5]];
const FOOT: Stroke = &[[4, 20], [16, 20]];
const TOP: Stroke = &[[0, 0], [20, 0]];
const BASE: Stroke = &[[0, 20], [20, 20]];
const CROSSBAR: Stroke = &[[0, 14], [20, 14]];
const OPEN_BOWL: Stroke = &[[6, 8], [20, 7], [20, 20], [4, 20], [0, 18]];
const CLOSED_BOWL: Stroke = &[[0, 14], [0, 8], [20, 8], [20, 20], [0, 20], [0, 14]];
const CURVED_STEM: Stroke = &[[20, 0], [9, 9], [8, 20]];

const ZERO: &[Glyph] = &[
    &[&[[0, 10], [0, 0], [20, 0], [20, 20], [0, 20], [0, 10]]],
    &[&[[0, 10], [0, 10], [0, 0], [20, 0], [20, 10], [20, 20], [0, 20], [0, 10], [0, 10]]],
];
const ONE: &[Glyph] = &[
    &[STEM],
    &[STEM, FLAG],
    &[STEM, &[[10, 0], [1, 7]]],
    &[STEM, FLAG, FOOT],
    &[STEM, &[[4, 1], [10, 0]], FOOT],
    &[STEM, &[[5, 0], [10, 0]]],
    &[STEM, &[[4, 0], [16, 0]], FOOT],
];
const TWO: &[Glyph] = &[
    &[&[[1, 6], [1, 0], [19, 0], [19, 10], [0, 14], [0, 20]], BASE],
    &[&[[1, 5], [2, 0], [19, 0], [19, 9], [9, 14], [0, 20]], BASE],
    &[&[[3, 7], [0, 4], [3, 0], [18, 0], [18, 10], [5, 15], [0, 20]], BASE, &[[20, 20], [20, 16]]],
    &[
        &[[4, 8], [0, 5], [2, 0], [19, 0], [19, 10], [0, 14], [0, 20]],
        &[[0, 19], [4, 15], [12, 20], [19, 20], [20, 15]],
    ],
];
const THREE: &[Glyph] = &[
    &[&[[1, 5], [1, 0], [19, 0], [19, 9], [8, 9]], &[[8, 9], [20, 9], [20, 20], [0, 20], [0, 15]]],
    &[&[[2, 2], [5, 0], [18, 0], [18, 9], [6, 9]], &[[6, 9], [20, 9], [20, 20], [4, 20], [0, 18]]],
    &[&[[1, 0], [18, 0]], &[[18, 0], [6, 8]], OPEN_BOWL],
    &[
        &[[1, 3], [1, 0]],
        &[[1, 0], [18, 0]],
        &[[18, 0], [7, 8]],
        &[[7, 8], [20, 8], [20, 20], [0, 20], [0, 15]],
    ],
];
const FOUR: &[Glyph] = &[
    &[&[[15, 0], [15, 20]], &[[15, 0], [0, 14]], CROSSBAR],
    &[&[[15, 0], [15, 20]], &[[14, 0], [9, 8], [0, 14]], CROSSBAR, &[[10, 20], [20, 20]]],
    &[&[[14, 0], [14, 20]], &[[13, 0], [0, 14]], CROSSBAR],
    &[&[[15, 8], [15, 20]], &[[10, 0], [6, 8], [0, 14]], CROSSBAR],
];
const FIVE: &[Glyph] = &[
    &[&[[18, 0], [4, 0]], &[[4, 0], [2, 9]], &[[2, 9], [6, 7], [20, 7], [20, 20], [1, 20], [0, 15]]],
    &[&[[19, 0], [6, 0]], &[[6, 0], [3, 8]], &[[3, 8], [6, 8]], OPEN_BOWL],
    &[&[[18, 0], [1, 0]], &[[1, 0], [1, 10]], &[[1, 10], [3, 7], [20, 7], [20, 20], [0, 20], [0, 15]]],
];
const SIX: &[Glyph] = &[
    &[CLOSED_BOWL, &[[0, 14], [0, 11], [0, 0], [18, 0], [19, 5]]],
    &[CLOSED_BOWL, &[[0, 14], [0, 0], [13, 0], [17, 1]]],
    &[CLOSED_BOWL, &[[0, 14], [0, 3], [16, 0]]],
    &[CLOSED_BOWL, &[[1, 11], [13, 0]]],
];
const SEVEN: &[Glyph] = &[
    &[TOP, &[[20, 0], [5, 20]]],
    &[TOP, CURVED_STEM],
    &[TOP, CURVED_STEM, &[[0, 0], [0, 4]]],
    &[TOP, &[[20, 0], [7, 20]], &[[1, 0], [0, 4]]],
    &[&[[0, 4], [2, 0], [14, 3], [20, 0]], CURVED_STEM],
];
const EIGHT: &[Glyph] = &[
    &[
        &[[10, 9], [2, 9], [2, 0], [18, 0], [18, 9], [10, 9]],
        &[[10, 9], [0, 9], [0, 20], [20, 20], [20, 9], [10, 9]],
    ],
    &[&[[10, 9], [2, 7], [2, 0], [18, 0], [18, 7], [0, 12], [0, 20], [20, 20], [20, 12], [10, 9]]],
];
/// A nine is a six, turned.
const DIGITS: [&[Glyph]; 10] = [ZERO, ONE, TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, SIX];

/// What the digits of one number share.
pub(super) struct Font {
    /// Of a digit, whose height is 1.
    width: f32,
    /// The weight of a point off the curve. √½ gives ellipses, and more gives squarer bowls.
    squareness: f32,
    /// How far a point may stray, on the grid.
    jitter: f32,
}

impl Font {
    pub(super) fn random(rng: &mut KeyedRng) -> Self {
        Self {
            width: rng.random_range(0.35..0.75),
            squareness: 0.6 + 1.2 * rng.random::<f32>().powi(3),
            jitter: rng.random_range(0.1..1.3),
        }
    }

    /// The polylines of one of the forms of `digit`, from y = 0 to 1.
    pub(super) fn strokes(&self, digit: usize, rng: &mut KeyedRng) -> Vec<Vec<Point>> {
        let glyph = DIGITS[digit].choose(rng).expect("each digit has a form");
        // A grid line moves as a whole, so strokes that meet stay joined.
        let lines = [(); 2].map(|()| [(); 21].map(|()| self.jitter * rng.random_range(-1.0..1.0)));
        let waist = rng.random_range(-0.3..0.3);
        let place = |point: &[u8; 2]| {
            let [x, y] =
                [0, 1].map(|axis| (f32::from(point[axis]) + lines[axis][point[axis] as usize]) / GRID);
            let [x, y] = if digit == 9 { [1.0 - x, 1.0 - y] } else { [x, y] };
            [x * self.width, y + waist * y * (1.0 - y)]
        };
        glyph
            .iter()
            .map(|stroke| flatten(&Vec::from_iter(stroke.iter().map(place)), self.squareness))
            .collect()
    }
}

/// A polyline along a spline of rational quadratic Bézier arcs, which meet midway between points off the curve.
fn flatten(points: &[Point], weight: f32) -> Vec<Point> {
    let last = points.len() - 1;
    if last == 1 {
        return points.to_vec();
    }
    let on_curve = |index: usize| match index {
        0 => points[0],
        _ if index + 1 == last => points[last],
        _ => [0, 1].map(|axis| (points[index][axis] + points[index + 1][axis]) / 2.0),
    };
    let arc = |control: usize| {
        let [from, to] = [on_curve(control - 1), on_curve(control)];
        (1..=ARC_SEGMENTS).map(move |step| {
            let t = step as f32 / ARC_SEGMENTS as f32;
            let [a, b, c] = [(1.0 - t).powi(2), 2.0 * weight * t * (1.0 - t), t * t];
            [0, 1].map(|axis| (a * from[axis] + b * points[control][axis] + c * to[axis]) / (a + b + c))
        })
    };
    std::iter::once(points[0]).chain((1..last).flat_map(arc)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_corners_of_a_square_give_its_circle() {
        let corners = [[-1.0, 0.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, 0.0]];
        let circle = flatten(&corners, 0.5_f32.sqrt());
        assert_eq!(circle.len(), 17);
        assert!(circle.iter().all(|[x, y]| (x.hypot(*y) - 1.0).abs() < 1e-6));
        assert_eq!([circle[4], circle[8], circle[12]], [[0.0, -1.0], [1.0, 0.0], [0.0, 1.0]]);
    }
}
