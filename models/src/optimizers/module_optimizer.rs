//! Applies an optimizer to a whole module, with global clipping and a guard against non-finite gradients.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use burn::prelude::*;

use super::builtin;
use super::config::{InvalidOption, OptimizerConfig};
use super::custom::CustomOptimizer;
use super::dyn_optimizer::{self, DynOptimizer};
use super::gradient::Gradient;
use super::rule_optimizer::{FlatParameter, RuleOptimizer};
use super::rules::Rule;
use super::saved_state::other_rule;
use crate::nn::state_dict::{LoadError, NamedParameter, StateDict, map_parameters, named_parameters};
use crate::ops::backend::{flex, is_cpu};
use crate::ops::optimizer::{initial_clip_state, next_clip_state};
use crate::ops::values;

/// A gradient held NaN or infinity. That step and all later ones changed nothing.
#[derive(Debug, thiserror::Error)]
#[error("the gradient is not finite")]
pub struct NonFinite {
    /// How many steps were skipped.
    pub refused: u64,
}

/// An optimizer, ours or Burn's, with its state. It clips by the global norm (Pascanu et al. 2013).
pub struct ModuleOptimizer {
    optimizer: Box<dyn DynOptimizer>,
    /// What the names of its saved entries start with: nothing, or a custom optimizer's name.
    entry_prefix: String,
    max_norm: f32,
    clip_state: Tensor<1>,
    /// Steps since the last check that the optimizer counted without knowing whether they were skipped.
    unchecked: usize,
}

impl ModuleOptimizer {
    /// Checks `config`, and builds its optimizer for modules on `device`.
    pub fn new(config: &OptimizerConfig, device: &Device) -> Result<Self, InvalidOption> {
        Self::with_custom(config, None, device)
    }

    /// Checks `config` and builds its optimizer, which is `custom` under the rule [`Rule::Custom`].
    pub fn with_custom(
        config: &OptimizerConfig,
        custom: Option<&CustomOptimizer>,
        device: &Device,
    ) -> Result<Self, InvalidOption> {
        config.validate()?;
        let custom = custom.filter(|_| config.rule == Rule::Custom);
        Ok(Self {
            optimizer: custom.map_or_else(|| config.build(), |custom| (custom.build)(config))?,
            entry_prefix: custom.map(|custom| format!("{}.", custom.name())).unwrap_or_default(),
            max_norm: if config.clip > 0.0 { config.clip as f32 } else { f32::MAX },
            clip_state: initial_clip_state(&device.clone().without_autodiff()),
            unchecked: 0,
        })
    }

    /// Burn's version of `config.rule` with every option at Burn's default, and only the clip of `config`.
    pub fn burn_defaults(config: &OptimizerConfig, device: &Device) -> Result<Self, InvalidOption> {
        Ok(Self { optimizer: builtin::defaults(config.rule)?, ..Self::new(config, device)? })
    }

    /// One step at the rate `lr`. From the first non-finite gradient on, steps change nothing:
    /// ask [`check`](Self::check) before trusting the result.
    pub fn step<M: Module>(&mut self, lr: f64, module: &mut M, gradient: Gradient) {
        let Gradient(mut gradients) = gradient;
        let mut present = Vec::from_iter(gradients.iter_mut().flatten());
        self.clip_state = next_clip_state(&mut present, self.max_norm, self.clip_state.clone());

        // Burn's rules cannot skip a step on the device, so for them the host waits and reads the state.
        let mut clip_state = self.clip_state.clone();
        if self.optimizer.skips_on_device() {
            self.unchecked += 1;
        } else {
            clip_state = clip_state.to_device(&flex());
            if skipped_steps(&clip_state) > 0 {
                return;
            }
        }
        let gradients = gradients.into_iter().enumerate();
        if is_cpu(&self.clip_state.device()) {
            return self.step_in_place(lr, module, gradients, &clip_state);
        }
        // A GPU steps all at once. If it is lost it panics, which must unwind to whoever reports it.
        let with_gradient = |(parameter, (index, gradient)): (NamedParameter, (usize, Option<Tensor<1>>))| {
            Some(FlatParameter { index, shape: parameter.shape, values: parameter.flat, gradient: gradient? })
        };
        let parameters =
            named_parameters(module).into_iter().zip(gradients).filter_map(with_gradient).collect();
        let mut stepped = BTreeMap::from_iter(self.optimizer.step(lr, parameters, &clip_state));
        let mut indices = 0..;
        let replace = |_, old| indices.next().and_then(|index| stepped.remove(&index)).unwrap_or(old);
        *module = map_parameters(module.clone(), replace);
    }

