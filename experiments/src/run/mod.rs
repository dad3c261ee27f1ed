//! Run folders: training in one, and using what it holds.

mod changes;
mod checkpoint;
mod commands;
mod folder;
mod format;
mod metrics;
mod report;
mod runner;
mod saved;
mod start;
mod tensorboard;
mod weights;

pub(crate) use changes::require_same_network;
pub use folder::{Run, RunResult, Weights};
pub(crate) use saved::SavedModel;
pub use weights::export;
pub(crate) use weights::load_model;
