//! Windows that read one channel each: depthwise convolution, and max pooling.

use cubecl::prelude::*;

use crate::activation::Activation;
use crate::gpu::activation::activate;
use crate::gpu::launch::UNITS;
use crate::product::gpu::matrix_access::{Matrix, join, read, row_place, tap_place};

/// The channels of a workgroup.
pub(crate) const CHANNELS: usize = 16;
const LANES: usize = UNITS / CHANNELS;

/// `[channels, kernel, kernel]` and `[channels]`.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Filters {
    weight: Box<[f32]>,
    bias: Box<[f32]>,
}

/// Without `filters` it takes the maximum. A workgroup computes a band of pixels of one image, and their mean.
///
/// # Shapes
/// - output: `[B, pixels, C]`
/// - means: `[B × bands, C]`
#[cube(launch)]
pub(crate) fn depthwise(
    windows: &Matrix,
    filters: &ComptimeOption<Filters>,
    output: &mut [f32],
    means: &mut [f32],
    band_size: usize,
    #[comptime] activation: Activation,
) {
    let taps = comptime!(windows.form.kernel * windows.form.kernel);
    let channels = windows.channels;
    let pixels = windows.windows_down * windows.windows_across;
    let groups = (channels + CHANNELS - 1) / CHANNELS;
    let bands = (pixels + band_size - 1) / band_size;
    let unit = UNIT_POS as usize;
    let channel = CUBE_POS % groups * CHANNELS + unit % CHANNELS;
    let band = CUBE_POS / groups;
    let image = band / bands;
    let exists = channel < channels && image * pixels < windows.rows;

    let mut weights = Array::<f32>::new(taps);
    let mut first = f32::min_value();
    #[comptime]
    if let ComptimeOption::Some(filters) = filters {
        let own = usize::min(channel, channels - 1);
        first = filters.bias[own];
        #[unroll]
        for tap in 0..taps {
            weights[tap] = filters.weight[own * taps + tap];
        }
    }
    let start = band % bands * band_size;
    let mut sum = 0.0f32;
    if exists {
        for pixel in range_stepped(start + unit / CHANNELS, usize::min(start + band_size, pixels), LANES) {
            let row = image * pixels + pixel;
            let window = row_place(windows, row);
            let mut value = first;
            #[unroll]
            for tap in 0..taps {
                let place = join(windows, &window, &tap_place(windows, tap, channel, true));
                let input = read(windows, 0, &place);
                if filters.is_some() {
                    value += input * weights[tap];
                } else {
                    value = select(place.exists && input > value, input, value);
                }
            }
            value = activate(value, activation);
            output[row * channels + channel] = value;
            sum += value;
        }
    }

    let mut sums = Shared::<[f32]>::new_slice(UNITS);
    sums[unit] = sum;
    sync_cube();
    if exists && unit < CHANNELS {
        #[unroll]
        for lane in 1..LANES {
            sum += sums[lane * CHANNELS + unit];
        }
        means[band * channels + channel] = sum / f32::cast_from(band_size);
    }
}
