//! The update rules. A new rule is a variant of [`Rule`] and a function in this file.
//!
//! θ is the parameter, g its gradient and η the learning rate.

use serde::{Deserialize, Serialize};

use crate::ops::Value;
use crate::ops::optimizer::Norm;

/// An update rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
    /// Adam with the largest s so far in place of s (Reddi et al. 2018).
    AmsGrad,
    /// `θ ← (1 − ηλ)θ − η sign(β₁m + (1 − β₁)g); m ← β₂m + (1 − β₂)g` (Chen et al. 2023).
    Lion,
    /// Whichever [`CustomOptimizer`](super::CustomOptimizer) a program gives.
    Custom,
}

/// A rule of your own. Its arithmetic is recorded, and runs as ours does: as one pass, on any device.
pub trait UpdateRule: Send + Sync + 'static {
    /// The number of state tensors. Each is as large as its parameter, and starts at 0.
    fn slots(&self) -> usize;

    /// Changes one number of the parameter and of its state, `[θ, state…]`, given g.
    fn update<'a>(&self, step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>, norm: Norm<'_, 'a>);
}

/// The numbers that a rule reads at one step: its [config](super::OptimizerConfig), with the defaults filled in.
#[derive(Clone, Copy, Debug)]
pub struct Hyperparameters {
    /// η, after its schedule.
    pub lr: f64,
    /// The step's number t, which is 1 at the first.
    pub count: usize,
    /// β.
    pub momentum: f64,
    /// ρ.
    pub rho: f64,
    /// β₁.
    pub beta1: f64,
    /// β₂.
    pub beta2: f64,
    /// ε outside the root.
    pub eps: f64,
    /// ε inside the root.
    pub eps_root: f64,
    /// λ.
    pub weight_decay: f64,
}

/// Changes the parameter and its state, `[θ, state…]`, given g.
type Update = for<'a> fn(&Hyperparameters, &mut [Value<'a>], Value<'a>);

impl Rule {
    /// Every rule of ours.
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
        Self::AmsGrad,
        Self::Lion,
    ];

    /// The rule's name in a config.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether the rule divides by `√(s + eps_root) + eps`.
    pub fn is_adaptive(self) -> bool {
        matches!(self, Self::AdaGrad | Self::RmsProp | Self::Adam | Self::AdamW | Self::Muon | Self::AmsGrad)
    }

    /// The number of state tensors, and the update.
    fn definition(self) -> (usize, Update) {
        match self {
            Self::Gd | Self::Sgd => (0, sgd),
            Self::Momentum => (1, momentum),
            Self::Nesterov => (1, nesterov),
            Self::AdaGrad => (1, adagrad),
            Self::RmsProp => (1, rmsprop),
            Self::Adam => (2, adam),
            Self::AdamW | Self::Muon => (2, adamw),
            Self::AmsGrad => (3, amsgrad),
            Self::Lion => (1, lion),
            Self::Custom => panic!("the rule `custom` only stands for another"),
        }
    }
}

/// Muon's is its step for vectors.
impl UpdateRule for Rule {
    fn slots(&self) -> usize {
        self.definition().0
    }

    fn update<'a>(&self, step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>, _: Norm<'_, 'a>) {
        self.definition().1(step, values, g);
    }
}

impl Hyperparameters {
    /// The gradient with coupled L2 decay.
    fn with_l2<'a>(&self, g: Value<'a>, theta: Value<'a>) -> Value<'a> {
        if self.weight_decay > 0.0 { g + self.weight_decay * theta } else { g }
    }

    /// `√(s + eps_root) + eps`.
    pub fn denominator<'a>(&self, s: Value<'a>) -> Value<'a> {
        (s + self.eps_root).sqrt() + self.eps
    }

    /// `1 / (1 − βᵗ)`, which makes up for a running mean's start at 0.
    pub fn bias_correction(&self, beta: f64) -> f64 {
        1.0 / (1.0 - beta.powf(self.count as f64))
    }

    fn update_moments<'a>(&self, m: &mut Value<'a>, s: &mut Value<'a>, g: Value<'a>) {
        *m = self.beta1 * *m + (1.0 - self.beta1) * g;
        *s = self.beta2 * *s + (1.0 - self.beta2) * g * g;
    }

    /// `ηm̂ / √ŝ`.
    fn adam_step<'a>(&self, m: Value<'a>, s: Value<'a>) -> Value<'a> {
        self.lr * self.bias_correction(self.beta1) * m
            / self.denominator(self.bias_correction(self.beta2) * s)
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
    step.update_moments(m, s, step.with_l2(g, *theta));
    *theta = *theta - step.adam_step(*m, *s);
}

fn adamw<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    values[0] = (1.0 - step.lr * step.weight_decay) * values[0];
    adam(&Hyperparameters { weight_decay: 0.0, ..*step }, values, g);
}

fn amsgrad<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [theta, m, s, largest] = values else { unreachable!() };
    step.update_moments(m, s, step.with_l2(g, *theta));
    *largest = largest.max(*s);
    *theta = *theta - step.adam_step(*m, *largest);
}

fn lion<'a>(step: &Hyperparameters, values: &mut [Value<'a>], g: Value<'a>) {
    let [theta, m] = values else { unreachable!() };
    let direction = (step.beta1 * *m + (1.0 - step.beta1) * g).sign();
    *theta = *theta - step.lr * (direction + step.weight_decay * *theta);
    *m = step.beta2 * *m + (1.0 - step.beta2) * g;
}
