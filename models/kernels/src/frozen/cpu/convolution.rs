//! Dense and depthwise convolutions with fixed weights, each with its bias and activation.

use std::borrow::Cow;
use std::ops::Range;

use pulp::Arch;
use rayon::prelude::*;

use super::feature_map::{FeatureMap, activate};
use crate::activation::Activation;
use crate::choice::Kernels;
use crate::conv::cpu::depthwise::Depthwise;
use crate::product::cpu::matrix::{Matrix, nested, offsets};
use crate::product::cpu::packed::Packed;
use crate::product::cpu::tile::Addend;
use crate::shapes::ConvShape;

/// A band of rows, which one thread computes and activates while it is in the cache, has about this many values.
const BAND_VALUES: usize = 1 << 15;
/// A smaller band would read a dense layer's weights too often.
const MIN_BAND_PIXELS: usize = 48;
/// Up to so many pixels, the weights take longer to read than to use.
const FEW_PIXELS: usize = 16;
/// Fewer multiply-adds are not worth another thread.
const MIN_BAND_WORK: usize = 1 << 18;
/// In multiply-adds, about what it costs to store a value of a map and to fetch it again.
const ROUND_TRIP: usize = 16;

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
        } else if shape.is_pointwise() && Kernels::current() == Kernels::Bfloat16 {
            Weights::Dense(Packed::in_bfloat16(weight, shape.inputs))
        } else {
            Weights::Dense(Packed::new(&Matrix::new(weight, channels_last.collect(), filters)))
        };
        Self { shape, weights, bias }
    }

    pub(crate) fn forward(&self, input: &FeatureMap, activation: Activation) -> FeatureMap {
        let margin = self.shape.kernel / 2;
        match self.pointwise() {
            Some(weights) => self.on_pixels(weights, input, activation),
            None => {
                let size = [input.height, input.width];
                self.in_bands(size, self.bands(size, 0), activation, |rows| input.padded_rows(rows, margin))
            }
        }
    }

    /// Its weights, if each pixel of its output reads just that pixel of its input.
    fn pointwise(&self) -> Option<&Packed> {
        let Weights::Dense(weights) = &self.weights else { return None };
        self.shape.is_pointwise().then_some(weights)
    }

    /// Its bands need not be whole rows, so threads get equal shares even of a small map.
    fn on_pixels(&self, weights: &Packed, input: &FeatureMap, activation: Activation) -> FeatureMap {
        let ConvShape { inputs, outputs, .. } = self.shape;
        let pixels = input.height * input.width;
        let mut values;
        if pixels <= FEW_PIXELS {
            values = weights.few_rows(&Matrix::dense(&input.values, inputs), &self.bias);
            activate(&mut values, activation);
        } else {
            let band = pixels.div_ceil(self.bands([input.height, input.width], 0));
            values = vec![0.0; pixels * outputs];
            let bands = values.par_chunks_mut(band * outputs).zip(input.values.par_chunks(band * inputs));
            bands.for_each(|(output, input)| {
                let rows = offsets(input.len() / inputs, outputs);
                weights.multiply(&Matrix::dense(input, inputs), Addend::Bias(&self.bias), output, &rows);
                activate(output, activation);
            });
        }
        FeatureMap { values, channels: outputs, ..*input }
    }

    /// Convolves the output of `first`. If that pays, each band computes just the rows of it that it needs.
    pub(crate) fn forward_after(
        &self,
        (first, first_activation): (&Self, Activation),
        input: &FeatureMap,
        activation: Activation,
    ) -> FeatureMap {
        let ConvShape { inputs: channels, kernel, stride, .. } = self.shape;
        let size @ [height, width] = [input.height, input.width];
        let bands = self.bands(size, height * width * channels * first.shape.inputs);
        let repeated_rows = (bands - 1) * kernel.saturating_sub(stride);
        let pays = kernel > 1 && repeated_rows * first.shape.inputs <= ROUND_TRIP * height;
        let Some(weights) = first.pointwise().filter(|_| pays) else {
            return self.forward(&first.forward(input, first_activation), activation);
        };

        let margin = kernel / 2;
        let row_size = (width + 2 * margin) * channels;
        self.in_bands(size, bands, activation, |rows| {
            let mut padded = vec![0.0; rows.len() * row_size];
            let own = rows.start.max(margin) - margin..rows.end.min(margin + height) - margin;
            let pixels = &input.values[own.start * width * input.channels..own.end * width * input.channels];
            let first_pixel = (own.start + margin - rows.start) * row_size + margin * channels;
            let targets = nested(&offsets(own.len(), row_size), &offsets(width, channels));
            let left = Matrix::dense(pixels, input.channels);
            weights.multiply(&left, Addend::Bias(&first.bias), &mut padded[first_pixel..], &targets);
            for (row, y) in padded.chunks_mut(row_size).zip(rows) {
                let own_width = if (margin..margin + height).contains(&y) { width } else { 0 };
                let (before, rest) = row.split_at_mut(margin * channels);
                let (pixels, after) = rest.split_at_mut(own_width * channels);
                before.fill(0.0);
                activate(pixels, first_activation);
                after.fill(0.0);
            }
            padded.into()
        })
    }

    /// `padded_rows` gives any rows of the input with its margin of zeros.
    fn in_bands<'a>(
        &self,
        input_size: [usize; 2],
        bands: usize,
        activation: Activation,
        padded_rows: impl Fn(Range<usize>) -> Cow<'a, [f32]> + Sync,
    ) -> FeatureMap {
        let ConvShape { inputs, outputs, kernel, stride, .. } = self.shape;
        let [height, width] = input_size.map(|side| side.div_ceil(stride));
        let row_size = (input_size[1] + kernel / 2 * 2) * inputs;
        let grid = |rows, columns, step: usize| {
            nested(&offsets(rows, step * row_size), &offsets(columns, step * inputs))
        };
        let taps = &grid(kernel, kernel, 1);

        let band_rows = height.div_ceil(bands);
        let mut values = vec![0.0; height * width * outputs];
        values.par_chunks_mut(band_rows * width * outputs).enumerate().for_each(|(band, output)| {
            let (top, rows) = (band * band_rows * stride, output.len() / (width * outputs));
            let input = &padded_rows(top..top + (rows - 1) * stride + kernel);
            let (windows, bias) = (grid(rows, width, stride), &self.bias);
            match &self.weights {
                Weights::Dense(weights) => {
                    let output_rows = offsets(windows.len(), outputs);
                    let left = Matrix::new(input, windows, nested(taps, &offsets(inputs, 1)));
                    weights.multiply(&left, Addend::Bias(bias), output, &output_rows);
                }
                Weights::Depthwise(weights) => {
                    Arch::new().dispatch(Depthwise { input, windows: &windows, taps, weights, bias, output });
                }
            }
            activate(output, activation);
        });
        FeatureMap { values, height, width, channels: outputs }
    }

    /// As many as the cache asks for, or more so that each thread has equally many.
    ///
    /// `input_work` are the multiply-adds that the bands spend on their own inputs.
    fn bands(&self, input_size: [usize; 2], input_work: usize) -> usize {
        let pixels: usize = input_size.map(|side| side.div_ceil(self.shape.stride)).iter().product();
        let for_cache = (pixels / (BAND_VALUES / self.shape.outputs).max(MIN_BAND_PIXELS)).max(1);
        let most = (input_work + pixels * self.shape.outputs * self.shape.fan_in()) / MIN_BAND_WORK;
        for_cache.next_multiple_of(rayon::current_num_threads()).min(most.max(for_cache))
    }
}
