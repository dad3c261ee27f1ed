//! The ways to look at a frame: where, how widely and how finely.

use foveate_env::geometry::RotatedBox;
use foveate_models::networks::PyramidConfig;
use serde::{Deserialize, Serialize};

use super::motion::Motion;
use super::params::TrackerConfig;
use super::peek::Peek;
use super::region::{SearchRegion, spread_point};

/// The scale of a wide look, against the one that the network knows best.
const WIDE_ZOOM: f32 = 0.8;
/// A scan spreads by half a region in so many frames.
const SPREAD_FRAMES: f32 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Look {
    /// Little more than the place where the object is expected.
    Narrow,
    Usual,
    /// A larger and coarser region around that place.
    Wide,
    /// A narrow look at the likeliest candidate that was not followed.
    Check,
    /// A wide look somewhere new, ever further from where the object was seen.
    Scan,
    /// A [`Peek`] alone, without the network.
    Peek,
}

/// Where a track's looks can go.
pub(super) struct Bearings<'a> {
    pub(super) motion: &'a Motion,
    pub(super) runner_up: Option<RotatedBox>,
    /// The scans so far.
    pub(super) scans: usize,
}

impl Look {
    pub(crate) const ALL: [Self; 6] =
        [Self::Narrow, Self::Usual, Self::Wide, Self::Check, Self::Scan, Self::Peek];

    /// The pixels that the network reads, as a multiple of those of a usual look.
    pub(crate) fn pixels(self) -> f32 {
        self.width().powi(2)
    }

    /// What each costs, if a usual one costs `pixel_price`.
    pub(crate) fn prices(pixel_price: f32) -> [f32; Self::ALL.len()] {
        Self::ALL.map(|look| pixel_price * look.pixels())
    }

    /// The side of its region, in the network's pixels.
    pub(super) fn side(self, config: &TrackerConfig) -> usize {
        let cell = PyramidConfig::MAX_STRIDE;
        let side = (config.patch as f32 * self.width()).max(2.0 * config.network.span);
        ((side / cell as f32).round() as usize).max(2) * cell
    }

    fn width(self) -> f32 {
        match self {
            Self::Narrow | Self::Check => 2.0 / 3.0,
            Self::Usual => 1.0,
            Self::Wide | Self::Scan => 4.0 / 3.0,
            Self::Peek => 0.0,
        }
    }

    pub(super) fn region(
        self,
        config: &TrackerConfig,
        Bearings { motion, runner_up, scans }: Bearings,
    ) -> SearchRegion {
        let (span, side) = (config.network.span, self.side(config));
        let expected = motion.expected();
        match self {
            Self::Peek => Peek::region(expected),
            Self::Narrow | Self::Usual => SearchRegion::around(expected, span, side),
            Self::Check => SearchRegion::around(runner_up.unwrap_or(expected), span, side),
            Self::Wide => SearchRegion::around(expected, WIDE_ZOOM * span, side),
            Self::Scan => {
                // The last box may have shrunk to a part of the object.
                let size = if scans.is_multiple_of(3) { motion.first.size } else { motion.trusted.size };
                let mut bbox = RotatedBox { size, ..expected };
                let half_region = side as f32 / (WIDE_ZOOM * span) * bbox.mean_side() / 2.0;
                let radius = half_region * (1.0 + motion.unseen as f32 / SPREAD_FRAMES);
                bbox.centre = [0, 1].map(|axis| {
                    // A region that is centred on the frame's edge would be half padding.
                    let length = motion.frame[axis];
                    let margin = (0.7 * half_region).min(length / 2.0);
                    let [low, high] = [-radius, radius]
                        .map(|step| (bbox.centre[axis] + step).clamp(margin, length - margin));
                    low + (high - low) * spread_point(scans + 1)[axis]
                });
                SearchRegion::around(bbox, WIDE_ZOOM * span, side)
            }
        }
    }
}
