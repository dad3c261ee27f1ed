//! Whole networks: they choose a gaze, an action or a label.

mod classifier;
mod dram;
mod episodes;
mod feedforward;
mod filter;
mod ram;
mod tracker;

pub use classifier::{ClassifierNet, ClassifierOutput, FullImageNet, GlimpsePlan, GlimpseTrace};
pub use dram::{Dram, DramConfig};
pub use episodes::{EpisodeBatch, LocationSource};
pub use feedforward::{FeedForward, FeedForwardConfig};
pub use filter::{CorrelationFilterConfig, FilterGeometry};
pub use ram::{Ram, RamConfig};
pub use tracker::{TrackerNet, TrackerNetConfig, TrackerOutput, TrackerState};
