//! Objects are tracked apart, so two can end up on one thing. This finds where they meet.

use super::join::{Joined, Support};
use crate::inference::review::CROSSING_IOU;

/// Two boxes that overlap by more are on one thing.
const SAME_IOU: f64 = 0.6;

/// Each of the `objects` has an entry for each frame.
pub(super) fn settle(objects: &mut [Vec<Joined>]) {
    for at in 0..objects.first().map_or(0, Vec::len) {
        let claimed = Vec::from_iter(
            objects.iter().map(|frames| frames[at]).enumerate().filter(|(_, own)| own.is_claimed()),
        );
        for (index, own) in &claimed {
            let others = claimed.iter().filter(|(other, _)| other != index);
            for (other, overlap) in others.map(|(_, other)| (other, own.bbox.iou(other.bbox))) {
                let frame = &mut objects[*index][at];
                let is_taken = (other.support, other.weakest) >= (own.support, own.weakest);
                match own.support {
                    Support::Return if overlap > CROSSING_IOU && is_taken => frame.withdraw(),
                    Support::OneEnd if overlap > SAME_IOU && is_taken => frame.doubt(),
                    _ => {}
                }
                frame.meets_another |= overlap > CROSSING_IOU && other.support > Support::Return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use foveate_env::geometry::BBox;

    use super::*;
    use crate::tracker::TrackStatus::{Doubtful, Held, Left};

    #[test]
    fn the_better_supported_of_two_claims_keeps_a_place() {
        let claim = |support| vec![Joined { support, ..Joined::given(BBox::new([1.0; 4]).unwrap()) }];
        let mut objects = [Support::OneEnd, Support::BothEnds, Support::Return].map(claim);
        settle(&mut objects);
        assert_eq!(objects.map(|frames| frames[0].status), [Doubtful, Held, Left]);
    }
}
