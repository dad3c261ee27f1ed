//! The inner loop of a depthwise convolution: one vector of channels of several pixels stays in registers.

use pulp::{Simd, WithSimd};

use crate::product::cpu::matrix::are_apart;

/// Their sums are independent, which keeps the multipliers busy.
const PIXELS: usize = 7;

/// Writes to each pixel of `output` the bias, plus the sum over the `taps` of its window in `input`.
pub(crate) struct Depthwise<'a> {
    pub(crate) input: &'a [f32],
    pub(crate) windows: &'a [usize],
    pub(crate) taps: &'a [usize],
    /// `[taps, channels]`.
    pub(crate) weights: &'a [f32],
    pub(crate) bias: &'a [f32],
    pub(crate) output: &'a mut [f32],
}

impl WithSimd for Depthwise<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if self.bias.len() < S::F32_LANES { self.run(pulp::Scalar::new()) } else { self.run(simd) }
    }
}

impl Depthwise<'_> {
    /// Where pixels or channels do not come out even, the last block repeats some.
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let Self { windows, taps, .. } = self;
        let channels = self.bias.len();
        let last = |offsets: &[usize]| offsets.iter().copied().fold(0, usize::max);
        assert!(
            last(windows) + last(taps) + channels <= self.input.len(),
            "the windows lie inside their map"
        );
        assert_eq!(self.weights.len(), taps.len() * channels, "each tap has its weights");
        assert_eq!(self.output.len(), windows.len() * channels, "each window has its pixel");
        let side = taps.len().isqrt();
        let is_square = side * side == taps.len() && taps.chunks(side).all(|row| are_apart(row, channels));
        for first in (0..windows.len()).step_by(PIXELS) {
            let block = &windows[first..windows.len().min(first + PIXELS)];
            let stride = [1, 2]
                .into_iter()
                .find(|&stride| is_square && block.len() == PIXELS && are_apart(block, stride * channels));
            match (side, stride) {
                (3, Some(1)) => self.along_row::<S, 3, 1>(simd, first),
                (3, Some(2)) => self.along_row::<S, 3, 2>(simd, first),
                (5, Some(1)) => self.along_row::<S, 5, 1>(simd, first),
                (5, Some(2)) => self.along_row::<S, 5, 2>(simd, first),
                _ => self.anywhere(simd, first),
            }
        }
    }

    /// The pixels from `first` on, wherever their windows lie.
    #[inline(always)]
    #[allow(unsafe_code, clippy::needless_range_loop)]
    fn anywhere<S: Simd>(&mut self, simd: S, first: usize) {
        let Self { input, windows, taps, weights, bias, .. } = *self;
        let pixel = |i: usize| (first + i).min(windows.len() - 1);
        let mut starts = [input; PIXELS];
        for i in 0..PIXELS {
            starts[i] = &input[windows[pixel(i)]..];
        }
        for channel in vectors::<S>(bias.len()) {
            // SAFETY: `run` checked every window, tap and channel.
            unsafe {
                let mut sums = [load::<S>(bias, channel); PIXELS];
                for (tap, weights) in taps.iter().zip(weights.chunks_exact(bias.len())) {
                    let weight = load::<S>(weights, channel);
                    for i in 0..PIXELS {
                        sums[i] = simd.mul_add_e_f32s(load::<S>(starts[i], tap + channel), weight, sums[i]);
                    }
                }
                for i in 0..PIXELS {
                    store::<S>(self.output, pixel(i) * bias.len() + channel, sums[i]);
                }
            }
        }
    }

    /// Sums neighbouring pixels of a row. With constant sizes, each value that they share is loaded once.
    #[inline(always)]
    #[allow(unsafe_code, clippy::needless_range_loop)]
    fn along_row<S: Simd, const SIDE: usize, const STRIDE: usize>(&mut self, simd: S, first: usize) {
        let Self { taps, weights, bias, .. } = *self;
        let (input, channels) = (&self.input[self.windows[first]..], bias.len());
        let output = &mut self.output[first * channels..];
        for channel in vectors::<S>(channels) {
            // SAFETY: `run` checked every window, tap and channel, and that they lie so far apart.
            unsafe {
                let mut sums = [load::<S>(bias, channel); PIXELS];
                for y in 0..SIDE {
                    let start = taps[y * SIDE] + channel;
                    let mut filter = [sums[0]; SIDE];
                    for x in 0..SIDE {
                        filter[x] = load::<S>(weights, (y * SIDE + x) * channels + channel);
                    }
                    for i in 0..PIXELS {
                        for x in 0..SIDE {
                            let value = load::<S>(input, start + (i * STRIDE + x) * channels);
                            sums[i] = simd.mul_add_e_f32s(value, filter[x], sums[i]);
                        }
                    }
                }
                for i in 0..PIXELS {
                    store::<S>(output, i * channels + channel, sums[i]);
                }
            }
        }
    }
}

/// The first channel of each vector.
#[inline(always)]
fn vectors<S: Simd>(channels: usize) -> impl Iterator<Item = usize> {
    (0..channels).step_by(S::F32_LANES).map(move |channel| channel.min(channels - S::F32_LANES))
}

/// # Safety
/// There must be a whole vector from `at` on.
#[inline(always)]
#[allow(unsafe_code)]
unsafe fn load<S: Simd>(values: &[f32], at: usize) -> S::f32s {
    // SAFETY: that is this function's own condition.
    S::as_simd_f32s(unsafe { values.get_unchecked(at..at + S::F32_LANES) }).0[0]
}

/// # Safety
/// There must be room for a whole vector from `at` on.
#[inline(always)]
#[allow(unsafe_code)]
unsafe fn store<S: Simd>(values: &mut [f32], at: usize, vector: S::f32s) {
    // SAFETY: that is this function's own condition.
    S::as_mut_simd_f32s(unsafe { values.get_unchecked_mut(at..at + S::F32_LANES) }).0[0] = vector;
}
