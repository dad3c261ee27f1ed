//! Decides which cells of a view learn which object.

use std::array::from_fn;

use crate::networks::pyramid::STRIDE;

/// The cells of an object lie within this share of its width and height from its centre.
const CENTRE_SHARE: f32 = 0.2;
/// Even the smallest object reaches so many pixels, and so always has a cell.
const MIN_REACH: f32 = 7.0;
/// The cells of one object weigh at most this much together, so that a large one counts no more than a small one.
const OBJECT_WEIGHT: f32 = 3.0;
/// A cell counts fully as background from this squared distance to an object on, in units of its reach.
const BACKGROUND_DISTANCE: f32 = 3.0;

/// A true box in a view.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its left, top, right and bottom, in the view's pixels.
    pub edges: [f32; 4],
    /// A crowd has none. Its cells learn nothing.
    pub class: Option<usize>,
}

impl Target {
    /// The squared distance of a point from its centre. Its cells have less than 1.
    fn distance(&self, point: [f32; 2]) -> f32 {
        let along = |axis: usize| {
            let [start, end] = [self.edges[axis], self.edges[axis + 2]];
            (point[axis] - (start + end) / 2.0) / MIN_REACH.max(CENTRE_SHARE * (end - start))
        };
        along(0).powi(2) + along(1).powi(2)
    }

    fn contains(&self, point: [f32; 2]) -> bool {
        (0..2).all(|axis| (self.edges[axis]..=self.edges[axis + 2]).contains(&point[axis]))
    }
}

/// A row for each cell of a square view with a `side` of so many pixels.
///
/// It has the four edges of the cell's object from the cell's middle, the number of its class from 1 or else 0, and a weight.
pub fn assign(targets: &[Target], side: usize) -> Vec<[f32; 6]> {
    let points = Vec::from_iter(middles([side / STRIDE; 2]));
    let nearest = |&point: &[f32; 2]| {
        let objects = targets.iter().enumerate().filter(|(_, target)| target.class.is_some());
        objects.map(|(index, target)| (target.distance(point), index)).min_by(|a, b| a.0.total_cmp(&b.0))
    };
    let nearest = Vec::from_iter(points.iter().map(nearest));
    let mut cells = vec![0.0; targets.len()];
    nearest
        .iter()
        .flatten()
        .filter(|(distance, _)| *distance < 1.0)
        .for_each(|&(_, index)| cells[index] += 1.0);

    let row = |(point, nearest): ([f32; 2], Option<(f32, usize)>)| match nearest {
        Some((..1.0, index)) => {
            let Target { edges, class } = targets[index];
            let [left, top, right, bottom] = from_fn(|edge| edges[edge] - point[edge % 2]);
            let output = class.map_or(0.0, |class| class as f32 + 1.0);
            [left, top, right, bottom, output, (OBJECT_WEIGHT / cells[index]).min(1.0)]
        }
        _ => {
            let is_crowded = targets.iter().any(|target| target.class.is_none() && target.contains(point));
            let clearance =
                nearest.map_or(1.0, |(distance, _)| (distance - 1.0) / (BACKGROUND_DISTANCE - 1.0));
            [0.0, 0.0, 1.0, 1.0, 0.0, if is_crowded { 0.0 } else { clearance.min(1.0) }]
        }
    };
    points.into_iter().zip(nearest).map(row).collect()
}

/// The middle of each cell of so many columns and rows, in pixels, row by row.
pub(super) fn middles([columns, rows]: [usize; 2]) -> impl Iterator<Item = [f32; 2]> {
    (0..columns * rows)
        .map(move |at| [at % columns, at / columns].map(|cell| (cell as f32 + 0.5) * STRIDE as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_learn_the_object_at_their_middle_and_nothing_in_a_crowd() {
        let object = Target { edges: [1.0, 2.0, 7.0, 6.0], class: Some(2) };
        let rows = assign(&[Target { edges: [16.0, 16.0, 24.0, 24.0], class: None }, object], 24);
        assert_eq!(rows[0], [-3.0, -2.0, 3.0, 2.0, 3.0, 1.0]);
        // Its neighbours are 8 and √128 pixels away, at a reach of 7.
        let [beside, diagonal] = [64.0, 128.0].map(|squared: f32| (squared / 49.0 - 1.0) / 2.0);
        let weights = [1.0, beside, 1.0, beside, diagonal, 1.0, 1.0, 1.0, 0.0];
        assert!(rows.iter().zip(weights).all(|(row, weight)| (row[5] - weight).abs() < 1e-6), "{rows:?}");
        assert!(rows[1..].iter().all(|row| row[4] == 0.0));
    }
}
