//! Recognises JPEG files that are cut short, whose missing part the decoder would silently fill with grey.

use std::ops::RangeInclusive;

use image::{DynamicImage, GenericImageView, ImageFormat, Rgba};

const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const START_OF_SCAN: [u8; 2] = [0xff, 0xda];
const RESTART_MARKERS: RangeInclusive<u8> = 0xd0..=0xd7;
const PADDING_BYTES: usize = 64;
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

/// The bytes before the end marker, or all if they end in what may be the last scan. Otherwise `None`.
///
/// Segments are skipped by their lengths, since a thumbnail in one has markers of its own.
fn up_to_end_marker(bytes: &[u8]) -> Option<&[u8]> {
    // Stuffed zeros, restart markers and fill bytes start no segment.
    let is_marker =
        |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xff) && !RESTART_MARKERS.contains(&pair[1]);
    let mut position = START_OF_IMAGE.len();
    let mut is_in_last_scan = false;
    while let Some(offset) = bytes.get(position..)?.windows(2).position(is_marker) {
        let (before, segment) = bytes.split_at(position + offset);
        if segment.starts_with(&END_OF_IMAGE) {
            return Some(before);
        }
        let &[_, _, high, low] = segment.first_chunk()?;
        position = before.len() + 2 + usize::from(u16::from_be_bytes([high, low]));
        // A scan's header ends with the number of low bits that it leaves to later scans.
        is_in_last_scan = segment.starts_with(&START_OF_SCAN) && bytes.get(position - 1)? & 0x0f == 0;
    }
    is_in_last_scan.then(|| without_filler(bytes))
}

/// Without half of a marker, or the zeros with which a broken download can keep the file's size.
fn without_filler(bytes: &[u8]) -> &[u8] {
    let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    let data = if zeros >= PADDING_BYTES { &bytes[..bytes.len() - zeros] } else { bytes };
    data.strip_suffix(&[0xff]).unwrap_or(data)
}

/// Whether the image depends on what follows `data`.
fn reads_past_end(data: &[u8]) -> bool {
    let [first, second] = [0x00, 0x5a].map(|byte| {
        // If the data stop at the end of a restart interval, the decoder reads on only after its marker.
        let interval = |marker| [byte; PADDING_BYTES].into_iter().chain([0xff, marker]);
        let padded = [
            data,
            &Vec::from_iter(RESTART_MARKERS.flat_map(interval)),
            &[byte; PADDING_BYTES],
            &END_OF_IMAGE,
        ]
        .concat();
        image::load_from_memory_with_format(&padded, ImageFormat::Jpeg).ok()
    });
    first.is_none() || first != second
}
