//! The least of Matroska (RFC 9559) that brings raw frames to ffmpeg with their times.

const EBML: &[u8] = &[0x1a, 0x45, 0xdf, 0xa3];
const DOC_TYPE: &[u8] = &[0x42, 0x82];
const SEGMENT_OF_UNKNOWN_SIZE: &[u8] = &[0x18, 0x53, 0x80, 0x67, 0xff];
const INFO: &[u8] = &[0x15, 0x49, 0xa9, 0x66];
const TIMESTAMP_SCALE: &[u8] = &[0x2a, 0xd7, 0xb1];
const TRACKS: &[u8] = &[0x16, 0x54, 0xae, 0x6b];
const TRACK_ENTRY: &[u8] = &[0xae];
const TRACK_NUMBER: &[u8] = &[0xd7];
const TRACK_TYPE: &[u8] = &[0x83];
const CODEC_ID: &[u8] = &[0x86];
const DEFAULT_DURATION: &[u8] = &[0x23, 0xe3, 0x83];
const VIDEO: &[u8] = &[0xe0];
const PIXEL_WIDTH: &[u8] = &[0xb0];
const PIXEL_HEIGHT: &[u8] = &[0xba];
const UNCOMPRESSED_FOURCC: &[u8] = &[0x2e, 0xb5, 0x24];
const CLUSTER: &[u8] = &[0x1f, 0x43, 0xb6, 0x75];
const TIMESTAMP: &[u8] = &[0xe7];
const SIMPLE_BLOCK: &[u8] = &[0xa3];
/// Track 1, at its cluster's time, and a key frame.
const BLOCK_HEADER: &[u8] = &[0x81, 0, 0, 0x80];

/// The start of a stream with frames of `[width, height]`, whose times count microseconds. They are RGB unless planar.
pub(super) fn header([width, height]: [usize; 2], nominal_rate: f64, is_planar: bool) -> Vec<u8> {
    let video = [
        number(PIXEL_WIDTH, width as u64),
        number(PIXEL_HEIGHT, height as u64),
        element(UNCOMPRESSED_FOURCC, if is_planar { b"I420" } else { b"RGB\x18" }),
    ];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, 1),
        element(CODEC_ID, b"V_UNCOMPRESSED"),
        number(DEFAULT_DURATION, (1e9 / nominal_rate) as u64),
        element(VIDEO, &video.concat()),
    ];
    let parts = [
        element(EBML, &element(DOC_TYPE, b"matroska")),
        SEGMENT_OF_UNKNOWN_SIZE.to_vec(),
        element(INFO, &number(TIMESTAMP_SCALE, 1000)),
        element(TRACKS, &element(TRACK_ENTRY, &track.concat())),
    ];
    parts.concat()
}

pub(super) fn frame(pixels: &[u8], seconds: f64) -> Vec<u8> {
    let time = number(TIMESTAMP, (1e6 * seconds).round() as u64);
    let block = start(SIMPLE_BLOCK, BLOCK_HEADER.len() + pixels.len());
    let cluster = start(CLUSTER, time.len() + block.len() + BLOCK_HEADER.len() + pixels.len());
    [&cluster, &time, &block, BLOCK_HEADER, pixels].concat()
}

fn number(id: &[u8], value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}

fn element(id: &[u8], body: &[u8]) -> Vec<u8> {
    [&start(id, body.len()), body].concat()
}

/// Every size takes eight bytes, of which the first says so.
fn start(id: &[u8], size: usize) -> Vec<u8> {
    [id, &(1 << 56 | size as u64).to_be_bytes()].concat()
}
