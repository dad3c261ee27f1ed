//! The parts of typed configs that games share with the other tasks.

use foveate_env::data::Split;

#[derive(Clone, Copy)]
pub(crate) struct EvalConfig {
    pub(crate) test_episodes: usize,
    pub(crate) validation_episodes: usize,
    /// How many are played at once.
    pub(crate) batch: usize,
}

impl EvalConfig {
    /// The most that are taken of a held-out `split`.
    pub(crate) fn episodes(self, split: Split) -> usize {
        if split == Split::Test { self.test_episodes } else { self.validation_episodes }
    }
}

/// The standard deviation of sampled gazes, which falls linearly over the budget.
#[derive(Clone, Copy)]
pub(crate) struct StdSchedule {
    pub(super) start: f64,
    pub(super) end: f64,
}

impl StdSchedule {
    pub(crate) fn at(self, progress: f64) -> f32 {
        (self.start + (self.end - self.start) * progress) as f32
    }
}
