//! The simplest tracking task: a one-pixel ball on a black 24×24 frame.

use super::motion::{Bounds, Motion};
use super::world::{Clip, Frames, World};
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

const SIDE: usize = 24;
const NUM_PIXELS: usize = SIDE * SIDE;
const BOUNDS: Bounds = Bounds { size: [SIDE as f32; 2], speed: 1.0, max_steps: 78 };

/// A [`World`] with one white pixel as the target.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    motion: Motion,
}

impl Ball {
    /// A ball with this motion. No episode has more than 78 scored frames.
    pub fn new(motion: Motion) -> Self {
        Self { motion }
    }
}

impl World for Ball {
    fn shape(&self) -> FrameShape {
        FrameShape { channels: 1, height: SIDE, width: SIDE }
    }

    fn clip(&self, rng: &mut KeyedRng) -> Clip {
        let path = BOUNDS.sample_path(self.motion, rng);
        let pixel_indices = path.iter().map(|&[x, y]| y as u32 * SIDE as u32 + x as u32).collect();
        Clip { path, frames: Frames::Stored(pixel_indices) }
    }

    /// One-hot frames: in frame `i`, only pixel `i` is white.
    fn gallery(&self) -> Vec<f32> {
        let mut frames = vec![0.0; NUM_PIXELS * NUM_PIXELS];
        for (index, frame) in frames.chunks_mut(NUM_PIXELS).enumerate() {
            frame[index] = 1.0;
        }
        frames
    }

    fn is_search(&self) -> bool {
        self.motion == Motion::Static
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{Purpose, keyed_rng};

    fn clips(motion: Motion) -> Vec<Clip> {
        (0..5000).map(|i| Ball::new(motion).clip(&mut keyed_rng(0, Purpose::Test, i))).collect()
    }

    #[test]
    fn episodes_have_the_published_mean_lengths() {
        let cases = [
            (Motion::Constant, 34.8),
            (Motion::Variable, 15.6),
            (Motion::Static, 50.0),
            (Motion::Mixed, (34.8 + 15.6 + 50.0) / 3.0),
        ];
        for (motion, expected) in cases {
            let lengths: Vec<usize> = clips(motion).iter().map(|clip| clip.path.len() - 1).collect();
            let mean = lengths.iter().sum::<usize>() as f64 / lengths.len() as f64;
            assert!((mean / expected - 1.0).abs() < 0.02, "{motion:?}: {mean}");
            assert!(lengths.iter().all(|&length| length <= 78));
        }
    }

    #[test]
    fn only_the_pixel_under_the_ball_is_white() {
        let gallery = Ball::new(Motion::Mixed).gallery();
        for clip in &clips(Motion::Mixed)[..100] {
            let Frames::Stored(indices) = &clip.frames else { panic!("the ball uses its gallery") };
            for (&[x, y], &index) in clip.path.iter().zip(indices) {
                assert!((0.0..24.0).contains(&x));
                assert!((0.0..24.0).contains(&y));
                let frame = &gallery[index as usize * NUM_PIXELS..][..NUM_PIXELS];
                assert_eq!(frame[y as usize * SIDE + x as usize], 1.0);
                assert_eq!(frame.iter().sum::<f32>(), 1.0);
            }
        }
    }

    #[test]
    fn constant_motion_keeps_speed_one_between_bounces() {
        for clip in clips(Motion::Constant) {
            for pair in clip.path.windows(2).filter(|pair| (1.0..23.0).contains(&pair[0][0])) {
                let speed = (pair[1][0] - pair[0][0]).hypot(pair[1][1] - pair[0][1]);
                assert!((speed - 1.0).abs() < 1e-4);
            }
        }
    }
}
