//! The few distributions that clips and games are drawn from.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::rng::KeyedRng;

pub(crate) trait Random {
    /// Around 0.
    fn normal(&mut self, std: f32) -> f32;

    /// Each factor within `range` is as likely as any other.
    fn log_uniform(&mut self, range: Range<f32>) -> f32;

    /// As [`log_uniform`](Self::log_uniform), between two ends that may be equal.
    fn log_between(&mut self, [low, high]: [f32; 2]) -> f32 {
        if low < high { self.log_uniform(low..high) } else { low }
    }

    /// Around 1.
    fn log_normal(&mut self, std: f32) -> f32 {
        self.normal(std).exp()
    }

    fn normals<const N: usize>(&mut self, std: f32) -> [f32; N] {
        std::array::from_fn(|_| self.normal(std))
    }
}

impl Random for KeyedRng {
    fn normal(&mut self, std: f32) -> f32 {
        std * self.sample::<f32, _>(StandardNormal)
    }

    fn log_uniform(&mut self, range: Range<f32>) -> f32 {
        self.random_range(range.start.ln()..range.end.ln()).exp()
    }
}
