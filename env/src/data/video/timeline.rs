//! When each frame of a video is shown, and where decoding can begin.

use super::log::ratio;

/// Times that are closer, in seconds, are those of one frame.
pub(super) const SAME_TIME: f64 = 5e-5;
/// With these, a frame has the same time wherever ffmpeg begins.
pub(super) const OWN_TIMES: &str = "-copyts -start_at_zero";
/// The flags of a packet.
const KEY: u8 = 1;
const DISCARDED: u8 = 4;

/// The times of all frames of a video.
#[derive(Debug, PartialEq)]
pub struct Timeline {
    times: Vec<Option<f64>>,
    /// The frames that need no earlier one, where those are known.
    key_frames: Vec<usize>,
}

impl Timeline {
    /// The frames a second of a folder of images, and of a video without a clock.
    pub const USUAL_RATE: f64 = 30.0;

    /// Of frames that are shown at these seconds, where those are known.
    pub fn of_times(times: Vec<Option<f64>>) -> Self {
        Self { times, key_frames: Vec::new() }
    }

    /// From ffmpeg's `framecrc`, unless a packet has no time of its own. The first frame is shown at `start`.
    ///
    /// A row has a packet's stream, dts, pts, duration, size and checksum, and its flags unless it is a plain key frame.
    pub(super) fn of_packets(list: &str, start: f64) -> Option<Self> {
        let (mut time_base, mut packets) = (None, Vec::new());
        for line in list.lines() {
            if let Some(base) = line.strip_prefix("#tb 0: ") {
                time_base = ratio(base);
            } else if !line.starts_with('#') {
                let mut cells = line.split(',').map(str::trim);
                let [dts, pts] = [cells.nth(1), cells.next()].map(|cell| {
                    Some(cell?.parse::<i64>().ok().filter(|&ticks| ticks != i64::MIN)? as f64 * time_base?)
                });
                let flags = cells.find_map(|cell| cell.strip_prefix("F=0x"));
                let flags = flags.map_or(Some(KEY), |flags| u8::from_str_radix(flags, 16).ok())?;
                if flags & DISCARDED == 0 {
                    packets.push((dts, pts, flags & KEY != 0));
                }
            }
        }
        let times: Option<Vec<f64>> = packets.iter().map(|&(_, pts, _)| pts).collect();
        let times =
            times.or_else(|| delayed(packets.iter().map(|&(dts, ..)| dts).collect::<Option<_>>()?, start))?;
        Self::of_frames(times.into_iter().zip(packets).map(|(time, (.., is_key))| (time, is_key)).collect())
    }

    /// From the time of each frame and whether it is a key frame, in any order, unless two share a time.
    pub(super) fn of_frames(mut frames: Vec<(f64, bool)>) -> Option<Self> {
        frames.sort_by(|a, b| a.0.total_cmp(&b.0));
        let are_apart = frames.windows(2).all(|pair| pair[1].0 - pair[0].0 > 4.0 * SAME_TIME);
        (are_apart && !frames.is_empty()).then(|| Self {
            times: frames.iter().map(|&(time, _)| Some(time)).collect(),
            key_frames: (0..frames.len()).filter(|&index| index == 0 || frames[index].1).collect(),
        })
    }

    /// The number of frames.
    pub fn length(&self) -> usize {
        self.times.len()
    }

    /// The seconds at which the frame with this `index` is shown, if the video says.
    pub fn time(&self, index: usize) -> Option<f64> {
        *self.times.get(index)?
    }

    /// The mean frames a second, or the usual rate where the video has no clock.
    pub fn rate(&self) -> f64 {
        let measured = || {
            let last = self.length().checked_sub(1)?;
            Some(last as f64 / (self.time(last)? - self.time(0)?))
        };
        measured().filter(|rate| rate.is_normal() && *rate > 0.0).unwrap_or(Self::USUAL_RATE)
    }

    pub(super) fn has_at(&self, index: usize, time: Option<f64>) -> bool {
        self.time(index).zip(time).is_some_and(|(ours, theirs)| (ours - theirs).abs() < SAME_TIME)
    }

    /// The key frames up to `index`, the latest first.
    pub(super) fn key_frames_to(&self, index: usize) -> impl Iterator<Item = usize> {
        self.key_frames[..self.key_frames.partition_point(|&key| key <= index)].iter().rev().copied()
    }
}

/// Where packets do not say when they are shown, as in AVI, a frame gets the `decoding_times` of the packet that
/// brings it out of the decoder. The first comes out at `start`, and the last few follow at an even pace.
fn delayed(mut decoding_times: Vec<f64>, start: f64) -> Option<Vec<f64>> {
    let delay = decoding_times.iter().position(|time| (time - start).abs() < SAME_TIME)?;
    let &[before, last] = decoding_times.last_chunk()?;
    decoding_times.extend((1..=delay).map(|step| last + step as f64 * (last - before)));
    Some(decoding_times.split_off(delay))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_are_sorted_by_their_times_and_those_that_an_edit_cuts_are_dropped() {
        let list = "#tb 0: 1/10\n0, -2, -1, 1, 9, 0x1, F=0x5\n0, -1, 1, 1, 9, 0x1, F=0x0\n\
                    0, 0, 0, 1, 9, 0x1, F=0x0\n0, 1, 2, 1, 9, 0x1, S=1, 8\n";
        let timeline = Timeline::of_packets(list, 0.0).unwrap();
        assert_eq!(timeline, Timeline { times: [0.0, 0.1, 0.2].map(Some).into(), key_frames: vec![0, 2] });
        assert_eq!(Timeline::of_packets(&format!("{list}0, 2, 2, 1, 9, 0x1"), 0.0), None);
        assert_eq!(delayed(vec![0.0, 1.0, 2.0, 5.0, 6.0], 2.0).unwrap(), [2.0, 5.0, 6.0, 7.0, 8.0]);
    }
}
