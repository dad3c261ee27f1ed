//! The detections in a video's frames: from a file, or from a detector.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foveate_env::data::box_files::LabelledRow;
use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;

use crate::error::require;
use crate::inference::detector::{Detection, Detector};
use crate::inference::track_options::TrackOptions;
use crate::run::Weights;
use crate::train::Setup;

const DEFAULT_INTERVAL: usize = 3;
/// Scores on another scale than 0 to 1 are divided by this quantile of theirs.
const FULL_SCORE_QUANTILE: f64 = 0.9;
/// A detection in a file is weak below this score.
const STRONG_SCORE: f64 = 0.35;
const MAX_IN_FRAME: usize = 500;

#[derive(Clone)]
pub(in crate::inference) struct Detected {
    pub(super) bbox: BBox,
    /// Its class, or nothing.
    pub(super) label: String,
    /// A weak one only confirms a track that is already there.
    pub(super) is_strong: bool,
}

pub(in crate::inference) struct Detections {
    source: Source,
    /// The frames from one with detections to the next, as a rule.
    interval: usize,
    first_number: usize,
}

enum Source {
    /// By the frames' numbers.
    File(PathBuf, BTreeMap<usize, Vec<Detected>>),
    Detector(Box<Detector>),
}

impl Detections {
    pub(in crate::inference) fn open(options: &TrackOptions, setup: &Setup) -> Result<Self> {
        let first_number = options.skip + 1;
        if let Some(run) = &options.detector {
            let detector = Detector::open(run, Weights::Last, &[], setup).context("`--detector`")?;
            let min_score = options.min_score.unwrap_or(detector.min_score());
            let source = Source::Detector(detector.with_min_score(min_score)?.into());
            return Ok(Self {
                source,
                interval: options.detect_every.unwrap_or(DEFAULT_INTERVAL),
                first_number,
            });
        }
        let file = options.detections.as_deref().expect("there is a source");
        let mut frames = read(file, options.min_score)?;
        let every = options.detect_every.unwrap_or(1);
        frames.retain(|number, _| number.abs_diff(first_number).is_multiple_of(every));
        let mut gaps =
            Vec::from_iter(frames.keys().zip(frames.keys().skip(1)).map(|(earlier, later)| later - earlier));
        gaps.sort_unstable();
        // The detections of a single frame are never confirmed, and never missed.
        let interval = gaps.get(gaps.len() / 2).copied().unwrap_or(u32::MAX as usize);
        Ok(Self { source: Source::File(file.to_owned(), frames), interval, first_number })
    }

    pub(in crate::inference) fn interval(&self) -> usize {
        self.interval
    }

    /// Those in the `frame` with this `number`, the surest first.
    pub(in crate::inference) fn at(&self, number: usize, frame: &Frame) -> Result<Vec<Detected>> {
        Ok(match &self.source {
            Source::File(_, frames) => frames.get(&number).cloned().unwrap_or_default(),
            Source::Detector(_) if !(number - self.first_number).is_multiple_of(self.interval) => Vec::new(),
            Source::Detector(detector) => {
                let strong = |Detection { bbox, label, .. }| Detected {
                    bbox,
                    label: label.unwrap_or_default(),
                    is_strong: true,
                };
                detector.detect(std::slice::from_ref(frame))?.remove(0).into_iter().map(strong).collect()
            }
        })
    }

    /// Warns of rows past the video's `last` frame, unless an `end` was asked for.
    pub(in crate::inference) fn warn_of_frames_after(&self, last: usize, end: Option<usize>) {
        if let (Source::File(file, frames), None) = (&self.source, end)
            && let Some(listed) = frames.keys().next_back().filter(|&&listed| listed > last)
        {
            tracing::warn!(
                "{} lists frame {listed}, and the video has {last}: is it another's?",
                file.display()
            );
        }
    }
}

fn read(file: &Path, min_score: Option<f32>) -> Result<BTreeMap<usize, Vec<Detected>>> {
    let mut rows = LabelledRow::read_all(file, None)?;
    rows.retain(|row| {
        !row.is_lost && row.score.zip(min_score).is_none_or(|(score, least)| score as f32 >= least)
    });
    let mut scores =
        Vec::from_iter(rows.iter().filter_map(|row| row.score).filter(|score| score.is_finite()));
    scores.sort_by(f64::total_cmp);
    let full_score = match scores[..] {
        // MOTChallenge writes −1 for a score that is not known.
        [least, .., most] if least == most => None,
        [least, .., most] if least >= 0.0 && most <= 1.0 => Some(1.0),
        [_, _, ..] => {
            Some(scores[(FULL_SCORE_QUANTILE * scores.len() as f64) as usize]).filter(|&score| score > 0.0)
        }
        _ => None,
    };

    let mut frames = BTreeMap::<usize, Vec<Detected>>::new();
    rows.sort_by(|a, b| b.score.unwrap_or_default().total_cmp(&a.score.unwrap_or_default()));
    for row in rows {
        let Some(bbox) = row.bbox() else { continue };
        let is_weak = row.score.zip(full_score).is_some_and(|(score, full)| score < STRONG_SCORE * full);
        let detections = frames.entry(row.frame).or_default();
        // The user's own threshold replaces ours.
        detections.push(Detected { bbox, label: row.label, is_strong: !is_weak || min_score.is_some() });
        let (name, line) = (file.display(), row.line);
        require!(
            detections.len() <= MAX_IN_FRAME,
            "{name}: line {line}: a frame may have {MAX_IN_FRAME} boxes at most"
        );
    }
    if frames.is_empty() {
        tracing::warn!("{} holds no detection, so nothing is tracked", file.display());
    }
    Ok(frames)
}
