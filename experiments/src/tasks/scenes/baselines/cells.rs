//! The lit cells of one glimpse, as places in the frame.

use foveate_env::geometry::{FrameShape, Point};

use crate::tasks::scenes::config::TrackConfig;

struct Cell {
    centre: Point,
    side: f32,
    value: f32,
}

pub(super) struct Cells {
    cells: Vec<Cell>,
    /// The side of the object.
    size: f32,
}

fn squared_distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

impl Cells {
    /// The cells above `threshold`, but for those that a finer square covers.
    pub(super) fn new(
        config: &TrackConfig,
        shape: FrameShape,
        frame: &[f32],
        gaze: [f32; 2],
        threshold: f32,
    ) -> Self {
        let retina = config.retina();
        let patch = retina.patch;
        let centre = shape.to_pixels(gaze).map(|value| (value + 0.5).floor());
        let cell = |(at, value): (usize, f32)| {
            let block = 1 << (at / (shape.channels * patch * patch));
            let offset = |index: usize| (index as f32 + 0.5) * block as f32 - (patch * block / 2) as f32;
            let [x, y] = [offset(at % patch), offset(at / patch % patch)];
            let covered =
                block > 1 && x.abs().max(y.abs()) + block as f32 / 2.0 <= (patch * block / 4) as f32;
            (!covered).then_some(Cell { centre: [centre[0] + x, centre[1] + y], side: block as f32, value })
        };
        let seen = retina.view(frame, shape.dimensions(), gaze).into_iter().enumerate();
        Self {
            cells: seen.filter(|&(_, value)| value > threshold).filter_map(cell).collect(),
            size: config.scene.size,
        }
    }

    /// The object at the brightest cell. Of equal cells the finest wins, and then the nearest.
    pub(super) fn brightest(&self, gaze: Point) -> Option<Point> {
        let rank = |cell: &Cell| [-cell.value, cell.side, squared_distance(cell.centre, gaze)];
        let best =
            self.cells.iter().reduce(|best, cell| if rank(cell) < rank(best) { cell } else { best })?;
        Some(self.mean_shift(best.centre))
    }

    /// The object that is likeliest under a Gaussian at `expected`, and the variance of that measurement.
    pub(super) fn likeliest(&self, expected: Point, variance: f32, gate: f32) -> Option<(Point, f32)> {
        let noise = |cell: &Cell| (cell.side.powi(2) + (self.size / 4.0).powi(2)) / 12.0;
        let mahalanobis = |cell: &Cell| {
            let outside = (squared_distance(cell.centre, expected).sqrt() - (self.size - 1.0) / 2.0).max(0.0);
            outside.powi(2) / (variance + noise(cell))
        };
        let costs = self.cells.iter().filter(|cell| mahalanobis(cell) <= 2.0 * gate * gate);
        let costs = costs.map(|cell| {
            (
                cell,
                squared_distance(cell.centre, expected) / (variance + noise(cell))
                    + 2.0 * (variance + noise(cell)).ln(),
            )
        });
        let (best, _) = costs.min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((self.mean_shift(best.centre), noise(best)))
    }

    /// Mean shift: moves a box of the object's size to the centroid of the light in it, a few times.
    fn mean_shift(&self, start: Point) -> Point {
        let shift = |at: Point, _| {
            let inside = self
                .cells
                .iter()
                .filter(|cell| (0..2).all(|axis| (cell.centre[axis] - at[axis]).abs() <= 0.6 * self.size));
            let [x, y, mass] = inside.fold([0.0; 3], |[x, y, mass], cell| {
                let weight = cell.value * cell.side.powi(2);
                [x + weight * cell.centre[0], y + weight * cell.centre[1], mass + weight]
            });
            if mass > 0.0 { [x / mass, y / mass] } else { at }
        };
        (0..if self.size > 1.0 { 3 } else { 0 }).fold(start, shift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn look(lit: &[[usize; 2]]) -> Cells {
        let config = Config::load("track", &[""; 0]).unwrap();
        let config: &TrackConfig = config.task().unwrap();
        let mut image = [0.0; 576];
        lit.iter().for_each(|[x, y]| image[y * 24 + x] = 1.0);
        Cells::new(config, config.scene.shape, &image, [0.0, 0.0], 0.0)
    }

    #[test]
    fn the_reflex_jumps_to_the_middle_of_the_finest_lit_cell() {
        for (ball, expected) in [([13, 10], [13.5, 10.5]), ([16, 7], [17.0, 7.0]), ([1, 21], [2.0, 22.0])] {
            assert_eq!(look(&[ball]).brightest([12.0; 2]), Some(expected));
        }
        assert_eq!(look(&[]).brightest([12.0; 2]), None);
    }

    #[test]
    fn the_filter_takes_the_light_that_it_expects_and_none_past_its_gate() {
        let cells = look(&[[13, 10], [1, 21]]);
        assert_eq!(cells.likeliest([3.0, 20.0], 1.0, 3.0).unwrap().0, [2.0, 22.0]);
        assert_eq!(cells.likeliest([22.0, 22.0], 1.0, 3.0), None);
    }
}
