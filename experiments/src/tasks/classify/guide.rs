//! The guide term, which Ba et al. 2014 have not: it draws early gazes to the most ink.
//! It reads pixels, and no label or position.
//!
//! Until a model finds digits it cannot learn to read them, and until it reads them no reward shows where they are.

use burn::prelude::*;
use foveate_models::ops::points;

use super::spec::ClassifierSpec;

/// Ink is summed in squares of this side.
const CELL: usize = 4;
/// The side of a digit's ink, in cells.
const WINDOW: usize = 5;
/// Half the side of a digit's square, in pixels.
const DIGIT_RADIUS: f32 = 14.0;

/// A target for each slot of each image: `[batch, slots, 2]`.
pub(super) fn targets(
    ClassifierSpec { config, device, .. }: &ClassifierSpec,
    pixels: &[f32],
    slots: usize,
) -> Tensor<3> {
    let shape = config.shape;
    let targets = pixels.chunks(shape.values()).flat_map(|image| ink_peaks(image, shape.width, slots));
    points(&targets.collect::<Vec<_>>(), device).reshape([-1, slots as i32, 2])
}

/// The centroids of the `count` digit-sized windows of a square image with the most ink, as gazes.
/// Each suppresses the ink around it.
fn ink_peaks(image: &[f32], side: usize, count: usize) -> Vec<[f32; 2]> {
    let cells = side.div_ceil(CELL);
    let mut ink = vec![0.0; cells * cells];
    for (y, row) in image.chunks(side).enumerate() {
        let sums = ink[y / CELL * cells..].iter_mut();
        sums.zip(row.chunks(CELL)).for_each(|(sum, part)| *sum += part.iter().sum::<f32>());
    }
    let centre = |cell: usize| [cell % cells, cell / cells].map(|at| (at as f32 + 0.5) * CELL as f32);
    let window = |corner| (0..WINDOW).flat_map(move |y| (0..WINDOW).map(move |x| corner + y * cells + x));
    let next_peak = |_| {
        let corners = (0..=cells - WINDOW).flat_map(|y| y * cells..=y * cells + cells - WINDOW);
        let totals = corners.map(|corner| (corner, window(corner).map(|cell| ink[cell]).sum::<f32>()));
        let (corner, total) = totals.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a digit fits the canvas");
        let centroid = [0, 1].map(|axis| {
            window(corner).map(|cell| ink[cell] * centre(cell)[axis]).sum::<f32>() / total.max(1e-6)
        });
        let is_near = |cell| (0..2).all(|axis| (centre(cell)[axis] - centroid[axis]).abs() < DIGIT_RADIUS);
        (0..cells * cells).filter(|&cell| is_near(cell)).for_each(|cell| ink[cell] = 0.0);
        centroid.map(|at| 2.0 * at / side as f32 - 1.0)
    };
    (0..count).map(next_peak).collect()
}

/// The mean distance from each slot's gazes to a target of its own. Two targets count in the nearer order.
///
/// # Shapes
/// - means: `[batch, chosen, 2]`, the last of `slots × glimpses` gazes
/// - targets: `[batch, slots, 2]`, for one or two slots
pub(super) fn loss(means: Tensor<3>, targets: Tensor<3>, glimpses: usize) -> Tensor<1> {
    let [batch, slots, _] = targets.dims();
    let chosen = means.dims()[1];
    let distance = |targets: Tensor<3>| {
        let steps = slots * glimpses;
        let targets = targets.repeat_dim(2, glimpses).reshape([batch, steps, 2]);
        let offsets = means.clone() - targets.narrow(1, steps - chosen, chosen);
        (offsets.square().sum_dim(2) + 1e-12).sqrt().mean_dim(1)
    };
    distance(targets.clone()).min_pair(distance(targets.flip([1]))).mean()
}

#[cfg(test)]
mod tests {
    use foveate_models::ops::backend::flex;
    use foveate_models::ops::values;

    use super::*;

    #[test]
    fn blots_are_found_from_the_largest_down() {
        let mut image = vec![0.0; 64 * 64];
        for (left, top, side) in [(4, 40, 8), (40, 8, 16), (48, 56, 4)] {
            (top..top + side).for_each(|y| image[y * 64 + left..][..side].fill(1.0));
        }
        assert_eq!(ink_peaks(&image, 64, 2), [[0.5, -0.5], [-0.75, 0.375]]);
    }

    #[test]
    fn each_slot_is_drawn_to_its_own_place_in_either_order() {
        // The first gaze is not chosen. The others are 0.5, 0 and 1 from their places.
        let means = Tensor::<3>::from_data([[[0.3, 0.4], [1.0, 1.0], [1.0, 0.0]]], &flex());
        for targets in [[[0.0, 0.0], [1.0, 1.0]], [[1.0, 1.0], [0.0, 0.0]]] {
            let distance = values(loss(means.clone(), Tensor::from_data([targets], &flex()), 2))[0];
            assert!((distance - 0.5).abs() < 1e-5, "{distance}");
        }
    }
}
