//! Dense and depthwise convolutions with fixed weights, each with its bias and activation.

use pulp::Arch;
use rayon::prelude::*;

use super::depthwise::Depthwise;
use super::feature_map::{FeatureMap, activate};
use super::matrix::{Matrix, nested, offsets};
use super::memory::unwritten;
use super::product::Packed;
use super::tile::Addend;
use crate::ops::convolution::{Activation, ConvShape};

/// A band of rows, which one thread computes and activates while it is in the cache, has about this many values.
const BAND_VALUES: usize = 1 << 15;
/// A smaller band would read a dense layer's weights too often.
const MIN_BAND_PIXELS: usize = 48;
/// Fewer multiply-adds are not worth another thread.
const MIN_BAND_WORK: usize = 1 << 18;

/// A convolution whose weights are laid out once, for many images.
pub(crate) struct PackedConv {
    shape: ConvShape,
    weights: Weights,
    bias: Vec<f32>,
}

enum Weights {
    /// The right factor `[kernel × kernel × inputs, outputs]`.
    Dense(Packed),
    /// `[kernel × kernel, channels]`.
    Depthwise(Vec<f32>),
}

impl PackedConv {
    /// `weight` is `[outputs, inputs or 1, kernel, kernel]`, as in PyTorch.
    pub(crate) fn new(shape: ConvShape, weight: &[f32], bias: Vec<f32>) -> Self {
        let taps = shape.kernel * shape.kernel;
        let fan_in = shape.fan_in();
        let channels_last = (0..taps).flat_map(|tap| (tap..fan_in).step_by(taps));
        let filters = offsets(shape.outputs, fan_in);
        let weights = if shape.is_depthwise {
            Weights::Depthwise(
                channels_last.flat_map(|tap| filters.iter().map(move |at| weight[at + tap])).collect(),
            )
        } else {
            Weights::Dense(Packed::new(&Matrix::new(weight, channels_last.collect(), filters)))
        };
        Self { shape, weights, bias }
    }

    #[allow(unsafe_code)]
    pub(crate) fn forward(&self, input: &FeatureMap, activation: Activation) -> FeatureMap {
        let ConvShape { outputs, kernel, stride, .. } = self.shape;
        let height = input.height.div_ceil(stride);
        let width = input.width.div_ceil(stride);
        let margin = kernel / 2;
        let row_size = (input.width + 2 * margin) * input.channels;
        let grid = |rows, columns, step: usize| {
            nested(&offsets(rows, step * row_size), &offsets(columns, step * input.channels))
        };
        let taps = grid(kernel, kernel, 1);

        let band_rows = height.div_ceil(self.bands(height * width));
        // SAFETY: the bands cover it, and neither kernel reads what it has not written.
        let mut values = unsafe { unwritten(height * width * outputs) };
        values.par_chunks_mut(band_rows * width * outputs).enumerate().for_each(|(band, output)| {
            let (top, rows) = (band * band_rows * stride, output.len() / (width * outputs));
            let padded = input.padded_rows(top..top + (rows - 1) * stride + kernel, margin);
            let (windows, bias) = (grid(rows, width, stride), &self.bias);
            match &self.weights {
                Weights::Dense(weights) => {
                    let output_rows = offsets(windows.len(), outputs);
                    let left = Matrix::new(&padded, windows, nested(&taps, &offsets(input.channels, 1)));
                    weights.multiply(&left, Addend::Bias(bias), output, &output_rows);
                }
                Weights::Depthwise(weights) => {
                    Arch::new().dispatch(Depthwise {
                        input: &padded,
                        windows: &windows,
                        taps: &taps,
                        weights,
                        bias,
                        output,
                    });
                }
            }
            activate(output, activation);
        });
        FeatureMap { values, height, width, channels: outputs }
    }

    /// As many as the cache asks for, or more so that each thread has equally many.
    fn bands(&self, pixels: usize) -> usize {
        let for_cache = (pixels / (BAND_VALUES / self.shape.outputs).max(MIN_BAND_PIXELS)).max(1);
        let most = pixels * self.shape.outputs * self.shape.fan_in() / MIN_BAND_WORK;
        for_cache.next_multiple_of(rayon::current_num_threads()).min(most.max(for_cache))
    }
}
