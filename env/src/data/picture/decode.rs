//! The one reader of image files, for data sets, predictions and the frames of a video.

use std::io::Cursor;
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits};

use super::jpeg;
use super::range::PixelRange;
use crate::data::listing::{HOW_TO_CONVERT, IMAGE_FORMATS, has_extension};
use crate::error::DataError;

/// The limit of a file. That of its decoded pixels is the same, by the `image` crate's default.
const MAX_MIB: u64 = 512;

/// The bytes of an image file.
pub(crate) struct EncodedImage<'a> {
    path: &'a Path,
    pub(crate) bytes: Vec<u8>,
}

impl<'a> EncodedImage<'a> {
    pub(crate) fn read(path: &'a Path) -> Result<Self, DataError> {
        let error = |cause| DataError::new(path, cause);
        if path.metadata().map_err(error)?.len() > MAX_MIB << 20 {
            return Err(DataError::new(path, format!("larger than the limit of {MAX_MIB} MiB")));
        }
        Ok(Self { path, bytes: std::fs::read(path).map_err(error)? })
    }

    /// The range of its values, if it has 16 bits and is readable. Any other is not decoded.
    pub(crate) fn range(&self) -> Option<PixelRange> {
        let colour = self.decoder().ok()?.color_type();
        let is_16_bit = colour.bytes_per_pixel() == 2 * colour.channel_count();
        PixelRange::of(&is_16_bit.then(|| self.decode(false))?.ok()?)
    }

    /// The image, turned as its EXIF data says, and at its own bit depth.
    pub(super) fn decode(&self, skips_prefixed_exif: bool) -> Result<DynamicImage, DataError> {
        let completed = jpeg::with_end_marker(&self.bytes).map(|bytes| Self { path: self.path, bytes });
        let image = completed.as_ref().unwrap_or(self).decode_leniently(skips_prefixed_exif)?;
        if self.is_truncated(&image) {
            return Err(DataError::new(self.path, "this JPEG is cut short"));
        }
        let floats = image.as_flat_samples_f32().map_or(&[][..], |flat| flat.samples);
        if let Some(value) = floats.iter().find(|value| !(0.0..=1.0).contains(*value)) {
            let cause = format!("it holds the float {value}: save floats from 0 to 1, or 16-bit integers");
            return Err(DataError::new(self.path, cause));
        }
        Ok(image)
    }

    /// Whether the decoder had to make up a part of `decoded`.
    pub(crate) fn is_truncated(&self, decoded: &DynamicImage) -> bool {
        jpeg::is_truncated(&self.bytes, decoded)
    }

    /// Whatever the decoder makes of it.
    pub(crate) fn decode_leniently(&self, skips_prefixed_exif: bool) -> Result<DynamicImage, DataError> {
        let decode = || -> ImageResult<DynamicImage> {
            let mut decoder = self.decoder()?;
            Limits::default().reserve(decoder.total_bytes())?;
            let orientation = orientation(&mut decoder, skips_prefixed_exif)?;
            let mut image = DynamicImage::from_decoder(decoder)?;
            image.apply_orientation(orientation);
            Ok(image)
        };
        decode().map_err(|error| self.unreadable(&error))
    }

    /// The width and the height of its stored pixels, and how they are turned to be upright.
    pub(crate) fn geometry(&self) -> Result<([u32; 2], Orientation), DataError> {
        let read = |mut decoder| Ok((orientation(&mut decoder, false)?, decoder));
        let (orientation, decoder) =
            self.decoder().and_then(read).map_err(|error| self.unreadable(&error))?;
        Ok((decoder.dimensions().into(), orientation))
    }

    fn unreadable(&self, error: &ImageError) -> DataError {
        let cause = format!(
            "not a readable {IMAGE_FORMATS} image of at most {MAX_MIB} MiB: {error}. {HOW_TO_CONVERT}"
        );
        DataError::new(self.path, cause)
    }

    fn decoder(&self) -> ImageResult<impl ImageDecoder> {
        let mut reader = ImageReader::new(Cursor::new(&self.bytes));
        // Only its extension tells a TGA file.
        if has_extension(self.path, "tga") {
            reader.set_format(ImageFormat::Tga);
        }
        reader.with_guessed_format()?.into_decoder()
    }
}

fn orientation(decoder: &mut impl ImageDecoder, skips_prefixed_exif: bool) -> ImageResult<Orientation> {
    // Some programs begin a WebP's EXIF data as a JPEG's begin, which the decoder does not expect.
    let exif = decoder.exif_metadata()?.filter(|_| !skips_prefixed_exif).unwrap_or_default();
    let prefixed = exif.strip_prefix(b"Exif\0\0").and_then(Orientation::from_exif_chunk);
    prefixed.map_or_else(|| decoder.orientation(), Ok)
}
