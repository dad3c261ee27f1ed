//! Makes one track of a span from the passes that its ends send into it.

use foveate_env::geometry::BBox;

use super::pass::{Direction, Step};
use super::span::{End, Span};
use crate::tracker::TrackStatus::{self, Doubtful, Held, Hidden, Left};

/// Two boxes that overlap by this much confirm each other, and those under the second are on different things.
const AGREEING_IOU: f64 = 0.5;
const APART_IOU: f64 = 0.3;
/// The weight of a pass next to its own key. It falls evenly to the rest next to the far one.
const NEAR_WEIGHT: f64 = 0.85;
/// What it is worth, in frames of full score, to change from one pass to the other where their boxes meet.
const SEAM_BONUS: f64 = 8.0;
/// The factor on the scores of a pass that comes to the far key.
const ARRIVAL_TRUST: f64 = 1.5;
/// A box with a lower score says less than a line between its neighbours.
const MIN_SCORE: f32 = 0.3;
/// The highest score of a box that is doubtful for another reason than its score.
const DOUBTFUL_SCORE: f32 = 0.7;
/// An object is gone once it has been out of the frame, or lost, for so many frames. What is then found may be another.
const GONE_WHEN_LEFT: usize = 10;
const GONE_WHEN_LOST: usize = 60;
/// How far a box is drawn to the middle of its neighbours.
const SMOOTHING: f64 = 0.3;

/// What speaks for a box, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Support {
    /// A pass found it after its object was gone.
    Return,
    OneEnd,
    BothEnds,
    Given,
}

/// An object in one frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Joined {
    pub(super) bbox: BBox,
    pub(super) score: f32,
    pub(super) status: TrackStatus,
    pub(super) support: Support,
    /// The lowest score on the way from its key.
    pub(super) weakest: f32,
    /// The IoU of the two passes' boxes, if there are two.
    pub(super) agreement: f32,
    pub(super) meets_another: bool,
}

impl Joined {
    pub(super) fn given(bbox: BBox) -> Self {
        Self {
            bbox,
            score: 1.0,
            status: Held,
            support: Support::Given,
            weakest: 1.0,
            agreement: 1.0,
            meets_another: false,
        }
    }

    /// An object that is not there, and was last at `bbox`.
    pub(super) fn absent(bbox: BBox) -> Self {
        Self { score: 0.0, status: Left, ..Self::given(bbox) }
    }

    pub(super) fn is_claimed(&self) -> bool {
        !self.status.is_lost()
    }

    pub(super) fn doubt(&mut self) {
        if self.is_claimed() {
            (self.status, self.score) = (Doubtful, self.score.min(DOUBTFUL_SCORE));
        }
    }

    pub(super) fn withdraw(&mut self) {
        (self.status, self.score) = (Left, 0.0);
    }
}

/// The frames of a `span` in their order, from the steps of its `passes`. Without any, the object was last at `bbox`.
pub(super) fn join(span: &Span, passes: [Option<(BBox, &[Step])>; 2], bbox: BBox) -> Vec<Joined> {
    let length = span.length();
    let mut joined = match passes.map(|pass| pass.map(|(key, steps)| unroll(key, steps, length + 2))) {
        [None, None] => return vec![Joined::absent(bbox); length],
        [Some(forwards), None] => from_one_end(forwards, span.goal(Direction::Forwards)),
        [None, Some(backwards)] => reversed(from_one_end(backwards, span.goal(Direction::Backwards))),
        [Some(forwards), Some(backwards)] => from_both_ends(&forwards, &reversed(backwards)),
    };
    bridge_gaps(&mut joined);
    (1..=length).map(|at| Joined { bbox: smoothed(&joined[at - 1..=at + 1]), ..joined[at] }).collect()
}

/// So many frames of a pass from its `key`. In those that it has not reached, the object is lost.
fn unroll(key: BBox, steps: &[Step], count: usize) -> Vec<Joined> {
    let mut frames = vec![Joined::given(key)];
    let (mut left, mut lost, mut support) = (0, 0, Support::OneEnd);
    for at in 1..count {
        let last = frames[at - 1];
        let unreached = Step(last.bbox, 0.0, if last.is_claimed() { Hidden } else { last.status });
        let Step(bbox, score, status) = steps.get(at).copied().unwrap_or(unreached);
        (left, lost) = if status.is_lost() { (left + usize::from(status == Left), lost + 1) } else { (0, 0) };
        if left >= GONE_WHEN_LEFT || lost >= GONE_WHEN_LOST {
            support = Support::Return;
        }
        frames.push(Joined { bbox, score, status, support, weakest: last.weakest.min(score), ..last });
    }
    frames
}

