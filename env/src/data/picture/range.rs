//! Reduces 16-bit pixels to bytes. Cameras and microscopes often fill only a part of those bits.

use std::fmt;

use image::{DynamicImage, RgbaImage};
use serde::{Deserialize, Serialize};

/// The largest values of sensors with 8, 10, 12, 14 and 16 bits.
const WHITE_LEVELS: [u16; 5] = [0xff, 0x3ff, 0xfff, 0x3fff, 0xffff];
/// Values that would get fewer grey levels than this, as a thermal camera's do, are stretched.
const MIN_LEVELS: u8 = 32;
/// One value in so many may be a dead pixel, or a hot one. Small bright things are often what matters.
const DARK_OUTLIERS: usize = 100;
const BRIGHT_OUTLIERS: usize = 2000;

/// The 16-bit values that become 0 and 255.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PixelRange {
    black: u16,
    white: u16,
}

impl PixelRange {
    /// The least and the greatest value of a 16-bit image, but for hot and dead pixels.
    pub(crate) fn of(image: &DynamicImage) -> Option<Self> {
        let samples = image.as_flat_samples_u16()?.samples;
        let channels = usize::from(image.color().channel_count());
        let colours = channels - usize::from(image.color().has_alpha());
        let pixels = samples.chunks(channels).map(|pixel| &pixel[..colours]);
        let neighbours = pixels.clone().zip(pixels.cycle().skip(1)).flat_map(|(a, b)| a.iter().zip(b));
        // A value counts only if its neighbour comes near it, which in a small image is all that drops a lone one.
        let (mut highs, mut lows): (Vec<u16>, Vec<u16>) =
            neighbours.map(|(&a, &b)| (a.max(b), a.min(b))).unzip();
        let last = highs.len().checked_sub(1)?;
        let (_, &mut black, _) = highs.select_nth_unstable(last / DARK_OUTLIERS);
        let (_, &mut white, _) = lows.select_nth_unstable(last - last / BRIGHT_OUTLIERS);
        Some(Self { black, white })
    }

    /// One range for images whose [own ranges](Self::of) are `ranges`, so that brightness stays comparable.
    pub(crate) fn choose(ranges: impl IntoIterator<Item = Self>) -> Option<Self> {
        let values = ranges.into_iter().reduce(Self::union)?;
        let sensor = values.of_sensor();
        let is_narrow = values.black < values.white
            && sensor.to_byte(values.white) - sensor.to_byte(values.black) < MIN_LEVELS;
        Some(if is_narrow { values } else { sensor })
    }

    /// The range of the smallest sensor that can give these values.
    pub(super) fn of_sensor(self) -> Self {
        let white = WHITE_LEVELS.into_iter().find(|&white| white >= self.white).unwrap_or(u16::MAX);
        Self { black: 0, white }
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// `image` in bytes, if it has 16 bits. Values outside the range are clipped.
    pub(crate) fn apply(self, image: DynamicImage) -> DynamicImage {
        if image.as_flat_samples_u16().is_none() {
            return image;
        }
        let wide = image.into_rgba16();
        let pixel = |x, y| {
            let [red, green, blue, alpha] = wide[(x, y)].0;
            [self.to_byte(red), self.to_byte(green), self.to_byte(blue), (alpha >> 8) as u8].into()
        };
        RgbaImage::from_fn(wide.width(), wide.height(), pixel).into()
    }

    fn to_byte(self, value: u16) -> u8 {
        let width = u32::from(self.white - self.black) + 1;
        (256 * u32::from(value.clamp(self.black, self.white) - self.black) / width) as u8
    }

    fn union(self, other: Self) -> Self {
        Self { black: self.black.min(other.black), white: self.white.max(other.white) }
    }
}

impl fmt::Display for PixelRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "16-bit values from {} to {}", self.black, self.white)
    }
}
