//! Finds the timeline of a file from its packets, without decoding more than its first frames.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::channel;

use super::decoder::{Decoder, Decoding};
use super::log::FrameInfo;
use super::process::{Messages, Process, command, url};
use super::timeline::{OWN_TIMES, Timeline};
use crate::error::DataError;

/// So many decoded frames must have the times of the first packets, before the packets are taken for frames.
const CHECKED_FRAMES: usize = 8;
/// Filters that pass the checked frames, with too few pixels to cost anything.
const CHECKING: &str = "trim=end_frame=8,scale=2:2:flags=neighbor";

/// One ffmpeg that lists the packets, and one that decodes the first frames. The list grows until it is needed.
pub(super) struct PacketListing {
    process: Process,
    list: Messages<io::Result<String>>,
    first_frames: Decoder,
    pub(super) first: FrameInfo,
}

impl PacketListing {
    pub(super) fn start(file: &Path, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        let input = format!("-v quiet -nostdin {OWN_TIMES} -i");
        let path = file.canonicalize().map_err(|error| DataError::new(file, error))?;
        let ffmpeg = command(&input, url(&path), "-an -sn -dn -c copy -f framecrc -");
        let mut process = Process::spawn(ffmpeg, false, file, stop)?;
        let stdout = process.child.stdout.take().expect("the output is piped");
        let (sender, list) = channel();
        std::thread::spawn(move || sender.send(io::read_to_string(stdout)));
        let mut first_frames =
            Decoder::start(file, Decoding { filters: CHECKING, ..Decoding::default() }, stop)?;
        let (_, first) = first_frames.read()?.expect("a video without frames is an error");
        Ok(Self { process, list: list.into(), first_frames, first })
    }

    /// `None` unless each packet is a frame with a time of its own.
    pub(super) fn finish(mut self) -> Result<Option<Timeline>, DataError> {
        let Some(Ok(list)) = self.process.receive(&mut self.list)? else { return Ok(None) };
        let (succeeded, _) = self.process.wait()?;
        let timeline = Timeline::of_packets(&list, self.first.time.unwrap_or_default());
        let Some(timeline) = timeline.filter(|timeline| succeeded && timeline.has_at(0, self.first.time))
        else {
            return Ok(None);
        };
        for index in 1..timeline.length().min(CHECKED_FRAMES) {
            if !timeline.has_at(index, self.first_frames.read()?.and_then(|(_, info)| info.time)) {
                return Ok(None);
            }
        }
        Ok(Some(timeline))
    }
}
