//! What a person should check of a joined span, and which of its frames is most worth a box.

use super::join::{Joined, Support};
use super::pass::Direction;
use super::span::{End, Span};
use crate::inference::review::ReviewSpan;
use crate::tracker::TrackStatus;

/// Two passes that overlap by less have drifted apart, and even two good ones overlap by no more than the second.
const DRIFTED_IOU: f32 = 0.65;
const USUAL_IOU: f32 = 0.9;
/// The most overlap that a held frame is expected to lack, however far the other pass has strayed.
const MAX_HELD_LOSS: f32 = 0.4;
/// A drift or a doubt of fewer frames is not worth a look.
const MIN_FRAMES: usize = 4;
/// A pass that nothing confirms is listed once it is longer.
const MAX_UNCHECKED: usize = 100;
/// A pass that goes on to within so many frames of an absence may have been on another object.
const NEAR_ABSENCE: usize = 15;
/// The overlap that a frame of a single pass is expected to lack: at a full score, for each point below that,
/// for a crossing, and if its object is hidden or has left.
const UNCHECKED_LOSS: f32 = 0.35;
const DOUBT_LOSS: f32 = 0.5;
const CROSSING_LOSS: f32 = 0.5;
const HIDDEN_LOSS: f32 = 0.6;
const LEFT_LOSS: f32 = 0.1;

/// A span to check, with the overlap that its frames are expected to lack in all.
pub(super) type Doubt = (f32, ReviewSpan);

/// A frame with its number.
type Numbered<'a> = (usize, &'a Joined);

/// What a single pass comes to.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Border,
    Absence,
    Loss,
}

/// `frames` are those of the `span`, of the object with this `id`.
pub(super) fn doubts(id: u32, span: &Span, frames: &[Joined]) -> Vec<Doubt> {
    let mut frames = Vec::from_iter((span.ends[0].0 + 1..).zip(frames));
    let direction = match span.ends.map(|(_, end)| matches!(end, End::Box(_))) {
        [false, false] => return Vec::new(),
        [true, true] => return disagreement(id, &frames).into_iter().collect(),
        [true, false] => Direction::Forwards,
        [false, true] => Direction::Backwards,
    };
    if direction == Direction::Backwards {
        frames.reverse();
    }
    let last_claim =
        frames.iter().rposition(|(_, frame)| frame.is_claimed() && frame.support > Support::Return);
    let (followed, rest) = frames.split_at(last_claim.map_or(0, |last| last + 1));
    let is_open = span.goal(direction) == End::Border;
    let ending = match rest.len() {
        0 if is_open => Ending::Border,
        ..NEAR_ABSENCE if !is_open => Ending::Absence,
        _ => Ending::Loss,
    };
    [unchecked(id, followed, ending), gone(id, rest, is_open)].into_iter().flatten().collect()
}

/// A box halfway through the disagreement gives the most.
fn disagreement(id: u32, frames: &[Numbered]) -> Option<Doubt> {
    let is_unsure = |frame: &Joined| frame.status != TrackStatus::Held;
    let loss = |frame: &Joined| {
        (USUAL_IOU - frame.agreement).clamp(0.0, if is_unsure(frame) { USUAL_IOU } else { MAX_HELD_LOSS })
    };
    let apart =
        Vec::from_iter(frames.iter().filter(|(_, frame)| frame.agreement < DRIFTED_IOU || is_unsure(frame)));
    if apart.len() < MIN_FRAMES && !apart.iter().any(|(_, frame)| is_unsure(frame)) {
        return None;
    }
    let total: f32 = frames.iter().map(|(_, frame)| loss(frame)).sum();
    let mut so_far = 0.0;
    let (median, _) = frames.iter().find(|(_, frame)| {
        so_far += loss(frame);
        so_far >= total / 2.0
    })?;
    let (frame, _) = **apart.iter().min_by_key(|(number, _)| number.abs_diff(*median))?;
    let is_lost = apart.iter().all(|(_, frame)| !frame.is_claimed());
    let reason = if is_lost { "hidden" } else { "ends disagree" };
    Some((total, ReviewSpan { id, first: apart[0].0, last: apart[apart.len() - 1].0, frame, reason }))
}

/// The frames that one pass followed, from its key on.
fn unchecked(id: u32, frames: &[Numbered], ending: Ending) -> Option<Doubt> {
    let count = |is: fn(&Joined) -> bool| frames.iter().filter(|(_, frame)| is(frame)).count();
    // An exit always has a few doubtful frames.
    let least_doubt = if ending == Ending::Border { 1 } else { MIN_FRAMES };
    let reason = match frames.len() {
        _ if count(|frame| frame.meets_another) > 0 => "crossing",
        _ if count(|frame| frame.status != TrackStatus::Held) >= least_doubt => "doubtful",
        length if length > MAX_UNCHECKED => "unchecked",
        _ => return None,
    };
    // A box at the far end checks all frames. If the object is absent there, halving finds where the pass went astray.
    let (middle, last_held) =
        (frames.len() / 2, frames.iter().rposition(|(_, frame)| frame.status == TrackStatus::Held));
    let (frame, _) = frames[match ending {
        Ending::Border => frames.len() - 1,
        Ending::Loss => last_held.unwrap_or(0).max(middle),
        Ending::Absence => middle,
    }];
    Some(doubt(id, frames, frame, reason))
}

/// The frames after the pass has lost its object. Unless the span `is_open`, the user has said that it is gone.
fn gone(id: u32, frames: &[Numbered], is_open: bool) -> Option<Doubt> {
    let claims = Vec::from_iter(frames.iter().filter(|(_, frame)| frame.is_claimed()));
    if let Some((frame, _)) = claims.get(claims.len() / 2) {
        return Some(doubt(id, frames, *frame, "found again"));
    }
    let (frame, middle) = frames.get(frames.len() / 2).filter(|_| is_open)?;
    Some(doubt(id, frames, *frame, middle.status.name()))
}

fn doubt(id: u32, frames: &[Numbered], frame: usize, reason: &'static str) -> Doubt {
    let loss = |(_, frame): &Numbered| match frame.status {
        TrackStatus::Hidden => HIDDEN_LOSS,
        TrackStatus::Left => LEFT_LOSS,
        _ => {
            UNCHECKED_LOSS + DOUBT_LOSS * (1.0 - frame.score) + CROSSING_LOSS * f32::from(frame.meets_another)
        }
    };
    let [one, other] = [frames[0].0, frames[frames.len() - 1].0];
    (
        frames.iter().map(loss).sum(),
        ReviewSpan { id, first: one.min(other), last: one.max(other), frame, reason },
    )
}
