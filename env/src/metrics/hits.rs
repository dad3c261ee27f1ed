//! Hit rates of a gaze that follows a point target.

use crate::geometry::Point;

/// Whether the target's pixel lies in the innermost patch, `patch` pixels wide, of a glimpse at `gaze`.
pub fn is_hit(target: Point, gaze: Point, patch: usize) -> bool {
    (0..2).all(|axis| {
        let centre = (gaze[axis] + 0.5).floor();
        let start = centre - (patch / 2) as f32;
        let end = start + patch as f32;
        (start..end).contains(&target[axis].floor())
    })
}

/// Accumulates [hits](is_hit) and distances over episodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct HitStats {
    episodes: usize,
    episodes_with_hit: usize,
    frames: usize,
    hits: usize,
    /// The sum over frames, in pixels.
    distance: f64,
}

impl HitStats {
    /// Adds an episode. Entry `t` of both slices belongs to frame `t`; frame 0 is not scored.
    pub fn add(&mut self, path: &[Point], gazes: &[Point], patch: usize) {
        let hits_before = self.hits;
        for (&target, &gaze) in path.iter().zip(gazes).skip(1) {
            let distance = (target[0] - gaze[0]).hypot(target[1] - gaze[1]);
            self.frames += 1;
            self.hits += usize::from(is_hit(target, gaze, patch));
            self.distance += f64::from(distance);
        }
        self.episodes += 1;
        self.episodes_with_hit += usize::from(self.hits > hits_before);
    }

    /// The fraction of scored frames with a hit, pooled over episodes.
    pub fn tracking_rate(&self) -> f64 {
        self.hits as f64 / self.frames as f64
    }

    /// The fraction of episodes with at least one hit.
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
    fn a_patch_of_six_covers_three_pixels_before_the_gaze_and_two_after() {
        let hits: Vec<usize> = (0..24).filter(|&x| is_hit([x as f32 + 0.9, 5.0], [9.6, 5.0], 6)).collect();
        assert_eq!(hits, [7, 8, 9, 10, 11, 12]);
    }

    #[test]
    fn frames_are_pooled_and_the_first_is_not_scored() {
        let mut stats = HitStats::default();
        stats.add(&[[0.0, 0.0]; 4], &[[9.0, 9.0], [0.0, 1.0], [0.0, 2.0], [3.0, 4.0]], 6);
        stats.add(&[[0.0, 0.0]; 2], &[[0.0, 0.0], [0.0, 12.0]], 6);
        assert_eq!(stats.tracking_rate(), 0.5);
        assert_eq!(stats.detection_rate(), 0.5);
        assert_eq!(stats.mean_distance(), 5.0);
    }
}
