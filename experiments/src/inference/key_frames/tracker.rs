//! Tracks from prompts that may change at any time.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use foveate_env::data::video::{Scrubber, Video};

use super::cache::Cache;
use super::doubts::doubts;
use super::join::{Joined, join};
use super::pass::Direction;
use super::prompts::{Object, Prompts};
use super::rivals;
use super::span::{End, Span};
use super::sweep::Sweep;
use crate::inference::online::{TrackId, TrackResult};
use crate::inference::review::ReviewSpan;
use crate::inference::tracker::Tracker;
use crate::inference::tracks::{Track, Tracks};

/// How long it tracks before it looks for a signal or an edit.
const SLICE: Duration = Duration::from_millis(150);
/// The most frames that a pass backwards decodes at a time.
const STRETCH: usize = 128;

pub(crate) struct KeyFrameTracker<'a> {
    model: &'a Tracker,
    /// The numbers of those to track.
    frames: RangeInclusive<usize>,
    prompts: Prompts,
    sweeps: [Sweep; 2],
    cache: Cache,
    steps_when_saved: usize,
}

impl<'a> KeyFrameTracker<'a> {
    /// It has no prompts yet. They will come from `file`, beside which it keeps its passes.
    pub(crate) fn new(
        model: &'a Tracker,
        video: &Video,
        file: &Path,
        frames: RangeInclusive<usize>,
    ) -> Result<Self> {
        let cache = Cache::new(file, model, video);
        let sweep = |direction, passes| {
            anyhow::Ok(Sweep::new(direction, Scrubber::new(video.reopen()?, STRETCH), passes))
        };
        let [forwards, backwards] = cache.load();
        let sweeps = [sweep(Direction::Forwards, forwards)?, sweep(Direction::Backwards, backwards)?];
        Ok(Self { model, frames, prompts: Prompts::default(), sweeps, cache, steps_when_saved: 0 })
    }

    /// With the prompts in `file`, for the frames after the first `skip`, up to the `end`. `video` has given a frame.
    pub(in crate::inference) fn from_file(
        model: &'a Tracker,
        video: &mut Video,
        file: &Path,
        skip: usize,
        end: Option<usize>,
    ) -> Result<Self> {
        let (length, size) = (video.timeline()?.length(), video.frame_size().expect("a frame has been read"));
        let frames = skip + 1..=end.unwrap_or(length).min(length);
        let prompts = Prompts::read(file, length, size)?.within(frames.clone(), file)?;
        let mut tracker = Self::new(model, video, file, frames)?;
        tracker.set_prompts(prompts);
        Ok(tracker)
    }

    /// The numbers of the frames that it tracks.
    pub(in crate::inference) fn frames(&self) -> RangeInclusive<usize> {
        self.frames.clone()
    }

    /// Only the passes from new boxes, and those that must now go further, are left to track.
    pub(crate) fn set_prompts(&mut self, mut prompts: Prompts) {
        prompts.0.retain(|_, object| object.keys.values().any(Option::is_some));
        let spans = Vec::from_iter(prompts.0.values().flat_map(|object| Span::all_of(object, &self.frames)));
        for sweep in &mut self.sweeps {
            let direction = sweep.direction;
            sweep.want(spans.iter().filter_map(|span| span.pass(direction)));
        }
        self.prompts = prompts;
    }

    /// The steps of one object by one frame that it has taken.
    pub(crate) fn steps_taken(&self) -> usize {
        self.sweeps.iter().map(|sweep| sweep.steps_taken).sum()
    }

    /// The most steps that are still to take.
    pub(crate) fn steps_left(&self) -> usize {
        self.sweeps.iter().map(Sweep::steps_left).sum()
    }

    /// Tracks for a moment, in both directions at once.
    pub(crate) fn advance(&mut self) -> Result<()> {
        let ([forwards, backwards], deadline) = (&mut self.sweeps, Instant::now() + SLICE);
        let (one, other) =
            rayon::join(|| forwards.run(self.model, deadline), || backwards.run(self.model, deadline));
        one.and(other)
    }

    /// Tracks all that is left. The finished passes are kept after a failure too.
    pub(in crate::inference) fn finish(&mut self) -> Result<()> {
        let setup = &self.model.setup;
        let mut track = || loop {
            let (done, left) = (self.steps_taken() as u64, self.steps_left() as u64);
            setup.report_frames(done, Some(done + left));
            if left == 0 {
                return anyhow::Ok(());
            }
            setup.stop.check()?;
            self.advance()?;
        };
        let tracked = track();
        self.save();
        tracked.context("no row is written")
    }

    /// Writes the cache, if there are new steps.
    pub(crate) fn save(&mut self) {
        if self.steps_when_saved != self.steps_taken() {
            self.cache.save(self.sweeps.each_ref().map(|sweep| &sweep.passes));
            self.steps_when_saved = self.steps_taken();
        }
    }

    /// The tracks as far as they are known, and the spans to check, the most doubtful first.
    pub(crate) fn join(&self) -> (Tracks, Vec<ReviewSpan>) {
        let first = *self.frames.start();
        let mut objects = Vec::from_iter(self.prompts.0.values().map(|object| self.join_object(object)));
        rivals::settle(&mut objects);

        let (mut tracks, mut review) = (Tracks::default(), Vec::new());
        for ((&id, object), frames) in self.prompts.0.iter().zip(objects) {
            for span in Span::all_of(object, &self.frames) {
                review.extend(doubts(id, &span, &frames[span.ends[0].0 + 1 - first..][..span.length()]));
            }
            let result = |Joined { bbox, score, status, .. }| TrackResult {
                score,
                lost: status.is_lost(),
                status,
                ..TrackResult::given(TrackId(id), bbox)
            };
            let results = frames.into_iter().map(result).collect();
            tracks.0.insert(id, Track { label: object.label.clone(), first, results });
        }
        review.sort_by(|a, b| b.0.total_cmp(&a.0));
        (tracks, review.into_iter().map(|(_, span)| span).collect())
    }

    fn join_object(&self, object: &Object) -> Vec<Joined> {
        let first_box = object.keys.values().find_map(|&key| key).expect("it has a box");
        let mut frames: Vec<Joined> = Vec::new();
        for span in Span::all_of(object, &self.frames) {
            let last_box = |frames: &[Joined]| frames.last().map_or(first_box, |frame| frame.bbox);
            let passes = Direction::BOTH.map(|direction| {
                let (origin, count) = span.pass(direction)?;
                Some((origin.bbox(), self.sweeps[direction as usize].steps(origin, count)))
            });
            frames.extend(join(&span, passes, last_box(&frames)));
            frames.extend(match span.goal(Direction::Forwards) {
                End::Box(bbox) => Some(Joined::given(bbox)),
                End::Absent => Some(Joined::absent(last_box(&frames))),
                End::Border => None,
            });
        }
        frames
    }
}
