//! Follows objects through a video, and writes their boxes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use foveate_env::data::video::{Frame, Video};
use serde::Serialize;

use super::by_detection::{Detections, Roster};
use super::first_box;
use super::key_frames::KeyFrameTracker;
use super::online::TrackResult;
use super::review::{Review, ReviewSpan};
use super::track_files::TrackFiles;
use super::track_guards::{Files, sign_images};
use super::track_options::TrackOptions;
use super::track_report::Report;
use super::tracker::Tracker;
use super::tracks::Tracks;
use crate::error::require;
use crate::exported::shipped;
use crate::run::Run;
use crate::tasks::video::VideoConfig;
use crate::tracker::{PER_FRAME, PER_OBJECT};
use crate::work::Work;

/// What [`Tracker::track`] did.
#[derive(Clone, Debug, Serialize)]
pub struct TrackSummary {
    /// The frames that were tracked, with the first.
    pub frames: usize,
    /// The frames of a live source that came too soon to be tracked.
    pub dropped: usize,
    /// Frames a second of tracking alone, as trackers are compared. From key frames, decoding counts too.
    pub fps: f64,
    /// The time for everything, with decoding and writing.
    pub seconds: f64,
    /// The file of boxes, or else the CSV file, the video or the report.
    pub file: PathBuf,
    /// The annotated video.
    pub video: Option<PathBuf>,
    /// The report.
    pub report: Option<PathBuf>,
    /// The objects, in ascending order.
    pub ids: Vec<u32>,
    /// For each, the frames in which it was lost. It is empty if the tracker cannot tell.
    pub lost_frames: Vec<usize>,
    /// The spans to check, the most doubtful first.
    pub review: Vec<ReviewSpan>,
    /// From key frames: the steps of one object by one frame that this call took, and did not find in the cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
}

/// One call of [`Tracker::track`].
struct Job<'a> {
    tracker: &'a Tracker,
    options: &'a TrackOptions,
    video: Video,
    tracking_time: Duration,
    /// The frames whose rows are written.
    frames: usize,
    /// The numbers of the first and of the last of them.
    numbers: Option<[usize; 2]>,
    lost_frames: BTreeMap<u32, usize>,
    review: Vec<ReviewSpan>,
    steps: Option<usize>,
    /// From first boxes, these two are kept only for a report.
    tracks: Tracks,
    times: Vec<Option<f64>>,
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

    /// Writes the boxes of each frame of the video `path`.
    ///
    /// From first boxes each row is written at once. Those and the rows from detections stay after a failure.
    pub fn track(&self, path: &Path, options: &TrackOptions) -> Result<TrackSummary> {
        let clock = Instant::now();
        let file = options.check()?;
        let mut video = Video::open_for(path, options.skip, self.setup.stop.0.clone())?;
        let TrackOptions { prompts, detections, out, csv, annotated, report, .. } = options;
        self.require_free(
            &video,
            Files { read: [prompts, detections], rows: [out, csv], video: annotated, report },
        )?;
        require_recording(&video, options)?;
        let first_frame = video.read_at(options.skip)?;
        let for_report = report.as_deref().map(|file| (file, first_frame.clone()));
        let mut job = Job {
            tracker: self,
            options,
            video,
            tracking_time: Duration::ZERO,
            frames: 0,
            numbers: None,
            lost_frames: BTreeMap::new(),
            review: Vec::new(),
            steps: None,
            tracks: Tracks::default(),
            times: Vec::new(),
        };
        let tracked = match &options.prompts {
            Some(prompts) => job.follow_key_frames(prompts, first_frame.size()),
            None if options.is_by_detection() => job.follow_detections(first_frame),
            None => job.follow_first_boxes(first_frame),
        };
        let Job { frames, tracks, times, review, .. } = job;
        self.setup.report_frames(frames as u64, Some(frames as u64));
        match tracked {
            Err(error) if frames > 0 => {
                return Err(
                    error.context(format!("stopped after {frames} rows, which stay in {}", file.display()))
                );
            }
            tracked => tracked?,
        }
        let [first, last] = job.numbers.unwrap_or([options.skip + 1, options.skip]);
        if options.end.is_some_and(|end| end > last) {
            tracing::warn!("{} ends with frame {last}, before `--end`", job.video.path().display());
        }
        if let Some((file, first_frame)) = for_report {
            Report { tracks: &tracks, review: &review, first: options.skip + 1, times: &times }.write(
                &first_frame,
                &mut job.video,
                file,
            )?;
        }
        Ok(TrackSummary {
            frames,
            dropped: last + 1 - first - frames,
            fps: frames as f64 / job.tracking_time.as_secs_f64(),
            seconds: clock.elapsed().as_secs_f64(),
            file: file.to_owned(),
            video: options.annotated.clone(),
            report: options.report.clone(),
            ids: job.lost_frames.keys().copied().collect(),
            lost_frames: job.lost_frames.into_values().filter(|_| self.has_scores()).collect(),
            review,
            steps: job.steps,
        })
    }

    /// The next frame of `video`, unless the last had the number `end`.
    pub(super) fn next_frame(&self, video: &mut Video, end: Option<usize>) -> Result<Option<Frame>> {
        let next = if end.is_some_and(|end| video.number() >= end) { None } else { video.read()? };
        // A live source ends at a signal, and that is no failure.
        next.iter().filter(|_| !video.drops_frames()).try_for_each(|_| self.setup.stop.check())?;
        Ok(next)
    }
}

