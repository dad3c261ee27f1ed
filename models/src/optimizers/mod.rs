//! Optimizers of our own, and what applies them or Burn's to a module.

mod builtin;
mod config;
mod custom;
mod dyn_optimizer;
mod gradient;
mod module_optimizer;
mod muon;
mod rule_optimizer;
mod rules;
mod saved_state;
mod schedule;

pub use config::{Convention, InvalidOption, OptimizerConfig};
pub use custom::CustomOptimizer;
pub use gradient::Gradient;
pub use module_optimizer::{ModuleOptimizer, NonFinite};
pub use rule_optimizer::{RuleOptimizer, RuleState};
pub use rules::{Hyperparameters, Rule, UpdateRule};
pub use schedule::Schedule;

pub use crate::ops::optimizer::Norm;
