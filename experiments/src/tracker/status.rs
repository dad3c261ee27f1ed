//! Whether an object is held, and where to look for it if it is not.

use foveate_env::data::video::Frame;
use foveate_env::geometry::RotatedBox;
use foveate_models::networks::VideoNetConfig;

use super::agent::TrackerConfig;
use super::region::{SearchRegion, spread_point};

#[derive(Clone, Copy)]
pub(super) enum TrackStatus {
    /// The object was found in the last frame.
    Held,
    /// The object is lost, and the tracker searches a wider region. Every second one lies further from the last box.
    Searching(Absence),
    /// A wide region had a candidate in this box, and a close look must confirm it.
    Confirming(Absence, RotatedBox),
}

/// What has passed since an object was last seen.
#[derive(Clone, Copy, Default)]
pub(super) struct Absence {
    frames: usize,
    wide_regions: usize,
}

impl TrackStatus {
    /// The status after a frame without the object, given the best `guess` at it.
    pub(super) fn after_miss(self, guess: Option<RotatedBox>) -> Self {
        let Absence { frames, wide_regions } = self.absence();
        match (self, guess) {
            (Self::Searching(_), Some(guess)) => {
                Self::Confirming(Absence { frames: frames + 1, wide_regions }, guess)
            }
            _ => Self::Searching(Absence { frames: frames + 1, wide_regions: wide_regions + 1 }),
        }
    }

    pub(super) fn is_lost(self) -> bool {
        !matches!(self, Self::Held)
    }

    pub(super) fn is_searching(self) -> bool {
        matches!(self, Self::Searching(_))
    }

    pub(super) fn lost_frames(self) -> usize {
        self.absence().frames
    }

    /// The next search region of an object with these first and last boxes.
    pub(super) fn region(
        self,
        config: &TrackerConfig,
        frame: &Frame,
        [first, last]: [RotatedBox; 2],
    ) -> SearchRegion {
        let span = config.network.span;
        let Absence { frames, wide_regions } = match self {
            Self::Held => return SearchRegion::around(last, span, config.patch),
            Self::Confirming(_, candidate) => return SearchRegion::around(candidate, span, config.patch),
            Self::Searching(absence) => absence,
        };
        let side = ((config.patch as f32 * config.params.widening) as usize)
            .next_multiple_of(VideoNetConfig::MAX_STRIDE);
        let mut bbox = last;
        if wide_regions.is_multiple_of(2) {
            let turn = wide_regions / 2;
            // The last box may have shrunk to a part of the object.
            if turn.is_multiple_of(3) {
                bbox.size = first.size;
            }
            let half_region = side as f32 / span * bbox.mean_side() / 2.0;
            let radius = half_region * (1.0 + frames as f32 / config.params.spread_frames);
            bbox.centre = [0, 1].map(|axis| {
                // A region that is centred on the frame's edge would be half padding.
                let length = frame.size()[axis] as f32;
                let margin = (0.7 * half_region).min(length / 2.0);
                let [low, high] =
                    [-radius, radius].map(|step| (bbox.centre[axis] + step).clamp(margin, length - margin));
                low + (high - low) * spread_point(turn)[axis]
            });
        }
        SearchRegion::around(bbox, span, side)
    }

    fn absence(self) -> Absence {
        match self {
            Self::Held => Absence::default(),
            Self::Searching(absence) | Self::Confirming(absence, _) => absence,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wide_region_prompts_a_close_look_so_that_a_false_guess_cannot_hold_the_search() {
        let mut status = TrackStatus::Held;
        let is_searching = [true, true, true, false, true].map(|has_guess| {
            status = status.after_miss(has_guess.then(|| RotatedBox::square([0.0; 2], 1.0)));
            status.is_searching()
        });
        assert_eq!(is_searching, [true, false, true, true, false]);
    }
}