/// Refuses a stream or a pipe where the `options` need more than it can give.
fn require_recording(video: &Video, options: &TrackOptions) -> Result<()> {
    if options.report.is_some() {
        video.reopen().context("`--report`")?;
    }
    if options.is_by_detection() {
        require!(
            !video.drops_frames(),
            "tracks from detections are written at the end, so they need a recording"
        );
        if options.annotated.is_some() {
            video.reopen().context("`--annotate` with detections")?;
        }
    }
    Ok(())
}

impl Job<'_> {
    fn follow_first_boxes(&mut self, mut frame: Frame) -> Result<()> {
        let TrackOptions { boxes, skip, report, .. } = self.options;
        let (mut online, start) = (self.tracker.start(), Instant::now());
        let mut results = first_box::add_all(&mut online, &self.video, &frame, boxes, *skip)?;
        self.tracking_time += start.elapsed();

        let mut files = TrackFiles::create(self.options, &self.video, frame.size())?;
        let mut review = Review::default();
        let follow = || loop {
            let (number, time) = (self.video.number(), self.video.time());
            review.add_frame(number, &results);
            if report.is_some() {
                self.tracks.extend(number, &results);
                self.times.push(time);
            }
            let labelled = Vec::from_iter(results.iter().map(|&result| (result, "")));
            self.write_rows(&mut files, number, time, &labelled)?;
            files.draw(number, time, frame, &labelled)?;
            let Some(next) = self.next_frame(number)? else { return Ok(()) };
            frame = next;
            results = self.timed(|| online.update(&frame))?;
        };
        let followed = follow();
        self.review = review.spans();
        followed.and(self.finish(files))
    }

    fn follow_key_frames(&mut self, file: &Path, size: [usize; 2]) -> Result<()> {
        let mut tracker = KeyFrameTracker::from_file(
            self.tracker,
            &mut self.video,
            file,
            self.options.skip,
            self.options.end,
        )?;
        let files = TrackFiles::create(self.options, &self.video, size)?;
        self.timed(|| tracker.finish())?;
        (self.tracks, self.review) = tracker.join();
        self.steps = Some(tracker.steps_taken());
        let timeline = self.video.timeline()?;
        self.times = tracker.frames().map(|number| timeline.time(number - 1)).collect();
        self.write_tracks(files)
    }

    fn follow_detections(&mut self, first: Frame) -> Result<()> {
        let options = self.options;
        let detections = Detections::open(options, &self.tracker.setup)?;
        let files = TrackFiles::create(options, &self.video, first.size())?;
        let mut next = Some(first);
        let mut roster = Roster::new(self.tracker.start(), detections.interval());
        let mut follow = || {
            while let Some(frame) = next.take() {
                let number = options.skip + self.times.len() + 1;
                self.timed(|| roster.update(number, &frame, detections.at(number, &frame)?))?;
                self.times.push(self.video.time());
                next = self.next_frame(number)?;
            }
            detections.warn_of_frames_after(options.skip + self.times.len(), options.end);
            anyhow::Ok(())
        };
        let followed = follow();
        self.tracks = roster.finish();
        self.review = Review::of(&self.tracks, options.skip + 1..=options.skip + self.times.len());
        followed.and(self.write_tracks(files))
    }

    /// The frame after that with this `number`, unless it was the last to track.
    fn next_frame(&mut self, number: usize) -> Result<Option<Frame>> {
        self.tracker.setup.report_frames((number - self.options.skip) as u64, None);
        self.tracker.next_frame(&mut self.video, self.options.end)
    }

    /// Writes all rows, and only then draws the video, which takes far longer.
    fn write_tracks(&mut self, mut files: TrackFiles) -> Result<()> {
        let (tracks, times) = (std::mem::take(&mut self.tracks), std::mem::take(&mut self.times));
        let numbered = Vec::from_iter((self.options.skip + 1..).zip(times.iter().copied()));
        for &(number, time) in &numbered {
            self.write_rows(&mut files, number, time, &tracks.at(number))?;
        }
        let draw = |&(number, time): &(usize, Option<f64>)| {
            self.tracker.setup.stop.check()?;
            files.draw(number, time, self.video.read_at(number - 1)?, &tracks.at(number))
        };
        let drawn = numbered.iter().filter(|_| self.options.annotated.is_some()).try_for_each(draw);
        (self.tracks, self.times) = (tracks, times);
        drawn.and(self.finish(files))
    }

    fn write_rows(
        &mut self,
        files: &mut TrackFiles,
        number: usize,
        time: Option<f64>,
        results: &[(TrackResult, &str)],
    ) -> Result<()> {
        files.write_rows(number, time, results)?;
        self.numbers.get_or_insert([number; 2])[1] = number;
        self.frames += 1;
        for (result, _) in results {
            *self.lost_frames.entry(result.id.0).or_default() += usize::from(result.lost);
        }
        Ok(())
    }

    fn finish(&self, mut files: TrackFiles) -> Result<()> {
        files.finish()?;
        sign_images(self.options.annotated.as_deref(), self.frames)
    }

    fn timed<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.tracking_time += start.elapsed();
        result
    }
}
