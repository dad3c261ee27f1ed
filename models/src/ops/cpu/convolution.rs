//! Dense and depthwise convolutions with fixed weights, each with its bias and activation.

use rayon::prelude::*;

use super::feature_map::{FeatureMap, activate};
use super::matrix::{Matrix, offsets};
use super::product::Packed;
use super::simd::vectorised;
use crate::ops::convolution::{Activation, ConvShape};

/// A band of rows, which one thread computes and activates while it is in the cache, has about this many values.
const BAND_VALUES: usize = 1 << 15;
/// A smaller band would read a dense layer's weights too often.
const MIN_BAND_PIXELS: usize = 48;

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

    pub(crate) fn forward(&self, input: &FeatureMap, activation: Activation) -> FeatureMap {
        let ConvShape { outputs, kernel, stride, .. } = self.shape;
        let height = input.height.div_ceil(stride);
        let width = input.width.div_ceil(stride);
        let margin = kernel / 2;
        let offset = |y: usize, x: usize| (y * (input.width + 2 * margin) + x) * input.channels;
        let taps: Vec<usize> = (0..kernel * kernel).map(|tap| offset(tap / kernel, tap % kernel)).collect();

        let band_pixels = (BAND_VALUES / outputs).max(MIN_BAND_PIXELS);
        let band_rows = height.div_ceil((height * width / band_pixels).max(1));
        let mut values = self.bias.repeat(height * width);
        values.par_chunks_mut(band_rows * width * outputs).enumerate().for_each(|(band, output)| {
            let (top, rows) = (band * band_rows * stride, output.len() / (width * outputs));
            let padded = input.padded_rows(top..top + (rows - 1) * stride + kernel, margin);
            let windows = Vec::from_iter(
                (0..rows).flat_map(|y| (0..width).map(move |x| offset(y * stride, x * stride))),
            );
            match &self.weights {
                Weights::Dense(weights) => {
                    let output_rows = offsets(windows.len(), outputs);
                    let columns = taps.iter().flat_map(|&tap| tap..tap + input.channels).collect();
                    weights.accumulate(&Matrix::new(&padded, windows, columns), output, &output_rows);
                }
                Weights::Depthwise(weights) => depthwise(&padded, &windows, &taps, weights, output),
            }
            activate(output, activation);
        });
        FeatureMap { values, height, width, channels: outputs }
    }
}

/// Adds to each pixel of `output` the sum over the `taps` of its window in `input`.
fn depthwise(input: &[f32], windows: &[usize], taps: &[usize], weights: &[f32], output: &mut [f32]) {
    let channels = weights.len() / taps.len();
    vectorised!(for (&window, pixel) in windows.iter().zip(output.chunks_exact_mut(channels)) {
        let pixel_taps = Taps { input: &input[window..], offsets: taps, weights, channels };
        let done = pixel_taps.accumulate::<64>(pixel, 0);
        let done = pixel_taps.accumulate::<16>(pixel, done);
        let done = pixel_taps.accumulate::<8>(pixel, done);
        pixel_taps.accumulate::<1>(pixel, done);
    });
}

/// What one pixel of a depthwise convolution reads.
struct Taps<'a> {
    input: &'a [f32],
    offsets: &'a [usize],
    weights: &'a [f32],
    channels: usize,
}

impl Taps<'_> {
    /// Sums blocks of `N` channels in registers, from `first` on while they fit. Returns the first channel left.
    #[inline(always)]
    fn accumulate<const N: usize>(&self, pixel: &mut [f32], mut first: usize) -> usize {
        while let Some(block) = pixel[first..].first_chunk_mut::<N>() {
            let mut sums = *block;
            for (tap, &offset) in self.offsets.iter().enumerate() {
                let values = &self.input[offset + first..][..N];
                let weights = &self.weights[tap * self.channels + first..][..N];
                for lane in 0..N {
                    sums[lane] += values[lane] * weights[lane];
                }
            }
            *block = sums;
            first += N;
        }
        first
    }
}
