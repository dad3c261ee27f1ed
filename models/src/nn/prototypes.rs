//! Remembered features, whose distance tells how new another one is.

use burn::prelude::*;

use crate::ops::{RowTracer, matmul, normalise};

/// Keeps the slope of a distance finite.
const MIN_SQUARE: f32 = 1e-9;

/// Each row at unit length, since its length tells more of an image's contrast than of what it shows.
pub(crate) fn directions(rows: Tensor<2>) -> Tensor<2> {
    normalise(rows, MIN_SQUARE)
}

/// `[N, 1]`: the distance from each of `[N, C]` `rows` to the nearest of `[K, C]` `prototypes`, all of unit length.
pub(crate) fn nearest_distances(rows: Tensor<2>, prototypes: Tensor<2>) -> Tensor<2> {
    let tracer = RowTracer::default();
    let cosines = tracer.vector(matmul(rows, prototypes.transpose()));
    let nearest = cosines.gather(cosines.argmax());
    tracer.output((2.0 - nearest * 2.0).max(MIN_SQUARE).sqrt())
}

/// The indices of `count` points, each the furthest from those before it (Gonzalez 1985).
pub(crate) fn coreset(points: &[&[f32]], count: usize) -> Vec<usize> {
    let mut gaps = vec![f32::MAX; points.len()];
    let next = |_| {
        let furthest =
            (0..gaps.len()).min_by(|&a, &b| gaps[b].total_cmp(&gaps[a])).expect("there is a point");
        for (gap, point) in gaps.iter_mut().zip(points) {
            *gap = gap.min(point.iter().zip(points[furthest]).map(|(a, b)| (a - b) * (a - b)).sum());
        }
        furthest
    };
    (0..count).map(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::backend::flex;
    use crate::ops::{upload, values};

    #[test]
    fn a_distance_is_to_the_nearest_prototype() {
        let prototypes = upload(vec![1.0, 0.0, 0.0, 1.0], [2, 2], &flex());
        let rows = directions(upload(vec![3.0, 4.0, -5.0, 0.0], [2, 2], &flex()));
        let distances = values(nearest_distances(rows, prototypes));
        assert!(distances.iter().zip([0.4_f32, 2.0]).all(|(a, square)| (a * a - square).abs() < 1e-5));
    }

    #[test]
    fn a_coreset_takes_the_furthest_point_first() {
        assert_eq!(coreset(&[&[0.0], &[1.0], &[10.0], &[4.0], &[9.0]], 3), [0, 2, 3]);
    }
}
