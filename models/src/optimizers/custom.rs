//! An optimizer of a program's own.

use std::sync::Arc;

use burn::optim::Optimizer;

use super::config::{InvalidOption, OptimizerConfig};
use super::dyn_optimizer::{DynOptimizer, burns_by_rank, ours};
use super::rule_optimizer::RuleOptimizer;
use super::rules::UpdateRule;

type Build = dyn Fn(&OptimizerConfig) -> Result<Box<dyn DynOptimizer>, InvalidOption> + Send + Sync;

/// What the rule `custom` stands for. The rate, its schedule and the clipping still come from the config.
#[derive(Clone)]
pub struct CustomOptimizer {
    name: &'static str,
    pub(super) build: Arc<Build>,
}

impl CustomOptimizer {
    /// A rule, which reads its options from the config.
    pub fn from_rule(name: &'static str, rule: impl UpdateRule + Clone) -> Self {
        Self { name, build: Arc::new(move |config| RuleOptimizer::with_rule(rule.clone(), config).map(ours)) }
    }

    /// Any of Burn's kind, which has its own options. It gets each parameter in its shape.
    pub fn from_burn(name: &'static str, optimizer: impl Optimizer + 'static) -> Self {
        Self { name, build: Arc::new(move |_| Ok(burns_by_rank(optimizer.clone()))) }
    }

    /// What reports call it. A checkpoint's state loads only into an optimizer of the same name.
    pub fn name(&self) -> &'static str {
        self.name
    }
}
