//! The guide term, which Ba et al. 2014 have not: it draws early gazes to where digits probably are.
//! It reads the pixels or a number's length, and never a digit's position.
//!
//! Until a model finds digits it cannot learn to read them, and until it reads them no reward shows where they are.

use burn::prelude::*;
use foveate_env::data::{END, LabelSpace};
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Change, Tensors, mean, points};

use super::spec::ClassifierSpec;
use super::targets::longest;

/// Ink is summed in squares of this side.
const CELL: usize = 4;
/// The side of a digit's ink, in cells.
const WINDOW: usize = 5;
/// Half the side of a digit's square, in pixels.
const DIGIT_RADIUS: f32 = 14.0;

/// A house number reaches this far from the middle of its image.
const NUMBER_REACH: f32 = 0.88;

/// For each slot of each image: `[batch, slots, 2]`.
#[derive(Clone)]
pub(super) enum Targets {
    InOrder(Tensor<3>),
    /// Two digits may be read in either order.
    Unordered(Tensor<3>),
}

impl Targets {
    pub(super) fn new(spec: &ClassifierSpec, pixels: &[f32], labels: &[Vec<usize>]) -> Self {
        let slots = longest(labels);
        let upload = |targets: Vec<[f32; 2]>| {
            points(&targets, &host_of(&spec.device)).reshape([labels.len(), slots, 2])
        };
        if spec.labels == LabelSpace::Number {
            return Self::InOrder(upload(
                labels.iter().flat_map(|label| evenly_spaced(label, slots)).collect(),
            ));
        }
        let shape = spec.config.shape;
        let peaks = pixels.chunks(shape.values()).flat_map(|image| ink_peaks(image, shape.width, slots));
        Self::Unordered(upload(peaks.collect()))
    }
}

impl Tensors for Targets {
    fn replace_each(&mut self, change: &mut Change) {
        let (Self::InOrder(targets) | Self::Unordered(targets)) = self;
        targets.replace_each(change);
    }
}

/// The places of a number's digits if they were equally wide, and after them the right edge.
fn evenly_spaced(label: &[usize], slots: usize) -> Vec<[f32; 2]> {
    let length = label.iter().filter(|&&symbol| symbol != END).count();
    let x = |slot: usize| NUMBER_REACH * ((2 * slot + 1) as f32 / length as f32 - 1.0).min(1.0);
    (0..slots).map(|slot| [x(slot), 0.0]).collect()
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

/// The mean distance from each slot's gazes to a target of its own.
///
/// `means` is `[batch, chosen, 2]`: the last of `slots × glimpses` gazes.
pub(super) fn loss(means: Tensor<3>, targets: Targets, glimpses: usize) -> Tensor<1> {
    let chosen = means.dims()[1];
    let distance = |targets: Tensor<3>| {
        let [batch, slots, _] = targets.dims();
        let steps = slots * glimpses;
        let targets = targets.repeat_dim(2, glimpses).reshape([batch, steps, 2]);
        let offsets = means.clone() - targets.narrow(1, steps - chosen, chosen);
        (offsets.square().sum_dim(2) + 1e-12).sqrt().mean_dim(1)
    };
    match targets {
        Targets::InOrder(targets) => mean(distance(targets)),
        Targets::Unordered(targets) => mean(distance(targets.clone()).min_pair(distance(targets.flip([1])))),
    }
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
    fn a_number_is_read_from_left_to_right() {
        assert_eq!(evenly_spaced(&[7, END], 2), [[0.0, 0.0], [0.88, 0.0]]);
        let targets = evenly_spaced(&[4, 2, END], 4);
        assert_eq!(targets, [[-0.44, 0.0], [0.44, 0.0], [0.88, 0.0], [0.88, 0.0]]);
        let backwards = Tensor::<3>::from_data([[[0.44, 0.0], [-0.44, 0.0]]], &flex());
        let targets = Targets::InOrder(points(&targets[..2], &flex()).unsqueeze());
        assert!((values(loss(backwards, targets, 1))[0] - 0.88).abs() < 1e-5);
    }

    #[test]
    fn each_slot_is_drawn_to_its_own_place_in_either_order() {
        // The first gaze is not chosen. The others are 0.5, 0 and 1 from their places.
        let means = Tensor::<3>::from_data([[[0.3, 0.4], [1.0, 1.0], [1.0, 0.0]]], &flex());
        for targets in [[[0.0, 0.0], [1.0, 1.0]], [[1.0, 1.0], [0.0, 0.0]]] {
            let targets = Targets::Unordered(Tensor::from_data([targets], &flex()));
            let distance = values(loss(means.clone(), targets, 2))[0];
            assert!((distance - 0.5).abs() < 1e-5, "{distance}");
        }
    }
}
