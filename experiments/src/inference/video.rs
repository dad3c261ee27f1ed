//! Follows one object through a video, a frame at a time.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use foveate_env::data::video::{Frame, Video, VideoWriter};
use foveate_env::geometry::{BBox, RotatedBox};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::long_term::LongTermTracker;
use super::{Network, Tracker, counted_from_one};
use crate::error::{bad_input, require};
use crate::studies::score;
use crate::tasks::tracking::loader::upload;

/// What [`Tracker::track`] can be told beyond its files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrackOptions {
    /// The object's x, y, w and h, with pixels counted from 1. Without it, the first row of the sequence's truth.
    pub first: Option<[f64; 4]>,
    /// The frames before the one that the box belongs to.
    pub skip: usize,
    /// A video file to write, with the boxes drawn on it.
    pub annotated: Option<PathBuf>,
}

impl TrackOptions {
    /// Reads a box such as `10,20,30,40`.
    pub fn parse_box(text: &str) -> Result<[f64; 4]> {
        let values = score::rows::numbers(text.trim_matches(['(', ')', '[', ']']))?;
        values
            .as_slice()
            .try_into()
            .map_err(|_| bad_input!("a box has the four numbers x,y,w,h, not {}", values.len()))
    }
}

/// What [`Tracker::track`] did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrackSummary {
    /// The rows written, one for each frame.
    pub frames: usize,
    /// Frames a second of tracking alone, as trackers are compared.
    pub fps: f64,
    /// The time for everything, with decoding and writing.
    pub seconds: f64,
    /// The file of boxes.
    pub file: PathBuf,
    /// The annotated video.
    pub video: Option<PathBuf>,
}

impl Tracker {
    /// Writes a box for each frame of `video` to `out`. The first is the given one.
    ///
    /// Each row is written at once, so those before a failure stay.
    pub fn track(&self, path: &Path, out: &Path, options: &TrackOptions) -> Result<TrackSummary> {
        let (clock, mut video) = (Instant::now(), Video::open(path)?);
        self.require_free(path, &video, out, options.annotated.as_deref())?;
        let given = options.first.map_or_else(|| first_box(path, &video, options.skip), Ok)?;
        (0..options.skip).map(|_| video.read()).find(|frame| !matches!(frame, Ok(Some(_)))).transpose()?;
        let first = video
            .read()?
            .ok_or_else(|| bad_input!("{} has no frame {}", path.display(), options.skip + 1))?;
        let pose = placed(given, first.size(), path)?;

        let start = |file: &PathBuf| Ok::<_, anyhow::Error>(video.record(with_folder(file)?, first.size())?);
        let recorder = options.annotated.as_ref().map(start).transpose()?;
        let rows =
            File::create(with_folder(out)?).map_err(|error| bad_input!("{}: {error}", out.display()))?;
        let mut pursuit =
            Pursuit { tracker: self, eye: self.eye(pose), rows, recorder, frames: 0, busy: Duration::ZERO };
        let followed = pursuit.follow(first, (pose, given), &mut video);
        let closed = pursuit.recorder.as_mut().map_or(Ok(()), VideoWriter::finish);
        let frames = pursuit.frames;
        followed
            .and(closed.map_err(Into::into))
            .with_context(|| format!("stopped after {frames} rows, which stay in {}", out.display()))?;
        Ok(TrackSummary {
            frames,
            fps: frames as f64 / pursuit.busy.as_secs_f64(),
            seconds: clock.elapsed().as_secs_f64(),
            file: out.to_owned(),
            video: options.annotated.clone(),
        })
    }

    /// A matcher looks around its gaze. Other trackers see each frame at the size that they learnt on.
    fn eye(&self, mut gaze: RotatedBox) -> Eye<'_> {
        let (shape, device) = (self.settings.scene(), &self.setup.device);
        if let Network::Dram(follower) = &self.network
            && self.settings.model.matching > 0
        {
            let mut chase = LongTermTracker::new(follower, gaze, device);
            return Box::new(move |frame| chase.follow(frame));
        }
        let mut step_fn = self.step_fn(1);
        Box::new(move |frame| {
            let mut window = frame.fitted(shape);
            let image = upload(std::mem::take(&mut window.pixels), shape, device);
            let glance = &step_fn(image, &[window.enter(gaze)])[0];
            gaze = window.leave(glance.next);
            window.leave(glance.here)
        })
    }

    /// Refuses outputs that would replace an input, or each other.
    fn require_free(&self, path: &Path, video: &Video, out: &Path, annotated: Option<&Path>) -> Result<()> {
        let real =
            |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
        require!(
            annotated.map(real) != Some(real(out)),
            "the boxes and the video cannot share {}",
            out.display()
        );
        for output in std::iter::once(out).chain(annotated).filter(|output| output.is_file()) {
            let (target, inputs) = (real(output), video.truths().iter().chain(video.pictures()));
            let taken = inputs.map(PathBuf::as_path).chain([path]).any(|input| real(input) == target);
            require!(!taken, "{} belongs to the input, and would be lost", output.display());
            self.run.as_ref().map_or(Ok(()), |run| run.require_foreign(output))?;
        }
        Ok(())
    }
}

