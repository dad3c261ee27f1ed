//! Scores of a gaze that follows a target.

use crate::geometry::Point;

/// Whether the target's pixel lies in the inner square, `patch` pixels wide, of a retina at `gaze`.
pub fn is_hit(target: Point, gaze: Point, patch: usize) -> bool {
    (0..2).all(|axis| {
        let first = (gaze[axis] + 0.5).floor() - (patch / 2) as f32;
        (first..first + patch as f32).contains(&target[axis].floor())
    })
}

/// Totals over episodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct HitStats {
    episodes: usize,
    episodes_with_hit: usize,
    frames: usize,
    hits: usize,
    distance: f64,
}

impl HitStats {
    /// Adds an episode. Entry `t` of both lists belongs to frame `t`; frame 0 is not scored.
    pub fn add(&mut self, path: &[Point], gazes: &[Point], patch: usize) {
        let hits_before = self.hits;
        for (&target, &gaze) in path.iter().zip(gazes).skip(1) {
            self.frames += 1;
            self.hits += usize::from(is_hit(target, gaze, patch));
            self.distance += f64::from((target[0] - gaze[0]).hypot(target[1] - gaze[1]));
        }
        self.episodes += 1;
        self.episodes_with_hit += usize::from(self.hits > hits_before);
    }

    /// Hits over scored frames, pooled.
    pub fn tracking_rate(&self) -> f64 {
        self.hits as f64 / self.frames as f64
    }

    /// The share of episodes with a hit.
    pub fn detection_rate(&self) -> f64 {
        self.episodes_with_hit as f64 / self.episodes as f64
    }

    /// The mean distance from gaze to target, in pixels.
    pub fn mean_distance(&self) -> f64 {
        self.distance / self.frames as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inner_square_covers_three_pixels_before_and_two_after() {
        let hits: Vec<usize> = (0..24).filter(|&x| is_hit([x as f32 + 0.9, 5.0], [9.6, 5.0], 6)).collect();
        assert_eq!(hits, [7, 8, 9, 10, 11, 12]);
    }

    #[test]
    fn frames_are_pooled_and_the_first_is_not_scored() {
        let mut tally = HitStats::default();
        tally.add(&[[0.0, 0.0]; 4], &[[9.0, 9.0], [0.0, 1.0], [0.0, 2.0], [3.0, 4.0]], 6);
        tally.add(&[[0.0, 0.0]; 2], &[[0.0, 0.0], [0.0, 12.0]], 6);
        assert_eq!(tally.tracking_rate(), 0.5);
        assert_eq!(tally.detection_rate(), 0.5);
        assert_eq!(tally.mean_distance(), 5.0);
    }
}
