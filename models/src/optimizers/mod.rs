//! Optimizers of our own, and the learner that applies them or Burn's to a module.

mod builtin;
mod config;
mod dyn_optimizer;
mod module_optimizer;
mod rule_optimizer;
mod rules;
mod schedule;

pub use config::{Convention, InvalidOption, OptimizerConfig};
pub use module_optimizer::{Gradient, ModuleOptimizer, NonFinite};
pub use rule_optimizer::{RuleOptimizer, RuleState};
pub use rules::Rule;
pub use schedule::Schedule;
