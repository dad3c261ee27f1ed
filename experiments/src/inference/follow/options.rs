//! What to keep framed, and how.

use std::path::PathBuf;

use anyhow::Result;
use foveate_env::framing::{Framing, Zoom};

use crate::error::{bad_input, require};
use crate::inference::track_options::require_order;

const VERTICAL: f64 = 9.0 / 16.0;
/// The most that a clip's width may be of its height, or the reverse.
const MAX_ASPECT: f64 = 20.0;
const MAX_SIDE: usize = 8192;

/// What [`Tracker::follow`](crate::inference::Tracker::follow) keeps framed, and the files that it writes.
#[derive(Clone, Debug, Default)]
pub struct FollowOptions {
    /// The x, y, w and h of each object, with pixels counted from 1. Without any, the sequence's true box is taken.
    pub boxes: Vec<[f64; 4]>,
    /// In place of `boxes`: key frames to track from.
    pub prompts: Option<PathBuf>,
    /// In place of `boxes`: finished tracks.
    pub tracks: Option<PathBuf>,
    /// The objects to keep framed, the most important first. Without any, all are.
    pub ids: Vec<u32>,
    /// The clip's width over its height. Without it, that is the `size`'s, or else 9:16.
    pub aspect: Option<f64>,
    /// The clip's width and height. Without them, the widest view keeps its pixels.
    pub size: Option<[usize; 2]>,
    /// Without it, the view is the widest that fits.
    pub zoom: Option<Zoom>,
    /// The frames before the first.
    pub skip: usize,
    /// The number of the last frame, counted from 1.
    pub end: Option<usize>,
    /// The clip to write.
    pub out: Option<PathBuf>,
    /// A CSV file to write, with each frame's view.
    pub csv: Option<PathBuf>,
}

impl FollowOptions {
    /// Reads an aspect such as `9:16` or `1.85`.
    pub fn parse_aspect(text: &str) -> Result<f64> {
        let (width, height) = text.split_once([':', '/', 'x']).unwrap_or((text, "1"));
        let sides = width.trim().parse::<f64>().ok().zip(height.trim().parse::<f64>().ok());
        sides.map(|(width, height)| width / height).ok_or_else(|| bad_input!("write it as 9:16 or 1.85"))
    }

    /// Reads a size such as `1080x1920`.
    pub fn parse_size(text: &str) -> Result<[usize; 2]> {
        let sides = text
            .split_once(['x', 'X', '×'])
            .and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
        sides.map(Into::into).ok_or_else(|| bad_input!("write it as 1080x1920"))
    }

    /// Refuses what cannot work for any video.
    pub(super) fn check(&self) -> Result<()> {
        require_order(self.skip, self.end)?;
        let sources = [!self.boxes.is_empty(), self.prompts.is_some(), self.tracks.is_some()];
        require!(
            sources.iter().filter(|&&is_given| is_given).count() <= 1,
            "pass only one of `--box`, `--prompts` and `--tracks`"
        );
        require!(self.out.is_some() || self.csv.is_some(), "pass `--out` or `--csv`");
        require!(
            self.size.iter().flatten().all(|side| (2..=MAX_SIDE).contains(side) && side % 2 == 0),
            "the sides of `--size` must be even, as players need, and from 2 to {MAX_SIDE}"
        );
        let aspect = self.shown_aspect();
        require!(
            (1.0 / MAX_ASPECT..=MAX_ASPECT).contains(&aspect),
            "the aspect must be from 1:{MAX_ASPECT} to {MAX_ASPECT}:1"
        );
        require!(
            self.aspect.is_none_or(|own| (own / aspect - 1.0).abs() < 0.02),
            "`--size` has another aspect than `--aspect`"
        );
        Ok(())
    }

    /// For frames of this `size`, whose pixels are shown with a `pixel_aspect`, at a `rate` of so many a second.
    pub(super) fn framing(&self, size: [usize; 2], pixel_aspect: f64, rate: f64) -> Framing {
        Framing {
            frame: size.map(|side| side as f64),
            aspect: self.shown_aspect() / pixel_aspect,
            zoom: self.zoom.unwrap_or(Zoom::Fixed(1.0)),
            rate,
        }
    }

    /// The clip's width and height. Its pixels are square.
    pub(super) fn clip_size(&self, framing: &Framing) -> [usize; 2] {
        let [_, height] = framing.widest();
        let even = |side: f64| 2 * ((side / 2.0).round() as usize).max(1);
        self.size.unwrap_or([height * self.shown_aspect(), height].map(even))
    }

    fn shown_aspect(&self) -> f64 {
        self.size.map(|[width, height]| width as f64 / height as f64).or(self.aspect).unwrap_or(VERTICAL)
    }
}
