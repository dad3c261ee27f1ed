//! Finds the timeline of a file from its packets, without decoding more than its first frames.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::channel;

use super::decoder::{Decoder, Decoding};
use super::log::FrameInfo;
use super::mp4;
use super::process::{Messages, Process, command, url};
use super::timeline::{OWN_TIMES, Timeline};
use crate::error::DataError;

/// So many decoded frames must have the times of the first packets, before the packets are taken for frames.
const CHECKED_FRAMES: usize = 8;
/// Filters that pass the checked frames, with too few pixels to cost anything.
const CHECKING: &str = "trim=end_frame=8,scale=2:2:flags=neighbor";

/// A file's packets, and an ffmpeg that decodes its first frames to check them.
pub(super) struct PacketListing {
    packets: Packets,
    first_frames: Decoder,
    pub(super) first: FrameInfo,
}

enum Packets {
    Indexed(Timeline),
    /// An ffmpeg that reads them all. Its list grows until it is needed.
    Listed(Process, Messages<io::Result<String>>),
}

impl PacketListing {
    pub(super) fn start(file: &Path, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        let mut first_frames =
            Decoder::start(file, Decoding { filters: CHECKING, ..Decoding::default() }, stop)?;
        let mut packets = mp4::timeline(file).map(Packets::Indexed).map_or_else(|| list(file, stop), Ok)?;
        let (_, first) = first_frames.read()?.expect("a video without frames is an error");
        if matches!(&packets, Packets::Indexed(timeline) if !timeline.has_at(0, first.time)) {
            packets = list(file, stop)?;
        }
        Ok(Self { packets, first_frames, first })
    }

    /// `None` unless each packet is a frame with a time of its own.
    pub(super) fn finish(mut self) -> Result<Option<Timeline>, DataError> {
        let timeline = match self.packets {
            Packets::Indexed(timeline) => Some(timeline),
            Packets::Listed(mut process, mut list) => {
                let Some(Ok(list)) = process.receive(&mut list)? else { return Ok(None) };
                let (succeeded, _) = process.wait()?;
                Timeline::of_packets(&list, self.first.time.unwrap_or_default()).filter(|_| succeeded)
            }
        };
        let Some(timeline) = timeline.filter(|timeline| timeline.has_at(0, self.first.time)) else {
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

fn list(file: &Path, stop: &Arc<AtomicBool>) -> Result<Packets, DataError> {
    let input = format!("-v quiet -nostdin {OWN_TIMES} -i");
    let path = file.canonicalize().map_err(|error| DataError::new(file, error))?;
    let ffmpeg = command(&input, url(&path), "-an -sn -dn -c copy -f framecrc -");
    let mut process = Process::spawn(ffmpeg, false, file, stop)?;
    let stdout = process.child.stdout.take().expect("the output is piped");
    let (sender, list) = channel();
    std::thread::spawn(move || sender.send(io::read_to_string(stdout)));
    Ok(Packets::Listed(process, list.into()))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    #[ignore = "needs ffmpeg"]
    fn with_ffmpeg_an_index_gives_the_timeline_of_the_packets_or_none() {
        let dir = tempfile::tempdir().unwrap();
        let (film, sound) = ("-f lavfi -i testsrc=s=64x48:r=30000/1001:d=3", "-f lavfi -i sine=d=3");
        let uneven = "-vf select=not(between(n\\,30\\,45)) -fps_mode passthrough";
        for (name, options, is_indexed) in [
            ("plain.mp4", format!("{film} -g 20 -movflags faststart"), true),
            ("sound.mov", format!("{film} {sound} -g 20 -timecode 01:00:00:00"), true),
            ("late.mp4", format!("{sound} -itsoffset 1.001 {film} -g 20 -fps_mode passthrough"), true),
            ("uneven.mp4", format!("{film} {uneven} -g 20 -x264-params open-gop=1"), true),
            ("negative.mp4", format!("{film} -g 20 -movflags negative_cts_offsets"), true),
            ("unedited.mp4", format!("{film} -g 20 -use_editlist 0"), true),
            ("keys.mov", format!("{film} -c:v mjpeg"), true),
            ("edited.mp4", "-ss 0.5 -i plain.mp4 -c copy".to_owned(), false),
            ("fragments.mp4", format!("{film} -g 20 -movflags frag_keyframe"), false),
            ("two.mp4", format!("{film} -map 0 -map 0"), false),
            ("other.mkv", film.to_owned(), false),
        ] {
            let line = format!("-v error {options} {name}");
            assert!(
                Command::new("ffmpeg").args(line.split(' ')).current_dir(&dir).status().unwrap().success()
            );
            let (file, stop) = (dir.path().join(name), Arc::default());
            let start = || PacketListing::start(&file, &stop).unwrap();
            assert_eq!(matches!(start().packets, Packets::Indexed(_)), is_indexed, "{name}");
            let listed = PacketListing { packets: list(&file, &stop).unwrap(), ..start() };
            let [ours, theirs] = [start(), listed].map(|listing| listing.finish().unwrap().unwrap());
            assert_eq!(ours.length(), theirs.length(), "{name}");
            assert!((0..ours.length()).all(|index| ours.has_at(index, theirs.time(index))), "{name}");
            assert!(ours.key_frames_to(usize::MAX).eq(theirs.key_frames_to(usize::MAX)), "{name}");
        }
        let (whole, cut) = (std::fs::read(dir.path().join("plain.mp4")).unwrap(), dir.path().join("cut.mp4"));
        std::fs::write(&cut, &whole[..whole.len() - 100]).unwrap();
        assert_eq!(mp4::timeline(&cut), None);
    }
}
