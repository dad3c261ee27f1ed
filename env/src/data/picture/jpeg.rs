//! Recognises JPEG files that are cut short, whose missing part the decoder would silently fill with grey.

use image::{DynamicImage, GenericImageView, ImageFormat, Rgba};

const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const START_OF_SCAN: [u8; 2] = [0xff, 0xda];
/// What the decoder makes of a block without data.
const FILL: Rgba<u8> = Rgba([128, 128, 128, 255]);

/// `bytes` with an end marker, if they are a JPEG without one. The decoder would drop its last blocks.
pub(super) fn with_end_marker(bytes: &[u8]) -> Option<Vec<u8>> {
    let data = bytes.starts_with(&START_OF_IMAGE).then(|| up_to_end_marker(bytes))??;
    (!bytes[data.len()..].starts_with(&END_OF_IMAGE)).then(|| [data, &END_OF_IMAGE].concat())
}

/// Whether `bytes`, which gave `decoded`, are a JPEG that lacks more than its end marker.
pub(super) fn is_truncated(bytes: &[u8], decoded: &DynamicImage) -> bool {
    if !bytes.starts_with(&START_OF_IMAGE) {
        return false;
    }
    let Some(data) = up_to_end_marker(bytes) else { return true };
    let has_end_marker = bytes[data.len()..].starts_with(&END_OF_IMAGE);
    let ends_in_fill = decoded.get_pixel(decoded.width() - 1, decoded.height() - 1) == FILL;
    (!has_end_marker || ends_in_fill) && reads_past_end(data)
}

/// The bytes before the end marker, or all if they end in a scan. `None` if they end anywhere else.
///
/// Segments are skipped by their lengths, since a thumbnail in one has markers of its own.
fn up_to_end_marker(bytes: &[u8]) -> Option<&[u8]> {
    // Stuffed zeros, restart markers and fill bytes start no segment.
    let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff);
    let mut position = START_OF_IMAGE.len();
    let mut is_in_scan = false;
    while let Some(offset) = bytes.get(position..)?.windows(2).position(is_marker) {
        let (before, segment) = bytes.split_at(position + offset);
        if segment.starts_with(&END_OF_IMAGE) {
            return Some(before);
        }
        let &[_, _, high, low] = segment.first_chunk()?;
        is_in_scan = segment.starts_with(&START_OF_SCAN);
        position = before.len() + 2 + usize::from(u16::from_be_bytes([high, low]));
    }
    is_in_scan.then_some(bytes.strip_suffix(&[0xff]).unwrap_or(bytes))
}

/// Whether the image depends on what follows `data`.
fn reads_past_end(data: &[u8]) -> bool {
    let [first, second] = [0x00, 0x5a].map(|padding| {
        let padded = [data, &[padding; 64], &END_OF_IMAGE].concat();
        image::load_from_memory_with_format(&padded, ImageFormat::Jpeg).ok()
    });
    first.is_none() || first != second
}