fn from_one_end(mut frames: Vec<Joined>, goal: End) -> Vec<Joined> {
    frames.iter_mut().filter(|frame| frame.support == Support::Return).for_each(Joined::doubt);
    if goal != End::Absent || !frames[frames.len() - 1].is_claimed() {
        return frames;
    }
    // The pass holds something where its object is absent. It went astray after its last loss, or where it was weakest.
    if let Some(loss) = frames.iter().rposition(|frame| !frame.is_claimed()) {
        frames[loss..].iter_mut().for_each(Joined::withdraw);
    } else {
        let weakest = frames[frames.len() - 1].weakest;
        let is_before = |frame: &&mut Joined| frame.status == Held || frame.score > weakest;
        frames.iter_mut().skip_while(is_before).for_each(Joined::doubt);
    }
    frames
}

/// Blends the passes where they are on one thing. In each stretch where they are not, it changes once between them.
fn from_both_ends(forwards: &[Joined], backwards: &[Joined]) -> Vec<Joined> {
    let last = forwards.len() - 1;
    let overlap = |ours: usize, theirs: usize| forwards[ours].bbox.iou(backwards[theirs].bbox);
    let blend = |at: usize| {
        let nearness = NEAR_WEIGHT + (1.0 - 2.0 * NEAR_WEIGHT) * at as f64 / last as f64;
        blended([(forwards[at], nearness), (backwards[at], 1.0 - nearness)])
    };
    // A pass that comes to the far key has very likely been right all along.
    let arrivals = [last, 0].map(|at| overlap(at, at) >= AGREEING_IOU);
    let [arrives_forwards, arrives_backwards] = arrivals;

    let mut frames = vec![forwards[0]];
    let inner = Vec::from_iter(1..last);
    for stretch in inner.chunk_by(|&a, &b| (overlap(a, a) < APART_IOU) == (overlap(b, b) < APART_IOU)) {
        let first = stretch[0];
        if overlap(first, first) >= APART_IOU {
            frames.extend(stretch.iter().map(|&at| blend(at)));
            continue;
        }
        let lead = |total: &mut f64, &at: &usize| {
            *total += trust(&forwards[at], arrives_forwards) - trust(&backwards[at], arrives_backwards);
            Some((at + 1, *total))
        };
        let seams = [(first, 0.0)].into_iter().chain(stretch.iter().scan(0.0, lead));
        let worth = |&(seam, lead): &(usize, f64)| lead + SEAM_BONUS * overlap(seam - 1, seam);
        let (seam, _) = seams.max_by(|a, b| worth(a).total_cmp(&worth(b))).expect("there is a seam");
        frames.extend(stretch.iter().map(|&at| match at < seam {
            true => preferred(forwards[at], backwards[at], arrivals),
            false => preferred(backwards[at], forwards[at], [arrives_backwards, arrives_forwards]),
        }));
    }
    frames.push(backwards[last]);
    frames.iter_mut().enumerate().for_each(|(at, frame)| frame.agreement = overlap(at, at) as f32);
    frames
}

/// How much a frame of a pass counts for that pass. A claim after the object was gone counts against it.
fn trust(frame: &Joined, arrives: bool) -> f64 {
    let factor = match frame.support {
        _ if arrives => ARRIVAL_TRUST,
        Support::Return => -0.5,
        _ => 1.0,
    };
    factor * f64::from(frame.score)
}

/// Each of two boxes on one thing has a weight.
fn blended(both: [(Joined, f64); 2]) -> Joined {
    let [(ours, _), (theirs, _)] = both;
    let [our_weight, their_weight] =
        both.map(|(frame, weight)| weight * (f64::from(frame.score) + 0.02).powi(2));
    let surer = if ours.score >= theirs.score { ours } else { theirs };
    let mut joined =
        Joined { bbox: ours.bbox.towards(theirs.bbox, their_weight / (our_weight + their_weight)), ..surer };
    if ours.is_claimed() && theirs.is_claimed() {
        // Each pass alone would have to be wrong.
        let score = 1.0 - (1.0 - ours.score) * (1.0 - theirs.score);
        joined = Joined { score, status: Held, support: Support::BothEnds, ..joined };
    }
    if ours.bbox.iou(theirs.bbox) < AGREEING_IOU && ours.is_claimed() && theirs.is_claimed() {
        joined.doubt();
    }
    joined
}

