//! The spans of a tracked video that a person should check.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::online::TrackResult;
use super::tracks::Tracks;
use crate::tracker::TrackStatus;

/// Spans with at most so many held frames between them are one.
const MAX_GAP: usize = 5;
/// Two objects whose boxes overlap by more may swap.
pub(super) const CROSSING_IOU: f64 = 0.3;
/// The least doubt of a frame in which they do, as a share of the overlap.
const CROSSING_DOUBT: f32 = 0.2;

/// Frames in which an object was not surely held. They count from 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReviewSpan {
    /// The object.
    pub id: u32,
    /// The first frame.
    pub first: usize,
    /// The last frame.
    pub last: usize,
    /// The frame that is most worth a box.
    pub frame: usize,
    /// `doubtful`, `crossing`, `found again`, `hidden` or `left`, and from key frames also `ends disagree` or `unchecked`.
    pub reason: &'static str,
}

struct OpenSpan {
    span: ReviewSpan,
    /// The number of frames in which the tracker expects to be wrong about the object's presence.
    doubt: f32,
    /// The most that one frame has added to that.
    most: f32,
    is_lost: bool,
}

#[derive(Default)]
pub(super) struct Review(Vec<OpenSpan>);

impl Review {
    /// The spans of `tracks` in these `frames`, the most doubtful first.
    pub(super) fn of(tracks: &Tracks, frames: RangeInclusive<usize>) -> Vec<ReviewSpan> {
        let mut review = Self::default();
        for number in frames {
            review
                .add_frame(number, &Vec::from_iter(tracks.at(number).into_iter().map(|(result, _)| result)));
        }
        review.spans()
    }

    /// Takes the results of the frame with this `number`. The frames come in order.
    pub(super) fn add_frame(&mut self, number: usize, results: &[TrackResult]) {
        for result in results {
            let others = results.iter().filter(|other| other.id != result.id && !other.lost && !result.lost);
            let overlap = others.map(|other| other.bbox.iou(result.bbox)).fold(0.0, f64::max);
            self.add(number, result, (overlap > CROSSING_IOU).then_some(overlap as f32));
        }
    }

    /// In a `crossing`, the box has this overlap with another.
    fn add(
        &mut self,
        number: usize,
        &TrackResult { id, score, status, .. }: &TrackResult,
        crossing: Option<f32>,
    ) {
        let latest = self.0.iter().rposition(|open| open.span.id == id.0);
        let near = latest.filter(|&index| number <= self.0[index].span.last + MAX_GAP + 1);
        let is_found_again = !status.is_lost() && near.is_some_and(|index| self.0[index].is_lost);
        if status == TrackStatus::Held && !is_found_again && crossing.is_none() {
            return;
        }
        let index = near.unwrap_or_else(|| {
            let span =
                ReviewSpan { id: id.0, first: number, last: number, frame: number, reason: "doubtful" };
            self.0.push(OpenSpan { span, doubt: 0.0, most: 0.0, is_lost: false });
            self.0.len() - 1
        });
        let open = &mut self.0[index];
        let doubt = score.min(1.0 - score).max(CROSSING_DOUBT * crossing.unwrap_or(0.0));
        (open.span.last, open.doubt, open.is_lost) = (number, open.doubt + doubt, status.is_lost());
        if is_found_again {
            (open.span.frame, open.span.reason, open.most) = (number, "found again", f32::INFINITY);
        } else if doubt > open.most {
            (open.span.frame, open.most) = (number, doubt);
        }
        if status.is_lost() {
            open.span.reason = status.name();
        } else if crossing.is_some() && open.span.reason == "doubtful" {
            open.span.reason = "crossing";
        }
    }

    /// The most doubtful first.
    pub(super) fn spans(mut self) -> Vec<ReviewSpan> {
        self.0.sort_by(|a, b| b.doubt.total_cmp(&a.doubt));
        self.0.into_iter().map(|open| open.span).collect()
    }
}

#[cfg(test)]
mod tests {
    use foveate_env::geometry::BBox;

    use super::*;
    use crate::inference::online::TrackId;

    #[test]
    fn near_doubts_merge_a_return_is_worth_a_box_and_the_most_doubtful_span_is_first() {
        let mut review = Review::default();
        for (index, letter) in "Hd.d......hhhh.......lll".chars().enumerate() {
            let (status, score) = match letter {
                'd' => (TrackStatus::Doubtful, 0.8 - index as f32 / 20.0),
                'h' => (TrackStatus::Hidden, 0.3),
                'l' => (TrackStatus::Left, 0.01),
                _ => (TrackStatus::Held, 1.0),
            };
            let bbox = BBox::new([1.0; 4]).unwrap();
            review.add_frame(
                index + 1,
                &[TrackResult {
                    score,
                    lost: status.is_lost(),
                    status,
                    ..TrackResult::given(TrackId(7), bbox)
                }],
            );
        }
        let spans =
            review.spans().into_iter().map(|span| (span.id, span.first, span.last, span.frame, span.reason));
        assert_eq!(
            Vec::from_iter(spans),
            [(7, 11, 15, 15, "found again"), (7, 2, 4, 4, "doubtful"), (7, 22, 24, 22, "left")]
        );
    }

    #[test]
    fn two_held_objects_that_cross_are_both_listed() {
        let mut review = Review::default();
        let at = |id, x| TrackResult::given(TrackId(id), BBox::new([x, 0.0, 10.0, 10.0]).unwrap());
        (1..=9).for_each(|number| review.add_frame(number, &[at(1, 20.0), at(2, 4.0 * number as f64)]));
        let crossing = |id| ReviewSpan { id, first: 4, last: 6, frame: 5, reason: "crossing" };
        assert_eq!(review.spans(), [crossing(1), crossing(2)]);
    }
}
