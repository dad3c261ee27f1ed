//! Finds the timeline of a file from its packets, without decoding more than its first frames.

use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::channel;
use std::sync::{Arc, LazyLock};

use super::decoder::{Decoder, Decoding};
use super::log::FrameInfo;
use super::mp4;
use super::process::{Messages, Process, command, url};
use super::timeline::{OWN_TIMES, Timeline};
use crate::error::DataError;

/// So many decoded frames must have the times of the first packets, before the packets are taken for frames.
pub(super) const CHECKED_FRAMES: usize = 8;
/// Filters that pass the checked frames, with too few pixels to cost anything.
static CHECKING: LazyLock<String> =
    LazyLock::new(|| format!("trim=end_frame={CHECKED_FRAMES},scale=2:2:flags=neighbor"));

/// The packets of a file.
pub(super) enum Packets {
    Indexed(Timeline),
    /// An ffmpeg that reads them all. Its list grows until it is needed.
    Listed(Process, Messages<io::Result<String>>),
}

impl Packets {
    pub(super) fn start(file: &Path, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        mp4::timeline(file).map(Self::Indexed).map_or_else(|| Self::list(file, stop), Ok)
    }

    fn list(file: &Path, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        let input = format!("-v quiet -nostdin {OWN_TIMES} -i");
        let path = file.canonicalize().map_err(|error| DataError::new(file, error))?;
        let ffmpeg = command(&input, url(&path), "-an -sn -dn -c copy -f framecrc -");
        let mut process = Process::spawn(ffmpeg, false, file, stop)?;
        let stdout = process.child.stdout.take().expect("the output is piped");
        let (sender, list) = channel();
        std::thread::spawn(move || sender.send(io::read_to_string(stdout)));
        Ok(Self::Listed(process, list.into()))
    }

    /// `None` unless each packet is a frame with a time of its own, and the first have those of the `first_frames`.
    pub(super) fn finish(
        self,
        file: &Path,
        first_frames: &[FrameInfo],
        stop: &Arc<AtomicBool>,
    ) -> Result<Option<Timeline>, DataError> {
        let fits = |timeline: &Timeline| {
            let has = |index| first_frames.get(index).is_some_and(|info| timeline.has_at(index, info.time));
            (0..timeline.length().min(CHECKED_FRAMES)).all(has)
        };
        match self {
            Self::Indexed(timeline) if fits(&timeline) => Ok(Some(timeline)),
            Self::Indexed(_) => Self::list(file, stop)?.finish(file, first_frames, stop),
            Self::Listed(mut process, mut list) => {
                let Some(Ok(list)) = process.receive(&mut list)? else { return Ok(None) };
                let (succeeded, _) = process.wait()?;
                let timeline = Timeline::of_packets(&list, first_frames[0].time.unwrap_or_default());
                Ok(timeline.filter(|timeline| succeeded && fits(timeline)))
            }
        }
    }
}

/// The frames that the packets are checked against. There is at least one, and damage ends them early.
pub(super) fn first_frames(file: &Path, stop: &Arc<AtomicBool>) -> Result<Vec<FrameInfo>, DataError> {
    let mut decoder = Decoder::start(file, Decoding { filters: &CHECKING, ..Decoding::default() }, stop)?;
    let first = decoder.read()?;
    let frames = first.into_iter().chain(std::iter::from_fn(|| decoder.read().ok()?));
    Ok(frames.take(CHECKED_FRAMES).map(|(_, info)| info).collect())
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
            let first = first_frames(&file, &stop).unwrap();
            let listed = Packets::list(&file, &stop).unwrap().finish(&file, &first, &stop);
            let theirs = listed.unwrap().unwrap();
            assert_eq!(mp4::timeline(&file).is_some(), is_indexed, "{name}");
            let Some(ours) = mp4::timeline(&file) else { continue };
            assert_eq!(ours.length(), theirs.length(), "{name}");
            assert!((0..ours.length()).all(|index| ours.has_at(index, theirs.time(index))), "{name}");
            assert!(ours.key_frames_to(usize::MAX).eq(theirs.key_frames_to(usize::MAX)), "{name}");
        }
        let (whole, cut) = (std::fs::read(dir.path().join("plain.mp4")).unwrap(), dir.path().join("cut.mp4"));
        std::fs::write(&cut, &whole[..whole.len() - 100]).unwrap();
        assert_eq!(mp4::timeline(&cut), None);
    }
}