/// Takes the next frame, and gives the object's box in it.
type Eye<'a> = Box<dyn FnMut(&Frame) -> RotatedBox + 'a>;

/// A track under way. Nothing in it grows with the video.
struct Pursuit<'a> {
    tracker: &'a Tracker,
    eye: Eye<'a>,
    rows: File,
    recorder: Option<VideoWriter>,
    frames: usize,
    busy: Duration,
}

impl Pursuit<'_> {
    fn follow(
        &mut self,
        first: Frame,
        (pose, given): (RotatedBox, [f64; 4]),
        video: &mut Video,
    ) -> Result<()> {
        let style = ProgressStyle::with_template("{human_pos} frames, {per_sec:0}")?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        self.look(&first);
        self.write(first, pose, given)?;
        while let Some(frame) = video.read()? {
            ensure!(!self.tracker.setup.stopped(), "stopped by a signal");
            let pose = self.look(&frame);
            self.write(frame, pose, counted_from_one(pose))?;
            bar.inc(1);
        }
        Ok(())
    }

    fn look(&mut self, frame: &Frame) -> RotatedBox {
        let clock = Instant::now();
        let pose = (self.eye)(frame);
        self.busy += clock.elapsed();
        pose
    }

    fn write(&mut self, mut frame: Frame, pose: RotatedBox, row: [f64; 4]) -> Result<()> {
        // Sums of VOT's corners would otherwise print with fifteen digits.
        let [x, y, width, height] = row.map(|value| value as f32);
        self.rows
            .write_all(format!("{x},{y},{width},{height}\n").as_bytes())
            .context("cannot write a row")?;
        self.frames += 1;
        if let Some((recorder, rect)) = self.recorder.as_mut().zip(pose.bounds()) {
            frame.outline(rect);
            recorder.write(&frame)?;
        }
        Ok(())
    }
}

fn first_box(path: &Path, video: &Video, skip: usize) -> Result<[f64; 4]> {
    let [truth] = video.truths() else {
        let count = video.truths().len();
        return Err(bad_input!(
            "{} has {count} groundtruth files, so pass the first box as `--box x,y,w,h`",
            path.display()
        ));
    };
    let ((rect, rows), frames) = (score::first_box(truth)?, video.pictures().len().saturating_sub(skip));
    if rows > 1 && rows != frames {
        let truth = truth.display();
        tracing::warn!(
            "{truth} has {rows} rows for {frames} frames; if they begin later than frame {}, pass `--start`",
            skip + 1
        );
    }
    Ok(rect.values())
}

/// The given box, if most of it lies in the frame.
fn placed([x, y, w, h]: [f64; 4], [width, height]: [usize; 2], path: &Path) -> Result<RotatedBox> {
    let rect = BBox::new([x - 1.0, y - 1.0, w, h]).filter(|_| w.min(h) >= 1.0);
    let pose = RotatedBox::from(
        rect.ok_or_else(|| bad_input!("the box {x},{y},{w},{h} must be at least a pixel wide and high"))?,
    );
    let fits = |axis: usize, side: usize| {
        (0.0..=side as f32).contains(&pose.centre[axis]) && pose.size[axis] <= 2.0 * side as f32
    };
    require!(
        fits(0, width) && fits(1, height),
        "the box {x},{y},{w},{h} lies outside the {width}×{height} frames of {}, for the most part",
        path.display()
    );
    Ok(pose)
}

fn with_folder(file: &Path) -> Result<&Path> {
    fs::create_dir_all(file.parent().unwrap_or(file))
        .map_err(|error| anyhow!("cannot write {}: {error}", file.display()))?;
    Ok(file)
}
