//! The feature map of one image, with channels last, and the operations on it that have no weights.

use std::borrow::Cow;
use std::ops::Range;

use crate::activation::Activation;
use crate::cpu::simd::vectorised;

/// `[height, width, channels]`.
#[derive(Clone)]
pub(crate) struct FeatureMap {
    pub(crate) values: Vec<f32>,
    pub(crate) height: usize,
    pub(crate) width: usize,
    pub(crate) channels: usize,
}

impl FeatureMap {
    /// These `rows` of the map, once it has `margin` zeros on each side.
    pub(crate) fn padded_rows(&self, rows: Range<usize>, margin: usize) -> Cow<'_, [f32]> {
        let row_size = (self.width + 2 * margin) * self.channels;
        if margin == 0 {
            return self.values[rows.start * row_size..rows.end * row_size].into();
        }
        let mut values = Vec::with_capacity(rows.len() * row_size);
        let own_rows = self.values.chunks(self.width * self.channels).zip(margin..);
        for (row, y) in own_rows.filter(|(_, y)| rows.contains(y)) {
            values.resize((y - rows.start) * row_size + margin * self.channels, 0.0);
            values.extend_from_slice(row);
        }
        values.resize(rows.len() * row_size, 0.0);
        values.into()
    }

    /// Maps of one size, each below the one before.
    pub(crate) fn stack(mut maps: Vec<Self>) -> Self {
        if maps.len() == 1 {
            return maps.remove(0);
        }
        let values = Vec::from_iter(maps.iter().map(|map| map.values.as_slice())).concat();
        Self { values, height: maps.len() * maps[0].height, ..maps[0] }
    }

    /// Cuts a stack into its `count` maps.
    pub(crate) fn unstack(&self, count: usize) -> Vec<Self> {
        let maps = self.values.chunks(self.values.len() / count);
        maps.map(|values| Self { values: values.to_vec(), height: self.height / count, ..*self }).collect()
    }

    /// The mean of each channel, as a map of one pixel.
    pub(crate) fn mean(&self) -> Self {
        let mut values = vec![0.0; self.channels];
        vectorised!(for pixel in self.values.chunks_exact(self.channels) {
            values.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value);
        });
        values.iter_mut().for_each(|sum| *sum /= (self.height * self.width) as f32);
        Self { values, height: 1, width: 1, channels: self.channels }
    }

    /// Multiplies each channel by that of `gate`, which has one pixel.
    pub(crate) fn gated(mut self, gate: &Self) -> Self {
        vectorised!(for pixel in self.values.chunks_exact_mut(self.channels) {
            pixel.iter_mut().zip(&gate.values).for_each(|(value, factor)| *value *= factor);
        });
        self
    }

    pub(crate) fn add(mut self, other: &Self, activation: Activation) -> Self {
        vectorised!(self.values.iter_mut().zip(&other.values).for_each(|(sum, value)| *sum += value));
        activate(&mut self.values, activation);
        self
    }

    /// The maxima of 3×3 windows, at a stride of 2.
    pub(crate) fn max_pool(&self) -> Self {
        let Self { channels, .. } = *self;
        let height = self.height.div_ceil(2);
        let width = self.width.div_ceil(2);
        let window = |centre: usize, side: usize| (2 * centre).saturating_sub(1)..side.min(2 * centre + 2);
        let mut values = vec![f32::NEG_INFINITY; height * width * channels];
        vectorised!(for (pixel, maxima) in values.chunks_exact_mut(channels).enumerate() {
            for y in window(pixel / width, self.height) {
                for x in window(pixel % width, self.width) {
                    let source = &self.values[(y * self.width + x) * channels..];
                    maxima.iter_mut().zip(source).for_each(|(max, &value)| *max = max.max(value));
                }
            }
        });
        Self { values, height, width, channels }
    }
}

pub(crate) fn activate(values: &mut [f32], activation: Activation) {
    #[inline(always)]
    fn hard_sigmoid(x: f32) -> f32 {
        (x * (1.0 / 6.0) + 0.5).clamp(0.0, 1.0)
    }
    vectorised!(match activation {
        Activation::Identity => {}
        Activation::Relu => values.iter_mut().for_each(|x| *x = x.max(0.0)),
        Activation::HardSigmoid => values.iter_mut().for_each(|x| *x = hard_sigmoid(*x)),
        Activation::HardSwish => values.iter_mut().for_each(|x| *x *= hard_sigmoid(*x)),
    });
}
