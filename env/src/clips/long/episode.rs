//! An episode: one shot, which another may interrupt.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::shot::{Shot, Truth};
use crate::data::video::{Frame, VideoSet};
use crate::data::{MaskedPhotos, Split};
use crate::error::DataError;
use crate::geometry::RotatedBox;
use crate::rng::KeyedRng;

/// The share of the episodes that have a cut.
const CUT: f64 = 0.12;

/// An endless source of episodes.
pub struct Episodes {
    videos: VideoSet,
    photos: Option<MaskedPhotos>,
    generated: f64,
    crowds: f64,
}

/// Frames with the truth about one target.
pub struct Episode<'a> {
    shot: Shot<'a>,
    /// A shot without the target, and the frames that it takes.
    cutaway: Option<(Shot<'a>, Range<usize>)>,
    /// The first frame, with the target's box.
    pub first: (Frame, RotatedBox),
}

impl Episodes {
    /// A `generated` share of the episodes is composited from `photos`, which also give extras to the videos.
    /// A share of `crowds` among those have many alike.
    pub fn new(videos: VideoSet, photos: Option<MaskedPhotos>, generated: f64, crowds: f64) -> Self {
        Self { videos, photos, generated, crowds }
    }

    /// All videos, with those that are held out.
    pub fn videos(&self) -> &VideoSet {
        &self.videos
    }

    /// An episode of `length` frames, which is at least 2, with the videos of `split`.
    pub fn episode(&self, split: Split, length: usize, rng: &mut KeyedRng) -> Result<Episode<'_>, DataError> {
        let (shot, first) = self.opening_shot(split, length, rng)?;
        let start = rng.random_range(1..length);
        let frames = start..if rng.random_bool(0.4) { start + rng.random_range(5..50) } else { length };
        // Another part of the same video would show the target.
        let photos = self.photos.as_ref().filter(|_| rng.random_bool(CUT));
        let cutaway = photos.map(|photos| Shot::generated(photos, length, rng)).transpose()?;
        Ok(Episode { shot, cutaway: cutaway.map(|shot| (shot, frames)), first })
    }

    /// One whose first frame shows most of the target, if a few tries find it.
    fn opening_shot(
        &self,
        split: Split,
        length: usize,
        rng: &mut KeyedRng,
    ) -> Result<(Shot<'_>, (Frame, RotatedBox)), DataError> {
        const TRIES: usize = 100;
        for _ in 0..TRIES {
            let shot = match &self.photos {
                Some(photos) if rng.random_bool(self.generated) => {
                    let is_crowd = self.crowds > 0.0 && rng.random_bool(self.crowds);
                    if is_crowd {
                        Shot::crowd(photos, length, rng)?
                    } else {
                        Shot::generated(photos, length, rng)?
                    }
                }
                photos => {
                    let video = self.videos.videos(split).choose(rng).expect("no split is empty");
                    Shot::filmed(video, photos.as_ref(), length, rng)?
                }
            };
            let (frame, truth) = shot.frame(0)?;
            if let Some(bbox) = truth.bbox.filter(|_| truth.visibility > 0.75) {
                return Ok((shot, (frame, bbox)));
            }
        }
        Err(DataError::new(
            "the videos".as_ref(),
            format!("{TRIES} of their boxes in a row lie outside their frames"),
        ))
    }
}

impl Episode<'_> {
    /// Frame `time`, counted from 0. It is the same each time.
    pub fn frame(&self, time: usize) -> Result<(Frame, Truth), DataError> {
        match &self.cutaway {
            Some((shot, frames)) if frames.contains(&time) => Ok((shot.frame(time)?.0, Truth::LEFT)),
            _ => self.shot.frame(time),
        }
    }
}
