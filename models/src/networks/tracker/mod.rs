//! DRAM for tracking: it follows one or several objects, and estimates their boxes and classes.

mod config;
mod network;
mod output;

pub use config::TrackerNetConfig;
pub use network::{TrackerNet, TrackerState};
pub use output::TrackerOutput;
