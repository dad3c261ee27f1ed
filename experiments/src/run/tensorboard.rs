//! TensorBoard's event format: the few protobuf fields that scalars need, in TFRecord frames.

use std::time::UNIX_EPOCH;

use prost::Message;

#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(uint64, tag = "2")]
    step: u64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct SessionLog {
    #[prost(int32, tag = "1")]
    status: i32,
}

/// The status that makes TensorBoard forget the steps that it has from an earlier file.
const START: i32 = 1;

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

/// The first records of a file.
pub(super) fn preamble() -> Vec<u8> {
    let version = Event { file_version: Some("brain.Event:2".to_owned()), ..Event::default() };
    let start = Event { session_log: Some(SessionLog { status: START }), ..Event::default() };
    [version, start].map(record).concat()
}

pub(super) fn scalars<'a>(step: u64, values: impl Iterator<Item = (&'a str, f64)>) -> Vec<u8> {
    let values =
        values.map(|(tag, value)| Scalar { tag: tag.to_owned(), value: Some(value as f32) }).collect();
    record(Event { step, summary: Some(Summary { values }), ..Event::default() })
}

fn record(event: Event) -> Vec<u8> {
    let body =
        Event { wall_time: UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(), ..event }.encode_to_vec();
    let length = (body.len() as u64).to_le_bytes();
    let masked_crc =
        |bytes: &[u8]| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    [&length[..], &masked_crc(&length), &body, &masked_crc(&body)].concat()
}
