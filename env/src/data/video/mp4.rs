//! Reads the timeline of an MP4 or QuickTime file from its index, and so skips the gigabytes of its packets.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::iter::repeat_n;
use std::path::Path;

use mp4_atom::{Atom, Ctts, Decode, Elst, Header, Mdhd, Mvhd, ReadFrom, Stss, Stsz, StszSamples, Stts};

use super::timeline::Timeline;

/// `None` unless the file is whole and has one film, all of whose samples are shown once.
pub(super) fn timeline(file: &Path) -> Option<Timeline> {
    let movie = read_movie(file)?;
    let is_film = |track: &&[u8]| find(track, &[b"mdia", b"minf", b"vmhd"]).is_some();
    let [track] = Vec::from_iter(children(&movie, b"trak").filter(is_film))[..] else { return None };
    let tables = find(track, &[b"mdia", b"minf", b"stbl"])?;
    let rate = f64::from(decode::<Mdhd>(find(track, &[b"mdia"])?)?.timescale);
    let ticks = composition_times(tables)?;
    let (earliest, latest) = (*ticks.iter().min()? as f64, *ticks.iter().max()? as f64);

    let movie_rate = f64::from(decode::<Mvhd>(&movie)?.timescale);
    let edits = find(track, &[b"edts"]).map_or(Some(Elst::default()), decode)?.entries;
    let (pauses, edits) = edits.split_at(edits.iter().take_while(|edit| edit.media_time.is_none()).count());
    if let Some(edit) = edits.first() {
        let start = edit.media_time? as f64;
        let end = start + (edit.segment_duration as f64 * rate / movie_rate).floor();
        if edits.len() > 1 || earliest < start || latest >= end {
            return None;
        }
    }
    let delay = pauses.iter().map(|pause| pause.segment_duration as f64 / movie_rate).sum::<f64>();

    // Samples count from 1, and without this table each is a key frame.
    let keys = decode::<Stss>(tables);
    let is_key = |number| keys.as_ref().is_none_or(|keys| keys.entries.binary_search(&number).is_ok());
    let frame = |(&ticks, number)| (delay + (ticks as f64 - earliest) / rate, is_key(number));
    Timeline::of_frames(ticks.iter().zip(1..).map(frame).collect())
}

/// The body of `moov`. A file that is cut short or has fragments holds other samples than that lists.
fn read_movie(file: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(file).ok()?;
    let (length, mut movie) = (file.metadata().ok()?.len(), Vec::new());
    while let Some(Header { kind, size }) = Option::read_from(&mut file).ok()? {
        let size = size? as u64;
        let end = file.stream_position().ok()?.checked_add(size).filter(|&end| end <= length)?;
        match kind.as_ref() {
            b"moof" => return None,
            b"moov" => (&file).take(size).read_to_end(&mut movie).map(drop),
            _ => file.seek(SeekFrom::Start(end)).map(drop),
        }
        .ok()?;
    }
    Some(movie)
}

/// When each sample is shown, in the order of decoding.
fn composition_times(tables: &[u8]) -> Option<Vec<i64>> {
    let StszSamples::Different { sizes } = decode::<Stsz>(tables)?.samples else { return None };
    let durations = decode::<Stts>(tables)?.entries;
    let offsets = find(tables, &[b"ctts"]).map_or(Some(Ctts::default()), |_| decode(tables))?.entries;
    let durations = durations.iter().flat_map(|run| repeat_n(run.sample_delta, run.sample_count as usize));
    let mut offsets = offsets.iter().flat_map(|run| repeat_n(run.sample_offset, run.sample_count as usize));
    let (mut times, mut decoding_time) = (Vec::new(), 0);
    for duration in durations.take(sizes.len()) {
        times.push(decoding_time + offsets.next().unwrap_or(0));
        decoding_time += i64::from(duration);
    }
    (times.len() == sizes.len() && !sizes.contains(&0)).then_some(times)
}

/// The bodies of the boxes of one `kind`. Whole tracks are not decoded, since cameras put boxes of their own in them.
fn children<'a>(mut parent: &'a [u8], kind: &[u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let next = move || {
        let header = Header::decode(&mut parent).ok()?;
        Some((header.kind, parent.split_off(..header.size?)?))
    };
    std::iter::from_fn(next).filter(move |(found, _)| found.as_ref() == kind).map(|(_, body)| body)
}

fn find<'a>(parent: &'a [u8], path: &[&[u8; 4]]) -> Option<&'a [u8]> {
    path.iter().try_fold(parent, |parent, kind| children(parent, kind).next())
}

fn decode<A: Atom>(parent: &[u8]) -> Option<A> {
    A::decode_body(&mut find(parent, &[A::KIND.as_ref()])?).ok()
}
