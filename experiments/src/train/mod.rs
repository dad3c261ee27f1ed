//! What all training shares: the contract of a task, and the trainer that updates its network.

mod backward;
mod callback;
mod class_report;
mod evaluation;
mod experiment;
mod metric;
mod prefetch;
mod sampler;
mod saved;
mod setup;
mod state;
mod stats;
mod stop;
mod task;
mod trainer;

pub(crate) use backward::Backward;
pub use callback::{Callback, LogRow};
pub use class_report::{ClassReport, Mistake};
pub use evaluation::Evaluation;
pub(crate) use experiment::{Budget, Experiment, Tracer};
pub(crate) use metric::Metric;
pub(crate) use prefetch::Prefetch;
pub(crate) use saved::SavedModel;
pub use setup::Setup;
pub(crate) use state::TrainState;
pub(crate) use stats::Stats;
pub(crate) use stop::{StopFlag, Stopped};
pub(crate) use task::{BatchContext, NextBatch, Task};
pub(crate) use trainer::{Trainer, require_buffer};
