//! Follows objects through a video, and writes their boxes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use foveate_env::data::is_image;
use foveate_env::data::signature::sign;
use foveate_env::data::video::{Frame, Video};
use serde::Serialize;

use super::first_box;
use super::online::OnlineTracker;
use super::review::{Review, ReviewSpan};
use super::track_files::TrackFiles;
use super::track_options::TrackOptions;
use super::tracker::Tracker;
use crate::error::{bad_input, require};
use crate::exported::shipped;
use crate::outputs::{self, Inputs};
use crate::run::Run;
use crate::tasks::video::VideoConfig;
use crate::tracker::{PER_FRAME, PER_OBJECT};
use crate::train::{Progress, StopFlag};
use crate::work::Work;

/// What [`Tracker::track`] did.
#[derive(Clone, Debug, Serialize)]
pub struct TrackSummary {
    /// The frames that were tracked, with the first.
    pub frames: usize,
    /// Frames a second of tracking alone, as trackers are compared.
    pub fps: f64,
    /// The time for everything, with decoding and writing.
    pub seconds: f64,
    /// The file of boxes, or else the CSV file or the video.
    pub file: PathBuf,
    /// The annotated video.
    pub video: Option<PathBuf>,
    /// For each object, the frames in which it was lost. It is empty if the tracker cannot tell.
    pub lost_frames: Vec<usize>,
    /// The spans to check, the most doubtful first.
    pub review: Vec<ReviewSpan>,
}

impl Tracker {
    /// An estimate of tracking the video `path` with the tracker `source`. What is not known counts as no work.
    pub fn work(source: &Path, path: &Path, options: &TrackOptions) -> Work {
        let is_of_videos = shipped(source).is_some()
            || Run::open(source).is_ok_and(|run| run.config().task::<VideoConfig>().is_some());
        let length = Video::likely_length(path).filter(|_| is_of_videos).unwrap_or(0);
        let frames = length.min(options.end.unwrap_or(length)).saturating_sub(options.skip);
        (PER_FRAME + PER_OBJECT * options.boxes.len().max(1) as f64) * frames as f64
    }

    /// Writes a box for each frame of the video `path`. The first is the given one.
    ///
    /// Each row is written at once, so those before a failure stay.
    pub fn track(&self, path: &Path, options: &TrackOptions) -> Result<TrackSummary> {
        let clock = Instant::now();
        let file = options.out.as_deref().or(options.csv.as_deref()).or(options.annotated.as_deref());
        let file = file.ok_or_else(|| bad_input!("pass `--out`, `--csv` or `--annotate`"))?;
        let start = options.skip + 1;
        let end = options.end.unwrap_or(usize::MAX);
        require!(end >= start, "`--end` is {end}, which comes before the first frame, {start}");
        let (objects, limit) = (options.boxes.len(), OnlineTracker::MAX_OBJECTS);
        require!(objects <= limit, "there are {objects} boxes, and it follows at most {limit} objects");
        let stop = &self.setup.stop;
        let mut video = Video::open_with_stop(path, stop.0.clone())?;
        self.require_free(path, &video, options)?;
        let truth = options
            .boxes
            .is_empty()
            .then(|| first_box::from_truth(path, &video, options.skip))
            .transpose()?;
        let first_frame = read_frame(&mut video, path, options.skip, stop)?;

        let mut tracker = self.start();
        let tracking = Instant::now();
        let add = |&bbox| first_box::add(&mut tracker, &first_frame, bbox);
        let given: Result<Vec<_>> = truth.iter().chain(&options.boxes).map(add).collect();
        let given = given.with_context(|| path.display().to_string())?;
        let mut tracking_time = tracking.elapsed();

        let mut files = TrackFiles::create(options, &video, first_frame.size())?;
        let mut frames = 0;
        let mut lost_frames = vec![0; if tracker.has_scores { given.len() } else { 0 }];
        let mut review = Review::default();
        let follow = || {
            let (mut frame, mut results) = (first_frame, given);
            loop {
                let number = start + frames;
                files.write_rows(number, video.time(), &results)?;
                results.iter().for_each(|result| review.add(number, result));
                frames += 1;
                files.draw(number, video.time(), frame, &results)?;
                let Some(next) = (if number < end { video.read()? } else { None }) else {
                    return anyhow::Ok(());
                };
                stop.check()?;
                frame = next;
                let tracking = Instant::now();
                results = tracker.update(&frame)?;
                tracking_time += tracking.elapsed();
                lost_frames
                    .iter_mut()
                    .zip(&results)
                    .for_each(|(count, result)| *count += usize::from(result.lost));
                self.setup.report(Progress { unit: "frames", done: frames as u64, total: None, note: "" });
            }
        };
        let followed = follow();
        self.setup.report(Progress {
            unit: "frames",
            done: frames as u64,
            total: Some(frames as u64),
            note: "",
        });
        let finished = files.finish().and_then(|()| sign_images(options.annotated.as_deref(), frames));
        (followed.and(finished))
            .with_context(|| format!("stopped after {frames} rows, which stay in {}", file.display()))?;
        if options.end.is_some_and(|end| end >= start + frames) {
            tracing::warn!("{} ends with frame {}, before `--end`", path.display(), start + frames - 1);
        }
        Ok(TrackSummary {
            frames,
            fps: frames as f64 / tracking_time.as_secs_f64(),
            seconds: clock.elapsed().as_secs_f64(),
            file: file.to_owned(),
            video: options.annotated.clone(),
            lost_frames,
            review: review.spans(),
        })
    }

