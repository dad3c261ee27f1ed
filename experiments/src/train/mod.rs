//! What all training shares: the contract of a task, and the trainer that updates its network.

mod evaluation;
mod experiment;
mod sampler;
mod setup;
mod trainer;

pub use evaluation::Evaluation;
pub(crate) use evaluation::merit;
pub(crate) use experiment::{Budget, EpisodeVideo, Experiment, Tracer, TrainState, VideoFrame};
pub use setup::Setup;
pub(crate) use trainer::{BatchContext, Student, Task, Trainer, require_buffer};
