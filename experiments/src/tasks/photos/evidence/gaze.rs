//! A map over a glance of what a glimpse at each place and scale is worth.

use foveate_env::data::argmax;
use foveate_env::geometry::BBox;
use foveate_models::networks::EvidenceNet;

use crate::view::View;

const STRIDE: f32 = EvidenceNet::GAZE_STRIDE as f32;
/// A glimpse settles the places within this share of its side from its middle.
const SETTLED: f64 = 0.3;

pub(super) struct GazeMap {
    glance: View,
    scales: usize,
    /// `[rows, columns, scales]`, from 0 to 1.
    pub(super) values: Vec<f32>,
}

/// A place in the picture's pixels, and the index of a scale.
#[derive(Clone, Copy)]
pub(super) struct Gaze {
    pub(super) centre: [f64; 2],
    pub(super) scale: usize,
}

impl GazeMap {
    pub(super) fn from_logits(glance: View, scales: usize, logits: &[f32]) -> Self {
        Self { glance, scales, values: logits.iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect() }
    }

    /// Shares each gaze's worth among the four cells around it, so that their centroid gives its place back.
    pub(super) fn from_gazes(
        glance: View,
        scales: usize,
        gazes: impl IntoIterator<Item = (Gaze, f32)>,
    ) -> Self {
        let cells = glance.pixels() / EvidenceNet::GAZE_STRIDE.pow(2);
        let mut map = Self { glance, scales, values: vec![0.0; cells * scales] };
        for (Gaze { centre, scale }, worth) in gazes {
            let point = map.in_cells(centre);
            for cell in map.around(point, [1.0; 2]) {
                let [across, down] = [0, 1].map(|axis| 1.0 - (cell[axis] as f32 - point[axis]).abs());
                let at = map.index(cell, scale);
                map.values[at] = (map.values[at] + worth * across * down).min(1.0);
            }
        }
        map
    }

    /// The best gaze from the scale `first` on, and its worth, which is that of its cell and the eight around.
    pub(super) fn take_best(&mut self, first: usize) -> (Gaze, f32) {
        let allowed = |(at, &value): (usize, &f32)| if at % self.scales < first { -1.0 } else { value };
        let best = argmax(&Vec::from_iter(self.values.iter().enumerate().map(allowed)));
        let (cell, scale, columns) = (best / self.scales, best % self.scales, self.grid()[0]);
        let peak = [cell % columns, cell / columns].map(|index| index as f32);
        let (mut worth, mut shift) = (0.0, [0.0; 2]);
        for cell in self.around(peak, [1.0; 2]) {
            let at = self.index(cell, scale);
            let value = std::mem::take(&mut self.values[at]);
            worth += value;
            (0..2).for_each(|axis| shift[axis] += value * (cell[axis] as f32 - peak[axis]));
        }
        let [x, y] =
            [0, 1].map(|axis| STRIDE * (peak[axis] + 0.5 + shift[axis] / f32::max(worth, f32::MIN_POSITIVE)));
        let centre =
            self.glance.box_of([x - 1.0, y - 1.0, x + 1.0, y + 1.0]).unwrap_or(self.glance.region).centre();
        (Gaze { centre, scale }, worth.min(1.0))
    }

    /// Inhibition of return, at one scale. Another may still go there, and look closer.
    pub(super) fn settle(&mut self, glimpse: BBox, scale: usize) {
        let [left, top, right, bottom] = self.glance.edges_of(glimpse);
        let reach = [right - left, bottom - top].map(|side| side * SETTLED as f32 / STRIDE);
        for cell in self.around(self.in_cells(glimpse.centre()), reach) {
            let at = self.index(cell, scale);
            self.values[at] = 0.0;
        }
    }

    fn grid(&self) -> [usize; 2] {
        self.glance.size.map(|side| side / EvidenceNet::GAZE_STRIDE)
    }

    fn index(&self, [column, row]: [usize; 2], scale: usize) -> usize {
        (row * self.grid()[0] + column) * self.scales + scale
    }

    /// A point of the picture in columns and rows, which are whole at the middles of the cells.
    fn in_cells(&self, [x, y]: [f64; 2]) -> [f32; 2] {
        let edges = self.glance.edges_of(BBox::new([x - 0.5, y - 0.5, 1.0, 1.0]).expect("it has an area"));
        [0, 1].map(|axis| edges[axis].midpoint(edges[axis + 2]) / STRIDE - 0.5)
    }

    /// The cells within `reach` of `point`, along each axis.
    fn around(&self, point: [f32; 2], reach: [f32; 2]) -> impl Iterator<Item = [usize; 2]> + use<> {
        let [columns, rows] = [0, 1].map(|axis| {
            let end = (point[axis] + reach[axis] + 1.0) as usize;
            (point[axis] - reach[axis]).ceil() as usize..end.min(self.grid()[axis])
        });
        rows.flat_map(move |row| columns.clone().map(move |column| [column, row]))
    }
}

#[cfg(test)]
mod tests {
    use foveate_env::data::video::Frame;

    use super::*;

    #[test]
    fn gazes_come_back_from_a_mirrored_map_in_order_unless_they_are_settled_or_too_coarse() {
        let frame = Frame::from_rgb8(400, 100, vec![0; 120_000]).unwrap();
        let glance = View::whole(&frame, 96).mirrored([true, false]);
        let gazes = [
            ([100.0, 30.0], 1, 0.4),
            ([311.0, 62.0], 1, 0.9),
            ([200.0, 50.0], 0, 1.0),
            ([30.0, 50.0], 1, 0.8),
        ];
        let mut map = GazeMap::from_gazes(
            glance,
            2,
            gazes.map(|(centre, scale, worth)| (Gaze { centre, scale }, worth)),
        );
        map.settle(BBox::new([-10.0, 10.0, 80.0, 80.0]).unwrap(), 1);
        for (centre, _, worth) in [gazes[1], gazes[0]] {
            let (gaze, found) = map.take_best(1);
            assert!(
                (0..2).all(|axis| (gaze.centre[axis] - centre[axis]).abs() < 1e-3)
                    && (found - worth).abs() < 1e-5
            );
        }
        assert_eq!(map.take_best(1).1, 0.0);
    }
}
