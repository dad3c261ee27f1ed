//! The inner loop of a depthwise convolution: one vector of channels of several pixels stays in registers.

use pulp::{Simd, WithSimd};

/// Their sums are independent, which keeps the multipliers busy.
const PIXELS: usize = 7;

/// Writes to each pixel of `output` the bias, plus the sum over the `taps` of its window in `input`.
pub(super) struct Depthwise<'a> {
    pub(super) input: &'a [f32],
    pub(super) windows: &'a [usize],
    pub(super) taps: &'a [usize],
    /// `[taps, channels]`.
    pub(super) weights: &'a [f32],
    pub(super) bias: &'a [f32],
    pub(super) output: &'a mut [f32],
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
    #[allow(unsafe_code, clippy::needless_range_loop)]
    fn run<S: Simd>(self, simd: S) {
        let Self { input, windows, taps, weights, bias, output } = self;
        let (channels, lanes) = (bias.len(), S::F32_LANES);
        let last = |offsets: &[usize]| offsets.iter().copied().fold(0, usize::max);
        assert!(last(windows) + last(taps) + channels <= input.len(), "the windows lie inside their map");
        let vector = |values: &[f32]| S::as_simd_f32s(&values[..lanes]).0[0];
        for first in (0..windows.len()).step_by(PIXELS) {
            let pixel = |i: usize| (first + i).min(windows.len() - 1);
            let mut starts = [input; PIXELS];
            for i in 0..PIXELS {
                starts[i] = &input[windows[pixel(i)]..];
            }
            for channel in (0..channels).step_by(lanes).map(|channel| channel.min(channels - lanes)) {
                let mut sums = [vector(&bias[channel..]); PIXELS];
                for (tap, weights) in taps.iter().zip(weights.chunks_exact(channels)) {
                    let weight = vector(&weights[channel..]);
                    for i in 0..PIXELS {
                        // SAFETY: the assertion above covers every window, tap and channel.
                        let values = unsafe { starts[i].get_unchecked(tap + channel..tap + channel + lanes) };
                        sums[i] = simd.mul_add_e_f32s(vector(values), weight, sums[i]);
                    }
                }
                for i in 0..PIXELS {
                    S::as_mut_simd_f32s(&mut output[pixel(i) * channels + channel..][..lanes]).0[0] = sums[i];
                }
            }
        }
    }
}
