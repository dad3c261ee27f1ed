//! What all training shares: the contract of a task, and the trainer that updates its network.

mod evaluation;
mod experiment;
mod sampler;
mod setup;
mod trainer;

pub use evaluation::Evaluation;
pub(crate) use evaluation::merit;
pub(crate) use experiment::{Budget, Experiment, Film, Shot, State, Tracer};
pub use setup::Setup;
pub(crate) use trainer::{Draw, Student, Task, Trainer, require_buffer};
