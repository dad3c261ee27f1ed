//! PNG and JPEG files, as squares of bytes.

use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult};
use rayon::prelude::*;

use crate::error::{DataError, fault};
use crate::geometry::{FrameShape, Point};

/// The most memory that a data set's squares may take.
const MAX_GIB: f64 = 8.0;

/// A decoded image file.
pub struct Picture(pub(crate) DynamicImage);

impl Picture {
    /// The ground on which both light and dark drawings show.
    pub const GREY: u8 = 128;

    /// Reads a PNG or JPEG file, whatever its name, and turns it as its EXIF data says.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        let read = || -> ImageResult<DynamicImage> {
            let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
            image::Limits::default().reserve(decoder.total_bytes())?;
            let orientation = decoder.orientation()?;
            let mut image = DynamicImage::from_decoder(decoder)?;
            image.apply_orientation(orientation);
            Ok(image)
        };
        read()
            .map(Self)
            .map_err(|error| fault(path, format!("not a readable PNG or JPEG of at most 512 MiB: {error}")))
    }

    /// The picture, scaled to fit the middle of a square of `shape`, by channel, row and column.
    ///
    /// `ground` surrounds it, and shows through where it is transparent.
    pub fn fit(&self, shape: FrameShape, ground: u8) -> Vec<u8> {
        let side = shape.width;
        let mut opaque = self.0.to_rgba8();
        for image::Rgba([colour @ .., alpha]) in opaque.pixels_mut() {
            let share = u16::from(std::mem::replace(alpha, 255));
            *colour = colour
                .map(|value| ((u16::from(value) * share + u16::from(ground) * (255 - share)) / 255) as u8);
        }
        let small = DynamicImage::from(opaque).resize(side as u32, side as u32, FilterType::Triangle);
        let (width, height) = (small.width() as usize, small.height() as usize);
        let bytes =
            if shape.channels == 1 { small.into_luma8().into_raw() } else { small.into_rgb8().into_raw() };
        let mut square = vec![ground; shape.values()];
        for (at, pixel) in bytes.chunks(shape.channels).enumerate() {
            let place = (at / width + (side - height) / 2) * side + at % width + (side - width) / 2;
            for (plane, &value) in square.chunks_mut(side * side).zip(pixel) {
                plane[place] = value;
            }
        }
        square
    }

    /// The picture's width and height.
    pub fn size(&self) -> [usize; 2] {
        [self.0.width() as usize, self.0.height() as usize]
    }

    /// The pixel of the picture that a gaze at its [fitted](Self::fit) square points to.
    pub fn locate(&self, [x, y]: [f32; 2]) -> Point {
        let [width, height] = self.size().map(|size| size as f32);
        [(width + x * width.max(height)) / 2.0, (height + y * width.max(height)) / 2.0]
    }
}

/// Decodes a square of `size` bytes for each of `items`, on all cores. An error names the bad files.
pub(crate) fn decode_all<T: Sync>(
    folder: &Path,
    items: &[T],
    size: usize,
    decode: impl Fn(&T) -> Result<Vec<u8>, DataError> + Sync,
) -> Result<Vec<u8>, DataError> {
    let (count, gib) = (items.len(), (items.len() * size) as f64 / f64::from(1 << 30));
    if gib > MAX_GIB {
        let cause = format!("its {count} images would take {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
        return Err(fault(folder, cause + ": lower `env.canvas`"));
    }
    let mut squares = vec![0; count * size];
    let failures: Vec<String> = (squares.par_chunks_mut(size).zip(items))
        .filter_map(|(square, item)| decode(item).map(|bytes| square.copy_from_slice(&bytes)).err())
        .map(|error| format!("\n  {error}"))
        .collect();
    match failures.len() {
        0 => Ok(squares),
        bad => Err(fault(
            folder,
            format!("{bad} of {count} images cannot be used:{}", failures[..bad.min(20)].concat()),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_picture_lies_in_the_middle_and_its_transparent_part_shows_the_ground() {
        let pixel = |x, _| image::Rgba(if x < 3 { [255, 0, 10, 255] } else { [0; 4] });
        let picture = Picture(image::RgbaImage::from_fn(4, 2, pixel).into());
        let square = picture.fit(FrameShape { channels: 3, height: 4, width: 4 }, 99);
        for (plane, value) in square.chunks(16).zip([255, 0, 10]) {
            let row = [value, value, value, 99];
            assert_eq!(plane, [[99; 4], row, row, [99; 4]].concat());
        }
        assert_eq!([[-1.0, -0.5], [0.5, 0.5]].map(|gaze| picture.locate(gaze)), [[0.0, 0.0], [3.0, 2.0]]);
    }
}
