//! The features of a picture's small patches.

use burn::prelude::*;

use crate::encoder::Encoder;
use crate::networks::pyramid::PyramidConfig;
use crate::ops::{RowTracer, cat};

/// The pixels from one cell to the next.
pub const CELL_STRIDE: usize = PyramidConfig::MAX_STRIDE;

/// The width of the [`cells`] of `encoder`.
pub fn cell_channels(encoder: &dyn Encoder) -> usize {
    let [_, _, fine, coarse, _] = encoder.channels();
    2 * fine + coarse
}

/// `[B, rows × columns, C]`, from an encoder's `maps` of the [`PyramidConfig::STAGES`], whose channels are last.
///
/// A cell has the map at stride 16, and the extremes of that at stride 8, since a mean drowns a small detail.
pub fn cells(maps: &[Tensor<4>]) -> Tensor<3> {
    let [.., fine, coarse] = maps else { panic!("there are maps at the strides 8 and 16") };
    let ([batch, rows, columns, _], [.., channels]) = (coarse.dims(), fine.dims());
    let blocks = fine.clone().reshape([batch * rows, 2, columns, 2 * channels]).swap_dims(1, 2);
    let tracer = RowTracer::default();
    let [a, b, c, d] = tracer.vectors(blocks.reshape([batch * rows * columns, 4 * channels]));
    let extremes = tracer.matrix(&[a.max(b).max(c.max(d)), a.min(b).min(c.min(d))]);
    cat(vec![extremes, coarse.clone().flatten(0, 2)], 1).reshape([batch as i32, (rows * columns) as i32, -1])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::backend::flex;
    use crate::ops::{upload, values};

    #[test]
    fn a_cell_has_the_extremes_of_its_own_four_finer_ones() {
        let fine = upload(vec![1.0, 4.0, 9.0, 5.0, 2.0, 3.0, 6.0, 7.0], [1, 2, 4, 1], &flex());
        let coarse = upload(vec![10.0, 20.0], [1, 1, 2, 1], &flex());
        assert_eq!(values(cells(&[fine, coarse])), [4.0, 1.0, 10.0, 9.0, 5.0, 20.0]);
    }
}
