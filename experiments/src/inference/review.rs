//! The spans of a tracked video that a person should check.

use serde::Serialize;

use super::online::TrackResult;
use crate::tracker::TrackStatus;

/// Spans with at most so many held frames between them are one.
const MAX_GAP: usize = 5;

/// Frames in which an object was not surely held. They count from 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReviewSpan {
    /// The object.
    pub id: u32,
    /// The first frame.
    pub first: usize,
    /// The last frame.
    pub last: usize,
    /// The frame that is most worth a box: where the object was found again, or else where the score is nearest to a half.
    pub frame: usize,
    /// `doubtful`, `found again`, or for an object that stays lost, `hidden` or `left`.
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
    /// Takes a result of the frame with this `number`. The frames come in order.
    pub(super) fn add(&mut self, number: usize, &TrackResult { id, score, status, .. }: &TrackResult) {
        let latest = self.0.iter().rposition(|open| open.span.id == id.0);
        let near = latest.filter(|&index| number <= self.0[index].span.last + MAX_GAP + 1);
        let is_found_again = !status.is_lost() && near.is_some_and(|index| self.0[index].is_lost);
        if status == TrackStatus::Held && !is_found_again {
            return;
        }
        let index = near.unwrap_or_else(|| {
            let span =
                ReviewSpan { id: id.0, first: number, last: number, frame: number, reason: "doubtful" };
            self.0.push(OpenSpan { span, doubt: 0.0, most: 0.0, is_lost: false });
            self.0.len() - 1
        });
        let open = &mut self.0[index];
        let doubt = score.min(1.0 - score).max(0.0);
        (open.span.last, open.doubt, open.is_lost) = (number, open.doubt + doubt, status.is_lost());
        if is_found_again {
            (open.span.frame, open.span.reason, open.most) = (number, "found again", f32::INFINITY);
        } else if doubt > open.most {
            (open.span.frame, open.most) = (number, doubt);
        }
        if status.is_lost() {
            open.span.reason = status.name();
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
            review.add(
                index + 1,
                &TrackResult { id: TrackId(7), bbox, angle: 0.0, score, lost: status.is_lost(), status },
            );
        }
        let spans =
            review.spans().into_iter().map(|span| (span.id, span.first, span.last, span.frame, span.reason));
        assert_eq!(
            Vec::from_iter(spans),
            [(7, 11, 15, 15, "found again"), (7, 2, 4, 4, "doubtful"), (7, 22, 24, 22, "left")]
        );
    }
}
