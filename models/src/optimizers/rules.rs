//! The update rules. A new rule is a variant of [`Rule`] and a function in this file.
//!
//! θ is the parameter, g its gradient and η the learning rate.

use serde::{Deserialize, Serialize};

use crate::ops::program::Value;

/// An update rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rule {
    /// `θ ← θ − ηg`, with g from the whole data set.
    Gd,
    /// `θ ← θ − ηg`, with g from a sample.
    Sgd,
    /// `m ← βm − ηg; θ ← θ + m` (Polyak 1964).
    Momentum,
    /// Momentum with the gradient taken at `φ = θ + βm` (Sutskever et al. 2013). It stores φ.
    Nesterov,
    /// `s ← s + g²; θ ← θ − ηg / √s` (Duchi et al. 2011).
    AdaGrad,
    /// `s ← ρs + (1 − ρ)g²; θ ← θ − ηg / √s` (Tieleman and Hinton 2012).
    RmsProp,
    /// `θ ← θ − ηm̂ / √ŝ`, with running moments corrected for their start at 0 (Kingma and Ba 2015).
    Adam,
    /// `θ ← (1 − ηλ)θ`, then Adam's step (Loshchilov and Hutter 2019).
    AdamW,
    /// A matrix steps along its orthogonalised momentum (Jordan et al. 2024), and all else as in AdamW.
    Muon,
}

/// The numbers that a rule reads at one step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hyperparameters {
    pub(super) lr: f64,
    /// 1 at the first step.
    pub(super) count: usize,
    pub(super) momentum: f64,
    pub(super) rho: f64,
    pub(super) beta1: f64,
    pub(super) beta2: f64,
    pub(super) eps: f64,
    pub(super) eps_root: f64,
    pub(super) weight_decay: f64,
}

/// Changes the parameter and its state, `[θ, state…]`, given g.
type Update = for<'a> fn(&Hyperparameters, &mut [Value<'a>], Value<'a>);

impl Rule {
    /// Every rule.
    pub const ALL: &[Self] = &[
        Self::Gd,
        Self::Sgd,
        Self::Momentum,
        Self::Nesterov,
        Self::AdaGrad,
        Self::RmsProp,
        Self::Adam,
        Self::AdamW,
        Self::Muon,
    ];

    /// The rule's name in a config.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether the rule divides by `√(s + eps_root) + eps`.
    pub fn is_adaptive(self) -> bool {
        matches!(self, Self::AdaGrad | Self::RmsProp | Self::Adam | Self::AdamW | Self::Muon)
    }

    /// The number of state tensors, and the update.
    pub(super) fn definition(self) -> (usize, Update) {
        match self {
            Self::Gd | Self::Sgd => (0, sgd),
            Self::Momentum => (1, momentum),
            Self::Nesterov => (1, nesterov),
            Self::AdaGrad => (1, adagrad),
            Self::RmsProp => (1, rmsprop),
            Self::Adam => (2, adam),
            Self::AdamW | Self::Muon => (2, adamw),
        }
    }
}

impl Hyperparameters {
    /// The gradient with coupled L2 decay.
    fn with_l2<'a>(&self, g: Value<'a>, theta: Value<'a>) -> Value<'a> {
        if self.weight_decay > 0.0 { g + self.weight_decay * theta } else { g }
    }

    fn denominator<'a>(&self, s: Value<'a>) -> Value<'a> {
        (s + self.eps_root).sqrt() + self.eps
    }
}

fn sgd<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [theta] = values else { unreachable!() };
    *theta = *theta - step.lr * step.with_l2(g, *theta);
}

fn momentum<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [theta, m] = values else { unreachable!() };
    *m = step.momentum * *m - step.lr * step.with_l2(g, *theta);
    *theta = *theta + *m;
}

fn nesterov<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [phi, m] = values else { unreachable!() };
    let scaled = step.lr * step.with_l2(g, *phi);
    *m = step.momentum * *m - scaled;
    *phi = *phi + (step.momentum * *m - scaled);
}

fn adagrad<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [theta, s] = values else { unreachable!() };
    let g = step.with_l2(g, *theta);
    *s = *s + g * g;
    *theta = *theta - step.lr * g / step.denominator(*s);
}

fn rmsprop<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [theta, s] = values else { unreachable!() };
    let g = step.with_l2(g, *theta);
    *s = step.rho * *s + (1.0 - step.rho) * g * g;
    *theta = *theta - step.lr * g / step.denominator(*s);
}

fn adam<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [theta, m, s] = values else { unreachable!() };
    let g = step.with_l2(g, *theta);
    *m = step.beta1 * *m + (1.0 - step.beta1) * g;
    *s = step.beta2 * *s + (1.0 - step.beta2) * g * g;
    let bias_correction = |beta: f64| 1.0 / (1.0 - beta.powf(step.count as f64));
    *theta = *theta
        - step.lr * bias_correction(step.beta1) * *m / step.denominator(bias_correction(step.beta2) * *s);
}

fn adamw<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    values[0] = (1.0 - step.lr * step.weight_decay) * values[0];
    adam(&Hyperparameters { weight_decay: 0.0, ..*step }, values, g);
}
