//! The cells of an image that speak for an answer.

use foveate_env::geometry::BBox;

/// Cells that are weaker than this share of the strongest are dropped.
const MIN_SHARE: f32 = 0.1;
/// A cell belongs to the strongest one's spot if it has this share of its strength, and is so many cells near.
const SPOT_SHARE: f32 = 0.3;
const SPOT_RADIUS: f64 = 2.5;

/// Each cell's box and its strength, the strongest first.
pub(crate) struct HeatMap(pub(crate) Vec<(BBox, f32)>);

impl HeatMap {
    /// Strengths become shares of the greatest. The map is empty unless that exceeds `floor`.
    pub(super) fn new(mut cells: Vec<(BBox, f32)>, floor: f32) -> Self {
        let peak = cells.iter().map(|&(_, strength)| strength).fold(0.0, f32::max);
        cells.retain(|&(_, strength)| peak > floor && strength >= MIN_SHARE * peak);
        cells.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self(cells.into_iter().map(|(bbox, strength)| (bbox, strength / peak)).collect())
    }

    /// The box around the strongest spot, with a margin of half a cell. Without one, all of `picture` has decided.
    pub(crate) fn evidence(&self, picture: BBox) -> BBox {
        let Some(&(peak, _)) = self.0.first() else { return picture };
        let side = peak.area().sqrt();
        let is_in_spot = |&&(cell, strength): &&(BBox, f32)| {
            let is_near =
                (0..2).all(|axis| (cell.centre()[axis] - peak.centre()[axis]).abs() < SPOT_RADIUS * side);
            is_near && strength >= SPOT_SHARE && cell.area() < 2.0 * peak.area()
        };
        let corners = self.0.iter().filter(is_in_spot).flat_map(|(cell, _)| {
            let [left, top, right, bottom] = cell.edges();
            [[left - side / 2.0, top - side / 2.0], [right + side / 2.0, bottom + side / 2.0]]
        });
        BBox::around(&Vec::from_iter(corners)).and_then(|spot| spot.within(picture)).unwrap_or(picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_is_the_strongest_cell_with_its_strong_neighbours_or_else_the_picture() {
        let picture = BBox::new([0.0, 0.0, 200.0, 100.0]).unwrap();
        let cells = [(30.0, 0.1), (40.0, 0.5), (50.0, 0.8), (150.0, 0.7), (190.0, 0.01)]
            .map(|(left, strength)| (BBox::new([left, 0.0, 10.0, 10.0]).unwrap(), strength));
        let map = HeatMap::new(cells.into(), 0.05);
        assert_eq!((map.0.len(), map.evidence(picture).edges()), (4, [35.0, 0.0, 65.0, 15.0]));
        assert_eq!(HeatMap::new(cells.into(), 0.9).evidence(picture), picture);
    }
}
