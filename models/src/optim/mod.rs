//! Optimizers of our own, and the learner that applies them or Burn's to a module.

mod builtin;
mod config;
mod learner;
mod optimizer;
mod rules;
mod schedule;
mod stepper;

pub use config::{Convention, InvalidOption, OptimizerConfig};
pub use learner::{Gradient, Learner, NonFinite};
pub use optimizer::{RuleOptimizer, RuleState};
pub use rules::Rule;
pub use schedule::Schedule;
