//! Where to look for a lost object.

use foveate_env::data::video::Frame;
use foveate_env::geometry::RotatedBox;
use foveate_models::policy::VideoNetConfig;

use super::region::{SearchRegion, spread_point};
use crate::config::VideoConfig;

/// The side of a wide view, over the usual one.
const WIDENING: f32 = 1.6;
/// The search spreads by half a view in so many frames.
const SPREAD_FRAMES: f32 = 10.0;

/// Wide views, of which every other lies somewhere new, ever further out. A saccade checks what one of them finds.
#[derive(Default)]
pub(super) struct Redetection {
    /// Those since the object was last seen.
    pub(super) frames: usize,
    wide_views: usize,
    saccade: Option<RotatedBox>,
}

impl Redetection {
    /// Counts a frame without the object, with the best `guess` at it.
    pub(super) fn miss(&mut self, guess: Option<RotatedBox>) {
        self.saccade = guess.filter(|_| self.is_view_wide());
        self.wide_views += usize::from(self.saccade.is_none());
        self.frames += 1;
    }

    pub(super) fn is_view_wide(&self) -> bool {
        self.frames > 0 && self.saccade.is_none()
    }

    /// The next view of an object with these first and last boxes.
    pub(super) fn region(
        &self,
        config: &VideoConfig,
        frame: &Frame,
        [first, last]: [RotatedBox; 2],
    ) -> SearchRegion {
        let span = config.network.span;
        if !self.is_view_wide() {
            return SearchRegion::around(self.saccade.unwrap_or(last), span, config.patch);
        }
        let side = ((config.patch as f32 * WIDENING) as usize).next_multiple_of(VideoNetConfig::MAX_STRIDE);
        let mut bbox = last;
        if self.wide_views.is_multiple_of(2) {
            let turn = self.wide_views / 2;
            // Its last box may have shrunk to a part of it.
            if turn.is_multiple_of(3) {
                bbox.size = first.size;
            }
            let half_view = side as f32 / span * bbox.mean_side() / 2.0;
            let radius = half_view * (1.0 + self.frames as f32 / SPREAD_FRAMES);
            bbox.centre = [0, 1].map(|axis| {
                // A view that is centred on the frame's edge would be half padding.
                let length = frame.size()[axis] as f32;
                let margin = (0.7 * half_view).min(length / 2.0);
                let [low, high] =
                    [-radius, radius].map(|step| (bbox.centre[axis] + step).clamp(margin, length - margin));
                low + (high - low) * spread_point(turn)[axis]
            });
        }
        SearchRegion::around(bbox, span, side)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wide_view_prompts_a_saccade_so_that_a_false_guess_cannot_hold_the_search() {
        let mut search = Redetection::default();
        let is_wide = [true, true, true, false, true].map(|has_guess| {
            search.miss(has_guess.then(|| RotatedBox::square([0.0; 2], 1.0)));
            search.is_view_wide()
        });
        assert_eq!(is_wide, [true, false, true, true, false]);
    }
}
