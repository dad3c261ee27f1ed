//! Optimizers of our own, and what applies them or Burn's to a module.

mod builtin;
mod config;
mod dyn_optimizer;
mod gradient;
mod module_optimizer;
mod muon;
mod rule_optimizer;
mod rules;
mod schedule;

pub use config::{Convention, InvalidOption, OptimizerConfig};
pub use gradient::Gradient;
pub use module_optimizer::{ModuleOptimizer, NonFinite};
pub use rule_optimizer::{RuleOptimizer, RuleState};
pub use rules::Rule;
pub use schedule::Schedule;
