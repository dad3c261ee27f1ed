//! Applies an optimizer to a whole module, with global clipping and a guard against non-finite gradients.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;

use super::builtin;
use super::config::{InvalidOption, OptimizerConfig};
use super::dyn_optimizer::{self, DynOptimizer};
use super::rule_optimizer::RuleOptimizer;
use crate::nn::state_dict::{LoadError, StateDict, map_parameters};
use crate::ops::backend::flex;
use crate::ops::{gate, open_gate, values};

/// A module's gradient: a flat tensor for each parameter that the loss reaches, in visiting order.
#[derive(Clone, Debug)]
pub struct Gradient(pub Vec<Option<Tensor<1>>>);

impl Gradient {
    /// Back-propagates `loss` to the parameters of `module`.
    pub fn of(loss: Tensor<1>, module: &impl Module) -> Self {
        struct Collector(burn::tensor::Gradients, Vec<Option<Tensor<1>>>);
        impl ModuleVisitor for Collector {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                self.1.push(param.val().grad_remove(&mut self.0).map(|gradient| gradient.reshape([-1])));
            }
        }
        let mut collector = Collector(loss.backward(), Vec::new());
        module.visit(&mut collector);
        Self(collector.1)
    }
}

impl std::ops::Add for Gradient {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sums = self.0.into_iter().zip(other.0).map(|(a, b)| a.into_iter().chain(b).reduce(|a, b| a + b));
        Self(sums.collect())
    }
}

/// A gradient held NaN or infinity. That step and all later ones changed nothing.
#[derive(Debug, thiserror::Error)]
#[error("the gradient is not finite")]
#[non_exhaustive]
pub struct NonFinite {
    /// How many steps were refused.
    pub refused: u64,
}

/// An optimizer, ours or Burn's, with its state.
pub struct ModuleOptimizer {
    stepper: Box<dyn DynOptimizer>,
    limit: f32,
    gate: Tensor<1>,
    /// Steps since the last check that the stepper counted without knowing whether they were refused.
    unchecked: usize,
}

impl ModuleOptimizer {
    /// Checks `config`, and builds its optimizer for modules on `device`.
    pub fn new(config: &OptimizerConfig, device: &Device) -> Result<Self, InvalidOption> {
        Ok(Self {
            stepper: config.stepper()?,
            limit: if config.clip > 0.0 { config.clip as f32 } else { f32::MAX },
            gate: open_gate(&device.clone().without_autodiff()),
            unchecked: 0,
        })
    }

    /// Burn's version of `config.rule` with every option at Burn's default, and only the clip of `config`.
    pub fn burn_defaults(config: &OptimizerConfig, device: &Device) -> Result<Self, InvalidOption> {
        Ok(Self { stepper: builtin::defaults(config.rule)?, ..Self::new(config, device)? })
    }

    /// One step at the rate `lr`. From the first non-finite gradient on, steps change nothing:
    /// ask [`check`](Self::check) before trusting the result.
    pub fn step<M: Module>(&mut self, lr: f64, module: &mut M, gradient: Gradient) {
        let reached: Vec<Tensor<1>> = gradient.0.iter().flatten().cloned().collect();
        self.gate = gate(&reached, self.limit, self.gate.clone());
        drop(reached);

        // Burn's rules cannot obey the gate on the device, so for them the host waits and reads it.
        let mut gate = self.gate.clone();
        if self.stepper.obeys_gate() {
            self.unchecked += 1;
        } else {
            gate = gate.to_device(&flex());
            if values(gate.clone())[1] > 0.0 {
                return;
            }
        }
        let mut gradients = gradient.0.into_iter().enumerate();
        let step = |parameter| match gradients.next() {
            Some((index, Some(gradient))) => self.stepper.step(index, lr, parameter, gradient, &gate),
            _ => parameter,
        };
        // Taking the module, and not a clone of it, lets the CPU update its parameters in place.
        replace_with::replace_with_or_abort(module, |module| map_parameters(module, step));
    }

    /// Fails if a step has been refused. On a GPU it waits for the device, so call it with a metric.
    pub fn check(&mut self) -> Result<(), NonFinite> {
        let refused = values(self.gate.clone())[1] as usize;
        self.stepper.rewind(refused.min(std::mem::take(&mut self.unchecked)));
        if refused == 0 { Ok(()) } else { Err(NonFinite { refused: refused as u64 }) }
    }

    /// Reads the optimizer's state back from the device.
    pub fn save(&self) -> StateDict {
        self.stepper.save()
    }

    /// Restores what [`save`](Self::save) gave, on any device.
    pub fn load(&mut self, record: StateDict) -> Result<(), LoadError> {
        self.stepper.load(record, &self.gate.device())
    }
}

impl OptimizerConfig {
    /// Refuses a value that is out of range, or that Burn's rule cannot express under `builtin`.
    pub fn validate(&self) -> Result<(), InvalidOption> {
        self.stepper().map(drop)
    }

    fn stepper(&self) -> Result<Box<dyn DynOptimizer>, InvalidOption> {
        if self.builtin { builtin::build(self) } else { RuleOptimizer::new(self).map(dyn_optimizer::ours) }
    }
}
