//! Chooses where to look and how closely, and when another look is not worth its price.

use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;
use foveate_env::rng::KeyedRng;

use super::candidate::Candidate;
use super::params::DetectorParams;
use crate::view::{View, random_point};

/// A glimpse settles the objects that span at least this share of `model.span` in it.
const MIN_SPAN: f64 = 0.6;
/// Objects share a glimpse if they fit into this share of its side together.
const SHARED_SIDE: f64 = 0.75;
/// A glimpse moves only for an object whose doubt is at least this share of its first one's.
const SHARED_DOUBT: f32 = 0.2;
/// Among more objects than this, one counts no less. Otherwise a crowded picture would get no glimpse.
const MAX_DIVISOR: f32 = 25.0;

pub(crate) enum GazePolicy {
    Greedy,
    /// It takes as many glimpses, of the same sizes, anywhere in the picture.
    Random(Box<KeyedRng>),
}

pub(super) struct Glimpse {
    pub(super) view: View,
    /// What settling its most doubtful object is worth.
    pub(super) worth: f32,
    /// The indices of the glance's candidates that it sees well.
    pub(super) covered: Vec<usize>,
}

/// The glimpses that are worth more than `price`, the best first. A lower price only adds to them.
pub(super) fn plan(
    params: &DetectorParams,
    frame: &Frame,
    glance: &View,
    candidates: &[Candidate],
    price: f32,
    mut policy: GazePolicy,
) -> Vec<Glimpse> {
    let gains_detail = |bbox| params.patch as f64 / params.glimpse_side(bbox) > glance.scale();
    let mut open = Vec::from_iter(candidates.iter().filter(|each| gains_detail(each.bbox)));
    open.sort_by(|a, b| b.doubt().total_cmp(&a.doubt()));
    // One object counts for less in a picture that has many.
    let objects: f32 = candidates.iter().map(|each| each.objectness).sum();
    let worth = |candidate: &Candidate| candidate.doubt() / objects.clamp(1.0, MAX_DIVISOR);

    let mut glimpses = Vec::new();
    while glimpses.len() < params.glimpses && open.first().is_some_and(|first| worth(first) > price) {
        let first = open.remove(0);
        let side = params.glimpse_side(first.bbox);
        let is_resolved =
            |bbox: BBox| bbox.area().sqrt() * params.patch as f64 / side > MIN_SPAN * params.span;
        let sees = |view: &View, bbox| view.shows_whole(bbox) && is_resolved(bbox);
        let others = open.iter().take_while(|other| other.doubt() > SHARED_DOUBT * first.doubt());
        let others = others.map(|other| other.bbox).filter(|&bbox| is_resolved(bbox));
        let group =
            others.fold(first.bbox, |group, bbox| within(group, bbox, SHARED_SIDE * side).unwrap_or(group));
        let mut view = View::square(frame, group.centre(), side, params.patch);
        open.retain(|other| !sees(&view, other.bbox));

        if let GazePolicy::Random(rng) = &mut policy {
            view = View::square(frame, random_point(frame, rng), side, params.patch);
        }
        let covered = (0..candidates.len()).filter(|&index| sees(&view, candidates[index].bbox)).collect();
        glimpses.push(Glimpse { view, worth: worth(first), covered });
    }
    glimpses
}

/// The box around two, if it fits into a square of `side`.
fn within(one: BBox, other: BBox, side: f64) -> Option<BBox> {
    let corners = [one.edges(), other.edges()];
    BBox::around(corners.as_flattened().as_chunks().0)
        .filter(|both| both.values()[2..].iter().all(|&length| length <= side))
}
