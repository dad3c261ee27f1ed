//! Normalisations that are fitted once, to a sample of the data. No gradient changes them.

use burn::module::Param;
use burn::prelude::*;

use crate::ops::{matmul, mean_row, upload, values};

/// Added to each standard deviation, as a share of their mean. A feature may be constant.
const STD_FLOOR: f32 = 0.02;
const TINY: f32 = 1e-6;

/// Gives each feature a mean of 0 and a variance of 1.
#[derive(Module, Debug)]
pub(crate) struct Standardiser {
    mean: Param<Tensor<2>>,
    std: Param<Tensor<2>>,
}

impl Standardiser {
    pub(crate) fn new(features: usize, device: &Device) -> Self {
        Self {
            mean: Param::from_tensor(Tensor::zeros([1, features], device)),
            std: Param::from_tensor(Tensor::ones([1, features], device)),
        }
    }

    /// `sample` is `[N, features]`.
    pub(crate) fn fit(&mut self, sample: Tensor<2>) {
        let sample = sample.without_autodiff();
        let mean = mean_row(sample.clone());
        let std = mean_row((sample - mean.clone()).square()).sqrt();
        let floor = std.clone().mean_dim(1) * STD_FLOOR + TINY;
        assign(&mut self.mean, values(mean));
        assign(&mut self.std, values(std + floor));
    }

    pub(crate) fn forward(&self, features: Tensor<2>) -> Tensor<2> {
        (features - constant(&self.mean)) / constant(&self.std)
    }
}

/// Decorrelates the channels of a map, so that the length of a cell's vector is its Mahalanobis distance.
///
/// Each cell has its own mean, since the borders of a map differ from its middle in every image.
#[derive(Module, Debug)]
pub(crate) struct Whitener {
    /// `[1, cells, C]`.
    mean: Param<Tensor<3>>,
    /// `[C, C]`.
    matrix: Param<Tensor<2>>,
}

impl Whitener {
    pub(crate) fn new(cells: usize, channels: usize, device: &Device) -> Self {
        Self {
            mean: Param::from_tensor(Tensor::zeros([1, cells, channels], device)),
            matrix: Param::from_tensor(Tensor::zeros([channels, channels], device)),
        }
    }

    /// `sample` is `[N, cells, C]`. `ridge` is added to each variance, as a share of their mean.
    pub(crate) fn fit(&mut self, sample: Tensor<3>, ridge: f64) {
        let sample = sample.without_autodiff();
        let mean = mean_row(sample.clone().flatten(1, 2)).reshape(self.mean.dims());
        let centred: Tensor<2> = (sample - mean.clone()).flatten(0, 1);
        let [rows, channels] = centred.dims();
        let covariance = matmul(centred.clone().transpose(), centred) / rows as f32;
        assign(&mut self.mean, values(mean));
        assign(&mut self.matrix, whitening_matrix(&values(covariance), channels, ridge));
    }

    /// `[B, cells, C]` to the same.
    pub(crate) fn forward(&self, map: Tensor<3>) -> Tensor<3> {
        let shape = map.dims();
        matmul((map - constant(&self.mean)).flatten(0, 1), constant(&self.matrix)).reshape(shape)
    }
}

pub(crate) fn constant<const D: usize>(param: &Param<Tensor<D>>) -> Tensor<D> {
    param.val().without_autodiff()
}

pub(crate) fn assign<const D: usize>(param: &mut Param<Tensor<D>>, values: Vec<f32>) {
    *param = Param::from_tensor(upload(values, param.dims(), &param.val().device()));
}

/// A `W` with `Wᵀ Σ W = I`: Gram–Schmidt on the unit vectors, under the inner product of `Σ`.
fn whitening_matrix(covariance: &[f32], size: usize, ridge: f64) -> Vec<f32> {
    let mean_variance = covariance.iter().step_by(size + 1).sum::<f32>() / size as f32;
    let ridge = ridge * f64::from(mean_variance + TINY);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for (index, row) in covariance.chunks(size).enumerate() {
        let mut row = Vec::from_iter(row.iter().copied().map(f64::from));
        row[index] += ridge;
        let mut column = vec![0.0; size];
        column[index] = 1.0;
        for earlier in &columns {
            let overlap = dot(&row, earlier);
            column.iter_mut().zip(earlier).for_each(|(value, other)| *value -= overlap * other);
        }
        let length = dot(&row, &column).max(ridge).sqrt();
        columns.push(column.iter().map(|value| value / length).collect());
    }
    (0..size).flat_map(|row| columns.iter().map(move |column| column[row] as f32)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::backend::flex;

    #[test]
    fn whitening_gives_the_mahalanobis_distance_worked_by_hand() {
        // Around the mean (5, 7), the covariance is [[2, 1], [1, 1]], whose inverse is [[1, −1], [−1, 2]].
        let sample = vec![7.0, 8.0, 3.0, 6.0, 5.0, 8.0, 5.0, 6.0];
        let mut whitener = Whitener::new(1, 2, &flex());
        whitener.fit(upload(sample, [4, 1, 2], &flex()), 1e-3);
        let whitened = whitener.forward(upload(vec![6.0, 7.0, 6.0, 6.0, 6.0, 8.0], [3, 1, 2], &flex()));
        for (actual, expected) in values(whitened.square().sum_dim(2)).into_iter().zip([1.0, 5.0, 1.0]) {
            assert!((actual / expected - 1.0).abs() < 0.01, "{actual} for {expected}");
        }
    }

    #[test]
    fn a_constant_feature_stays_finite() {
        let sample = upload(vec![1.0, 9.0, 5.0, 9.0], [2, 2], &flex());
        let mut standardiser = Standardiser::new(2, &flex());
        standardiser.fit(sample.clone());
        // The deviations are 2 and 0, so the floor is 0.02.
        let expected = [-2.0 / 2.02, 0.0, 2.0 / 2.02, 0.0];
        let actual = values(standardiser.forward(sample));
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{actual:?}");
    }
}
