//! What all training shares: the contract of a task, and the trainer that updates its network.

mod backward;
mod callback;
mod class_report;
mod columns;
mod config;
mod detection_report;
mod evaluation;
mod experiment;
mod metric;
mod prefetch;
mod sampler;
mod setup;
mod state;
mod stats;
mod stop;
mod task;
mod task_config;
mod trainer;

pub(crate) use backward::Backward;
pub use callback::{Callback, LogRow, Progress};
pub use class_report::{ClassReport, MissRatePoint, Mistake};
pub(crate) use columns::Columns;
pub(crate) use config::{CustomPart, EvalConfig, MAX_COUNT, TrainerConfig, Unit};
pub use detection_report::{DetectionError, DetectionReport, DetectionScores, PricePoint};
pub use evaluation::Evaluation;
pub(crate) use experiment::{Budget, Experiment, GazeTrace, Teacher};
pub use metric::Metric;
pub(crate) use prefetch::Prefetch;
pub use setup::Setup;
pub(crate) use state::TrainState;
pub(crate) use stats::Stats;
pub(crate) use stop::{StopFlag, Stopped};
pub(crate) use task::NextBatch;
pub use task::{BatchContext, HeldOut, Task};
pub(crate) use task_config::TaskConfig;
pub(crate) use trainer::{Trainer, require_buffer};
