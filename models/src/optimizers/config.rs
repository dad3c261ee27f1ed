//! An optimizer's options, and the defaults that each convention gives them.

use serde::{Deserialize, Serialize};

use super::rules::{Hyperparameters, Rule};
use super::schedule::Schedule;

/// Whose defaults fill the options that are not set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    /// ε = 1e-8 inside the root; ρ 0.9, β₂ 0.99, AdamW's λ 1e-4.
    Textbook,
    /// ε = 1e-5 outside the root; ρ 0.99, β₂ 0.999, AdamW's λ 1e-4.
    Burn,
    /// ε = 1e-8 outside the root (AdaGrad: 1e-10); ρ 0.99, β₂ 0.999, AdamW's λ 0.01.
    PyTorch,
}

/// The options on which the conventions differ.
struct Defaults {
    eps: f64,
    eps_root: f64,
    rho: f64,
    beta2: f64,
    decoupled_decay: f64,
}

impl Convention {
    fn defaults(self, rule: Rule) -> Defaults {
        let defaults = match self {
            Self::Textbook => {
                Defaults { eps: 0.0, eps_root: 1e-8, rho: 0.9, beta2: 0.99, decoupled_decay: 1e-4 }
            }
            Self::Burn => {
                Defaults { eps: 1e-5, eps_root: 0.0, rho: 0.99, beta2: 0.999, decoupled_decay: 1e-4 }
            }
            Self::PyTorch => {
                let eps = if rule == Rule::AdaGrad { 1e-10 } else { 1e-8 };
                Defaults { eps, eps_root: 0.0, rho: 0.99, beta2: 0.999, decoupled_decay: 0.01 }
            }
        };
        if rule == Rule::Lion { Defaults { beta2: 0.99, ..defaults } } else { defaults }
    }
}

/// An option with a value that cannot work.
#[derive(Debug, thiserror::Error)]
#[error("`optimizer.{key}` {cause}")]
pub struct InvalidOption {
    key: &'static str,
    cause: String,
}

impl InvalidOption {
    pub(super) fn new(key: &'static str, cause: impl Into<String>) -> Self {
        Self { key, cause: cause.into() }
    }
}

/// The `[optimizer]` section of a config. A rule ignores the options of other rules.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptimizerConfig {
    /// The update rule.
    pub rule: Rule,
    /// Whether Burn's implementation runs in place of ours.
    pub builtin: bool,
    /// Unset, it is `textbook` for our rules and `burn` for Burn's.
    pub convention: Option<Convention>,
    /// The full learning rate η.
    pub lr: f64,
    /// How the rate falls.
    pub schedule: Schedule,
    /// Updates over which the rate first rises.
    pub warmup: u64,
    /// The limit on the norm of all gradients together; 0 for none.
    pub clip: f64,
    /// β of Momentum and Nesterov.
    pub momentum: Option<f64>,
    /// ρ of RMSprop.
    pub rho: Option<f64>,
    /// Adam's decay of the mean gradient.
    pub beta1: Option<f64>,
    /// Adam's decay of the mean squared gradient.
    pub beta2: Option<f64>,
    /// ε outside the root.
    pub eps: Option<f64>,
    /// ε inside the root.
    pub eps_root: Option<f64>,
    /// λ: decoupled in AdamW, Muon and Lion, and added to the gradient as `λθ` in the other rules.
    pub weight_decay: Option<f64>,
}

impl Default for OptimizerConfig {
    fn default() -> Self {
        Self::new(Rule::Adam)
    }
}

impl OptimizerConfig {
    /// `rule` with the textbook's defaults, at a constant rate of 1e-3 and without clipping.
    pub fn new(rule: Rule) -> Self {
        Self {
            rule,
            builtin: false,
            convention: None,
            lr: 1e-3,
            schedule: Schedule::Constant,
            warmup: 0,
            clip: 0.0,
            momentum: None,
            rho: None,
            beta1: None,
            beta2: None,
            eps: None,
            eps_root: None,
            weight_decay: None,
        }
    }

    /// The learning rate at update number `update` of `total`, counted from 0.
    pub fn rate(&self, update: u64, total: u64) -> f64 {
        self.lr * self.schedule.factor(update, self.warmup, total)
    }

    /// Fills in the defaults, and checks every option.
    pub(super) fn resolve(&self) -> Result<Hyperparameters, InvalidOption> {
        let implied = if self.builtin { Convention::Burn } else { Convention::Textbook };
        let defaults = self.convention.unwrap_or(implied).defaults(self.rule);
        non_negative("clip", self.clip)?;
        let hyperparameters = Hyperparameters {
            lr: non_negative("lr", self.lr)?,
            count: 0,
            momentum: decay_rate("momentum", self.momentum.unwrap_or(0.9))?,
            rho: decay_rate("rho", self.rho.unwrap_or(defaults.rho))?,
            beta1: decay_rate("beta1", self.beta1.unwrap_or(0.9))?,
            beta2: decay_rate("beta2", self.beta2.unwrap_or(defaults.beta2))?,
            eps: non_negative("eps", self.eps.unwrap_or(defaults.eps))?,
            eps_root: non_negative("eps_root", self.eps_root.unwrap_or(defaults.eps_root))?,
            weight_decay: non_negative(
                "weight_decay",
                self.weight_decay.unwrap_or(if matches!(self.rule, Rule::AdamW | Rule::Muon) {
                    defaults.decoupled_decay
                } else {
                    0.0
                }),
            )?,
        };
        if self.rule.is_adaptive()
            && !(hyperparameters.eps as f32 + hyperparameters.eps_root as f32).is_normal()
        {
            return Err(InvalidOption::new(
                "eps",
                "and `optimizer.eps_root` are both 0, so a zero gradient gives 0/0",
            ));
        }
        Ok(hyperparameters)
    }
}

fn non_negative(key: &'static str, value: f64) -> Result<f64, InvalidOption> {
    let valid = value >= 0.0 && (value as f32).is_finite();
    valid
        .then_some(value)
        .ok_or_else(|| InvalidOption::new(key, format!("must be finite and not negative, but is {value:?}")))
}

/// Rounds to float32 first, so that β and 1 − β still sum to 1 in the kernel.
fn decay_rate(key: &'static str, value: f64) -> Result<f64, InvalidOption> {
    let rounded = f64::from(value as f32);
    let valid = (0.0..1.0).contains(&rounded);
    valid
        .then_some(rounded)
        .ok_or_else(|| InvalidOption::new(key, format!("must be at least 0 and below 1, but is {value:?}")))
}
