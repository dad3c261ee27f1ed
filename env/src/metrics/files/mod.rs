//! Scores a tracker's file against a benchmark's, by the rules of the benchmark's toolkit.
//!
//! `docs/scoring.md` describes the formats and the conventions. What is doubtful is logged as a warning.

mod benchmark;
mod lasot;
mod many;
mod mot_benchmark;
mod single;
#[cfg(test)]
mod tests;

pub use benchmark::{SequenceFiles, pair_sequences};
pub use many::score_many;
pub use mot_benchmark::MotBenchmark;
pub use single::{score_single, score_with_curves};
