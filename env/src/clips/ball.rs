//! The tracking game: a one-pixel ball on a black 24×24 field.

use super::motion::Bounds;
use super::motion::Motion;
use super::world::{Clip, Frames, World};
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

const SIDE: usize = 24;
const BOUNDS: Bounds = Bounds { size: [SIDE as f32; 2], speed: 1.0, steps: 78 };

/// The ball game.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    motion: Motion,
}

impl Ball {
    /// A game with this motion. No episode has more than 78 scored frames.
    pub fn new(motion: Motion) -> Self {
        Self { motion }
    }
}

impl World for Ball {
    fn shape(&self) -> FrameShape {
        FrameShape { channels: 1, height: SIDE, width: SIDE }
    }

    fn clip(&self, rng: &mut KeyedRng) -> Clip {
        let path = BOUNDS.path(self.motion, rng);
        let lit = path.iter().map(|&[x, y]| y as u32 * SIDE as u32 + x as u32).collect();
        Clip { path, frames: Frames::Stored(lit) }
    }

    /// Frame `i` has pixel `i` lit.
    fn gallery(&self) -> Vec<f32> {
        let pixels = SIDE * SIDE;
        (0..pixels * pixels).map(|at| f32::from(at / pixels == at % pixels)).collect()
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
        let expected = [
            (Motion::Constant, 34.8),
            (Motion::Variable, 15.6),
            (Motion::Static, 50.0),
            (Motion::Mixed, (34.8 + 15.6 + 50.0) / 3.0),
        ];
        for (motion, mean) in expected {
            let steps: Vec<usize> = clips(motion).iter().map(|clip| clip.path.len() - 1).collect();
            let measured = steps.iter().sum::<usize>() as f64 / steps.len() as f64;
            assert!((measured / mean - 1.0).abs() < 0.02, "{motion:?}: {measured}");
            assert!(steps.iter().all(|&n| n <= 78));
        }
    }

    #[test]
    fn each_frame_lights_only_the_pixel_under_the_ball() {
        let gallery = Ball::new(Motion::Mixed).gallery();
        for clip in &clips(Motion::Mixed)[..100] {
            let Frames::Stored(frames) = &clip.frames else { panic!("the ball uses its gallery") };
            for (&[x, y], &frame) in clip.path.iter().zip(frames) {
                assert!((0.0..24.0).contains(&x) && (0.0..24.0).contains(&y));
                let pixels = &gallery[frame as usize * 576..][..576];
                assert_eq!(pixels[y as usize * 24 + x as usize], 1.0);
                assert_eq!(pixels.iter().sum::<f32>(), 1.0);
            }
        }
    }

    #[test]
    fn the_constant_ball_keeps_speed_one_between_bounces() {
        for clip in clips(Motion::Constant) {
            for pair in clip.path.windows(2).filter(|pair| (1.0..23.0).contains(&pair[0][0])) {
                let speed = (pair[1][0] - pair[0][0]).hypot(pair[1][1] - pair[0][1]);
                assert!((speed - 1.0).abs() < 1e-4);
            }
        }
    }
}
