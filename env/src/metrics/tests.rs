use std::collections::BTreeMap;

use super::{mot, sot};
use crate::geometry::BBox;

/// A square of side 12 at `x`. Two of them overlap by 0.5 at a gap of 4.
fn square(x: f64) -> Option<BBox> {
    BBox::new([x, 0.0, 12.0, 12.0])
}

fn video(rows: &[(i64, i64, f64)]) -> BTreeMap<i64, mot::FrameBoxes> {
    let mut frames = BTreeMap::<_, mot::FrameBoxes>::new();
    for &(frame, identity, x) in rows {
        frames.entry(frame).or_default().insert(identity, square(x).unwrap());
    }
    frames
}

#[test]
fn one_object_by_hand() {
    // The overlaps are 1, 0.5, 0 and 0, which pass 20, 10, 0 and 0 thresholds. The last frame has no truth.
    let found = [square(0.0), square(4.0), square(20.0), None, square(0.0)];
    let scores = sot::score(&found, &[square(0.0), square(0.0), square(0.0), square(0.0), None]).unwrap();
    assert_eq!((scores.auc, scores.precision, scores.mean_overlap), (7.5 / 21.0, 0.75, 0.375));
    assert!(sot::score(&found, &[None]).is_none());
}

#[test]
fn an_oracle_passes_every_threshold_but_the_last() {
    let boxes: Vec<_> = (1..100).map(|n| BBox::new([0.1, 0.7, 0.2, 0.3].map(|x| x * f64::from(n)))).collect();
    assert_eq!(sot::score(&boxes, &boxes).unwrap().auc, 20.0 / 21.0);
}

#[test]
fn a_turned_box_counts_as_the_box_around_it() {
    let corners = [[2.0, 1.0], [5.0, 4.0], [3.0, 6.0], [0.0, 3.0]];
    assert_eq!(BBox::around(&corners), BBox::new([0.0, 1.0, 5.0, 5.0]));
    assert_eq!(BBox::around(&[[2.0, 1.0], [f64::NAN, 4.0], [3.0, 6.0]]), None);
}

#[test]
fn assignment_beats_taking_the_best_pair_first() {
    // Track 7 lies on object 1, but is the only one that object 2 can have.
    let scores = mot::score(&video(&[(1, 7, 0.0), (1, 8, -4.0)]), &video(&[(1, 1, 0.0), (1, 2, 4.0)]));
    assert_eq!(scores.map(|scores| (scores.mota, scores.idf1)), Some((1.0, 1.0)));
}

#[test]
fn an_object_keeps_its_track_and_remembers_it_over_a_gap() {
    let truth = video(&[(1, 1, 0.0), (2, 1, 0.0), (3, 1, 0.0), (4, 1, 0.0)]);
    // Track 8 is nearer in frame 2, and takes over in frame 4. Frame 5 has no object.
    let found = video(&[(1, 7, 0.0), (2, 7, 3.0), (2, 8, 0.0), (4, 8, 0.0), (5, 8, 0.0)]);
    let scores = mot::score(&found, &truth).unwrap();
    assert_eq!((scores.false_positives, scores.misses, scores.switches), (2, 1, 1));
    assert_eq!((scores.mota, scores.idf1), (0.0, 4.0 / 9.0));
    assert_eq!(mot::score(&video(&[]), &truth).unwrap().misses, 4);
}