/// One pass's frame, in doubt if the other has as good a claim elsewhere.
fn preferred(mut chosen: Joined, other: Joined, [arrives, other_arrives]: [bool; 2]) -> Joined {
    let is_contested = other.is_claimed() && (other_arrives, other.support) >= (arrives, chosen.support);
    if is_contested || (chosen.support == Support::Return && !arrives) {
        chosen.doubt();
    }
    chosen
}

/// Between two boxes that are worth something, the guesses of a lost object go in a line.
fn bridge_gaps(frames: &mut [Joined]) {
    let piers = Vec::from_iter((0..frames.len()).filter(|&at| frames[at].score >= MIN_SCORE));
    for pair in piers.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        let [start, end] = [from, to].map(|at| frames[at].bbox);
        for (frame, step) in frames[from + 1..to].iter_mut().zip(1..) {
            frame.bbox = start.towards(end, f64::from(step) / (to - from) as f64);
        }
    }
}

/// The middle one of three boxes, with less jitter. A leap stays as it is.
fn smoothed(three: &[Joined]) -> BBox {
    let middle = three[0].bbox.towards(three[2].bbox, 0.5);
    let is_smooth = three.iter().all(Joined::is_claimed) && three[1].bbox.iou(middle) >= AGREEING_IOU;
    if is_smooth { three[1].bbox.towards(middle, SMOOTHING) } else { three[1].bbox }
}

fn reversed(mut frames: Vec<Joined>) -> Vec<Joined> {
    frames.reverse();
    frames
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f64) -> BBox {
        BBox::new([x, 0.0, 10.0, 10.0]).unwrap()
    }

    /// A letter is a frame: `o` is held on the object, `x` is held on another, `?` is doubtful and `.` is lost.
    fn steps(letters: &str) -> Vec<Step> {
        let step = |letter| match letter {
            'o' => Step(at(0.0), 1.0, Held),
            'x' => Step(at(50.0), 0.95, Held),
            '?' => Step(at(0.0), 0.6, Doubtful),
            _ => Step(at(90.0), 0.0, Left),
        };
        letters.chars().map(step).collect()
    }

    /// Each pass is written from its own key on. Without one backwards, the span has this `goal`.
    fn joined(forwards: &str, backwards: &str, goal: End) -> String {
        let span = Span { ends: [(0, End::Box(at(0.0))), (forwards.len() - 1, goal)] };
        let passes = [steps(forwards), steps(backwards)];
        let passes = passes.each_ref().map(|steps| steps.first().map(|key| (key.0, &steps[..])));
        let letter = |frame: Joined| match (frame.status, frame.bbox == at(0.0)) {
            (Held, true) => 'o',
            (Held, false) => 'x',
            (Doubtful, true) => '?',
            (Doubtful, false) => '!',
            _ => '.',
        };
        join(&span, passes, at(0.0)).into_iter().map(letter).collect()
    }

    #[test]
    fn each_end_mends_what_the_other_gets_wrong() {
        let key = End::Box(at(0.0));
        assert_eq!(joined("oo??oo", "oo??oo", key), "oooo");
        assert_eq!(joined("oooxxxx", "ooooooo", key), "ooooo");
        assert_eq!(joined("ooxxxoo", "ooooooo", key), "o???o");
        assert_eq!(joined("ooo....", "ooo....", key), "oo.oo");
        assert_eq!(joined("oo..........xxx", "oooo...........", key), "o.........ooo");
    }

    #[test]
    fn an_absence_takes_back_what_led_to_it_and_a_return_is_doubtful() {
        assert_eq!(joined("ooo.xxx", "", End::Absent), "oo...");
        assert_eq!(joined("ooo?xxx", "", End::Absent), "oo?!!");
        assert_eq!(joined("ooooooo", "", End::Absent), "ooooo");
        assert_eq!(joined("oo..........ooo", "", End::Border), "o..........??");
    }

    #[test]
    fn a_blend_leans_to_the_nearer_key() {
        let span = Span { ends: [(0, End::Box(at(0.0))), (4, End::Box(at(2.0)))] };
        let [forwards, backwards] = [0.0, 2.0].map(|x| [Step(at(x), 1.0, Held); 5]);
        let joined = join(&span, [Some((at(0.0), &forwards)), Some((at(2.0), &backwards))], at(0.0));
        // The backward pass weighs 0.325, 0.5 and 0.675. Smoothing then draws the first to the middle of 0 and 1.
        let expected = [0.65 + 0.3 * (0.5 - 0.65), 1.0, 1.35 + 0.3 * (1.5 - 1.35)];
        assert!(joined.iter().zip(expected).all(|(frame, x)| (frame.bbox.values()[0] - x).abs() < 1e-9));
    }
}
