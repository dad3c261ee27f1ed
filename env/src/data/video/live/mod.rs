//! Sources that do not wait for their reader: stdin, cameras and streams.

mod address;
mod connection;
mod feed;
mod relay;

pub(super) use address::Address;
pub(super) use feed::Feed;