    /// Taking the module, and not a clone of it, lets the CPU update its parameters in place.
    fn step_in_place<M: Module>(
        &mut self,
        lr: f64,
        module: &mut M,
        mut gradients: impl Iterator<Item = (usize, Option<Tensor<1>>)>,
        clip_state: &Tensor<1>,
    ) {
        // A panic cannot unwind while the module is taken apart, so it waits until that is whole again.
        let mut panic = None;
        let step = |shape: Shape, values| {
            let Some((index, Some(gradient))) = gradients.next().filter(|_| panic.is_none()) else {
                return values;
            };
            let size = shape.num_elements();
            let parameter = FlatParameter { index, shape, values, gradient };
            let step = || self.optimizer.step(lr, vec![parameter], clip_state).remove(0).1.reshape([size]);
            catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|cause| {
                panic = Some(cause);
                Tensor::full([size], f32::NAN, &clip_state.device())
            })
        };
        replace_with::replace_with_or_abort(module, |module| map_parameters(module, step));
        if let Some(cause) = panic {
            resume_unwind(cause);
        }
    }

    /// Fails if a step has been skipped. On a GPU it waits for the device, so call it with a metric.
    pub fn check(&mut self) -> Result<(), NonFinite> {
        let skipped = skipped_steps(&self.clip_state);
        self.optimizer.rewind(skipped.min(std::mem::take(&mut self.unchecked)));
        if skipped == 0 { Ok(()) } else { Err(NonFinite { refused: skipped as u64 }) }
    }

    /// Reads the state for `module` back from the device. A key is `parameter/entry`, as in
    /// `core.weight/moment0`.
    ///
    /// # Panics
    /// If the optimizer has stepped a module with more parameters.
    pub fn state_dict(&self, module: &impl Module) -> StateDict {
        let parameters = named_parameters(module);
        let by_name = |key: &str| {
            let (index, entry) = key.split_once('.')?;
            Some(format!(
                "{}/{}{entry}",
                parameters.get(index.parse::<usize>().ok()?)?.name,
                self.entry_prefix
            ))
        };
        let rename = |(key, data): (String, _)| (by_name(&key).expect("it has stepped this module"), data);
        self.optimizer.save().into_iter().map(rename).collect()
    }

    /// Restores what [`state_dict`](Self::state_dict) gave, on any device and in any order of the fields.
    pub fn load_state_dict(&mut self, module: &impl Module, state: StateDict) -> Result<(), LoadError> {
        let parameters = named_parameters(module);
        let rename = |(key, data): (String, _)| {
            let (name, entry) = key.split_once('/').unwrap_or_default();
            let Some(index) =
                parameters.iter().position(|parameter| parameter.name == name && !entry.is_empty())
            else {
                return Err(LoadError(format!("the model has no parameter for its optimizer state `{key}`")));
            };
            Ok((format!("{index}.{}", entry.strip_prefix(&self.entry_prefix).ok_or_else(other_rule)?), data))
        };
        let state = state.into_iter().map(rename).collect::<Result<_, _>>()?;
        self.optimizer.load(state, &self.clip_state.device())
    }
}

fn skipped_steps(clip_state: &Tensor<1>) -> usize {
    values(clip_state.clone())[1] as usize
}

impl OptimizerConfig {
    /// Refuses a value that is out of range, or that Burn's rule cannot express under `builtin`.
    pub fn validate(&self) -> Result<(), InvalidOption> {
        if self.rule == Rule::Custom && !self.builtin {
            self.resolve().map(drop)
        } else {
            self.build().map(drop)
        }
    }

    fn build(&self) -> Result<Box<dyn DynOptimizer>, InvalidOption> {
        if self.builtin { builtin::build(self) } else { RuleOptimizer::new(self).map(dyn_optimizer::ours) }
    }
}