    fn require_free(&self, path: &Path, video: &Video, options: &TrackOptions) -> Result<()> {
        let annotated = options.annotated.as_deref();
        require!(
            !annotated.is_some_and(outputs::is_stdout),
            "`--annotate` needs a file, whose name gives its format"
        );
        let mut written =
            annotated.map(|name| files_at_risk(name, video.pictures().len())).unwrap_or_default();
        let rows = options.out.iter().chain(&options.csv).map(PathBuf::as_path);
        written.extend(rows.clone().map(Path::to_owned));
        let run = self.run.as_ref().map(Run::path);
        Inputs { files: input_files(path, video), run, force: self.setup.force }.require_free(&written)?;
        rows.into_iter().try_for_each(outputs::require_name_for_rows)?;
        annotated.map_or(Ok(()), |name| require_outside_frames(name, video))
    }
}

/// The frame of the video `path` that comes after `skip` others.
pub(super) fn read_frame(video: &mut Video, path: &Path, skip: usize, stop: &StopFlag) -> Result<Frame> {
    let mut read = || {
        stop.check()?;
        video.read()?.ok_or_else(|| bad_input!("{} has no frame {}", path.display(), skip + 1))
    };
    (0..skip).try_for_each(|_| read().map(drop))?;
    read()
}

pub(super) fn input_files<'a>(path: &'a Path, video: &'a Video) -> Vec<&'a Path> {
    video.truths().iter().chain(video.pictures()).map(PathBuf::as_path).chain([path]).collect()
}

/// Refuses an image that would later be read as one of the frames.
pub(super) fn require_outside_frames(output: &Path, video: &Video) -> Result<()> {
    let folder_of = |file: &Path| outputs::resolve(&file.with_file_name("."));
    let is_beside = video.pictures().first().is_some_and(|frame| folder_of(output) == folder_of(frame));
    require!(!(is_image(output) && is_beside), "{} would add frames to the input", output.display());
    Ok(())
}

/// The file that ffmpeg writes for a frame's `number`, if `%d` or `%04d` stands for that in the `name` of an image.
fn numbered(name: &Path, number: usize) -> Option<PathBuf> {
    let text = name.to_string_lossy();
    text.match_indices('%').find_map(|(at, _)| {
        let (width, suffix) = text[at + 1..].split_once('d')?;
        let width = usize::from(format!("0{width}").parse::<u8>().ok()?);
        Some(format!("{}{number:0width$}{suffix}", &text[..at]).into())
    })
}

/// What writing `name` could replace, where so many `frames` are known to come. A video file may bring any number.
fn files_at_risk(name: &Path, frames: usize) -> Vec<PathBuf> {
    let number_in = |file: PathBuf| {
        let text = file.file_name()?.to_string_lossy().into_owned();
        let mut numbers =
            text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        numbers
            .find(|&number| numbered(name, number).is_some_and(|ours| ours.file_name() == file.file_name()))
    };
    let existing = name
        .with_file_name(".")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| number_in(entry.path()));
    let numbers =
        BTreeSet::from_iter(existing.filter(|&number| number > 0 && frames == 0).chain(1..=frames.max(1)));
    numbers.into_iter().filter_map(|number| numbered(name, number)).chain([name.to_owned()]).collect()
}

fn sign_images(name: Option<&Path>, frames: usize) -> Result<()> {
    let mut images = (1..=frames).map_while(|number| numbered(name?, number));
    images.try_for_each(|image| sign(&image).with_context(|| format!("cannot write {}", image.display())))
}
