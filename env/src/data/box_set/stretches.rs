//! Splits the frames of a video. Neighbours are nearly copies, so each split is one stretch of time.

use crate::data::dataset::Split;

/// The share of the frames with boxes that validates, and that tests.
const HELD_OUT: f64 = 0.1;

/// The split of each frame, from whether it has boxes. The last stretch tests, and the one before it validates.
pub fn splits_in_time(has_boxes: &[bool]) -> Vec<Split> {
    let total = has_boxes.iter().filter(|&&has_boxes| has_boxes).count();
    let held_out = ((HELD_OUT * total as f64).round() as usize).max(1).min(total / 3);
    let split_after = |seen: &mut usize, &has_boxes: &bool| {
        *seen += usize::from(has_boxes);
        Some(match total - *seen {
            later if later < held_out => Split::Test,
            later if later < 2 * held_out => Split::Validation,
            _ => Split::Train,
        })
    };
    has_boxes.iter().scan(0, split_after).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_split_is_a_stretch_with_boxes() {
        let split = |frames: &str| {
            let splits = splits_in_time(&Vec::from_iter(frames.chars().map(|frame| frame == 'x')));
            String::from_iter(splits.into_iter().map(|split| ['t', 'v', 'e'][split as usize]))
        };
        assert_eq!(split(".xxx.x.x.."), "tttttvveee");
        assert_eq!(split(&"x".repeat(20)), "ttttttttttttttttvvee");
        assert_eq!(split("xx"), "tt");
    }
}
