//! Reads pictures that other programs wrote, and hand-worked 16-bit values.

use image::{ImageBuffer, ImageFormat, Luma, Rgb, RgbImage};

use super::*;

#[test]
fn a_wide_image_is_centred_and_its_transparent_part_shows_the_background() {
    let pixel = |x, _| Rgba(if x < 3 { [255, 0, 10, 255] } else { [0; 4] });
    let picture = Picture(RgbaImage::from_fn(4, 2, pixel).into());
    let letterboxed = picture.fit(FrameShape { channels: 3, height: 4, width: 4 }, 99);
    for (plane, value) in letterboxed.chunks(16).zip([255, 0, 10]) {
        let row = [value, value, value, 99];
        assert_eq!(plane, [[99; 4], row, row, [99; 4]].concat());
    }
    assert_eq!(picture.locate([-1.0, -0.5]), [0.0, 0.0]);
    assert_eq!(picture.locate([0.5, 0.5]), [3.0, 2.0]);
}

fn open(bytes: &[u8]) -> Result<Picture, DataError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Picture::open(file.path())
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn pattern() -> RgbImage {
    RgbImage::from_fn(96, 64, |x, y| Rgb([(x * y) as u8, (5 * x) as u8, (x ^ y) as u8]))
}

#[test]
fn every_lossless_format_gives_the_same_pixels() {
    for format in [ImageFormat::Png, ImageFormat::Tiff, ImageFormat::WebP, ImageFormat::Bmp] {
        assert_eq!(open(&encode(pattern(), format)).unwrap().0.into_rgb8(), pattern(), "{format:?}");
    }
}

#[test]
fn a_jpeg_may_lack_its_end_marker_and_nothing_else() {
    let whole = encode(pattern(), ImageFormat::Jpeg);
    let pixels = open(&whole).unwrap().0;
    // A thumbnail has an end marker of its own, and phones append videos.
    let thumbnail = encode(RgbImage::new(8, 8), ImageFormat::Jpeg);
    let length = (thumbnail.len() as u16 + 2).to_be_bytes();
    let jpeg = [&whole[..2], &[0xff, 0xe5], &length, &thumbnail, &whole[2..]].concat();
    let end = jpeg.len();
    for bytes in [&jpeg[..end - 2], &jpeg[..end - 1], &[&jpeg[..], &[0xff, 0xda, 0, 8]].concat()] {
        assert_eq!(open(bytes).unwrap().0, pixels);
    }
    for cut in [end / 2, end - 200, end - 6] {
        assert!(open(&jpeg[..cut]).is_err_and(|error| error.to_string().contains("cut short")), "{cut}");
    }
    assert!(open(&[&jpeg[..end / 2], &jpeg[end - 2..]].concat()).is_err());
    assert!(open(&encode(RgbImage::from_pixel(40, 40, Rgb([128; 3])), ImageFormat::Jpeg)).is_ok());
}

fn grey16(values: &[u16]) -> DynamicImage {
    ImageBuffer::<Luma<u16>, _>::from_raw(values.len() as u32, 1, values.to_vec()).unwrap().into()
}

#[test]
fn every_depth_gives_the_bytes_that_it_was_made_from() {
    let bytes = [0, 0, 1, 100, 129, 255, 255];
    for white in [255, 1023, 4095, 16_383, 65_535] {
        let scaled = bytes.map(|byte| (u32::from(byte) * white).div_ceil(255) as u16);
        for format in [ImageFormat::Png, ImageFormat::Tiff] {
            assert_eq!(open(&encode(grey16(&scaled), format)).unwrap().0.into_luma8().into_raw(), bytes);
        }
    }
}

#[test]
fn a_shared_range_ignores_hot_pixels_and_stretches_a_narrow_band() {
    let first_in_bytes = |images: [&[u16]; 2]| {
        let range = PixelRange::choose(images.map(|values| PixelRange::of(&grey16(values)).unwrap()));
        range.unwrap().apply(grey16(images[0])).into_luma8().into_raw()
    };
    assert_eq!(first_in_bytes([&[160, 160, 65_535, 160], &[4000, 4000]]), [10, 10, 255, 10]);
    assert_eq!(first_in_bytes([&[7000, 7000, 7256, 7256], &[7511, 7511]]), [0, 0, 128, 128]);
    let with_hot_spot = [&[160; 9000][..], &[65_535; 3]].concat();
    assert_eq!(first_in_bytes([&with_hot_spot, &[4000, 4000]])[0], 10);
    let with_dead_row = [&[7256; 500][..], &[7000; 500], &[0; 5]].concat();
    assert_eq!(first_in_bytes([&with_dead_row, &[7511, 7511]])[0], 128);
}

#[test]
fn floats_beyond_white_are_refused() {
    let floats = ImageBuffer::from_pixel(2, 2, Rgb([0.5, 300.0_f32, 0.0]));
    assert!(open(&encode(floats, ImageFormat::Tiff)).is_err_and(|error| error.to_string().contains("300")));
}

#[test]
fn a_webp_is_turned_with_or_without_a_prefix_to_its_exif_data() {
    let turned = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    for prefix in [&b""[..], b"Exif\0\0"] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut encoder = image::codecs::webp::WebPEncoder::new_lossless(&file);
        image::ImageEncoder::set_exif_metadata(&mut encoder, [prefix, turned].concat()).unwrap();
        RgbImage::new(3, 2).write_with_encoder(encoder).unwrap();
        assert_eq!(Picture::open(file.path()).unwrap().size(), [2, 3]);
        let earlier = crate::data::DataRecord::of_format(2).open_picture(file.path()).unwrap();
        assert_eq!(earlier.size(), if prefix.is_empty() { [2, 3] } else { [3, 2] });
    }
}
