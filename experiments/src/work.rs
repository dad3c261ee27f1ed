//! How long a job would take on the CPU and on a GPU. docs/performance.md says where each cost was measured.

use std::ops::{Add, Mul};

/// Multiply-adds in a second of training on two cores.
const CPU_RATE: f64 = 45e9;
/// The seconds that the host of a GPU takes for its start, and for each of the counts in [`Work`].
const START: f64 = 2.0;
const LAUNCH: f64 = 80e-6;
const REPLAYED_LAUNCH: f64 = 12e-6;
const READ_BACK: f64 = 400e-6;
/// Multiply-adds in a second on a GPU. This is an assumption, well below the peak of any discrete card.
const GPU_RATE: f64 = 1e12;

/// An estimate of what a job asks of its device, from which `auto` chooses one. The default is too little for a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    pub(crate) multiply_adds: f64,
    /// The launches that are not replayed from a recording.
    pub(crate) launches: f64,
    pub(crate) replayed_launches: f64,
    pub(crate) read_backs: f64,
}

impl Work {
    pub(crate) const READ_BACK: Self =
        Self { multiply_adds: 0.0, launches: 0.0, replayed_launches: 0.0, read_backs: 1.0 };

    pub(crate) fn arithmetic(multiply_adds: usize) -> Self {
        Self { multiply_adds: multiply_adds as f64, ..Self::default() }
    }

    pub(crate) fn launched(launches: usize) -> Self {
        Self { launches: launches as f64, ..Self::default() }
    }

    pub(crate) fn replayed(launches: usize) -> Self {
        Self { replayed_launches: launches as f64, ..Self::default() }
    }

    /// Products of these sizes share out badly, so four times the cores are assumed to give twice the speed.
    pub(crate) fn seconds_on_cpu(self, cores: usize) -> f64 {
        self.multiply_adds / (CPU_RATE * (cores as f64 / 2.0).sqrt())
    }

    pub(crate) fn seconds_on_gpu(self) -> f64 {
        let host =
            self.launches * LAUNCH + self.replayed_launches * REPLAYED_LAUNCH + self.read_backs * READ_BACK;
        START + host + self.multiply_adds / GPU_RATE
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            multiply_adds: self.multiply_adds + other.multiply_adds,
            launches: self.launches + other.launches,
            replayed_launches: self.replayed_launches + other.replayed_launches,
            read_backs: self.read_backs + other.read_backs,
        }
    }
}

impl Mul<f64> for Work {
    type Output = Self;

    fn mul(self, times: f64) -> Self {
        Self {
            multiply_adds: self.multiply_adds * times,
            launches: self.launches * times,
            replayed_launches: self.replayed_launches * times,
            read_backs: self.read_backs * times,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_match_a_case_worked_by_hand() {
        let update = Work { multiply_adds: 0.45e9, launches: 5.0, replayed_launches: 50.0, read_backs: 1.0 };
        let work = update * 400.0 + update * 600.0;
        assert_eq!([2, 8].map(|cores| work.seconds_on_cpu(cores)), [10.0, 5.0]);
        assert!((work.seconds_on_gpu() - (2.0 + 0.4 + 0.6 + 0.4 + 0.45)).abs() < 1e-9);
    }
}
