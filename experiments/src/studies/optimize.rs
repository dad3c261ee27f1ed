//! Applies a rule to given gradients.

use std::path::Path;

use anyhow::Result;
use burn::module::Param;
use burn::prelude::*;
use foveate_models::ops::values;
use foveate_models::optimizers::{CustomOptimizer, Gradient, ModuleOptimizer, OptimizerConfig};
use serde::Deserialize;

use crate::config::{Config, Difference};
use crate::error::{bad_input, require};
use crate::files;
use crate::train::Setup;

#[derive(Deserialize)]
struct Input {
    params: Vec<f32>,
    gradients: Vec<Vec<f32>>,
}

/// Reads `{"params": […], "gradients": [[…], …]}`, and returns the stored parameters after each step.
pub fn run(rule: &str, overrides: &[String], file: &Path, setup: &Setup) -> Result<Vec<Vec<f32>>> {
    let config = options(rule, overrides)?;
    let Input { params, gradients } = files::read_json(file)?;
    let name = file.display();
    require!(!params.is_empty(), "{name}: `params` is empty");
    require!(params.iter().all(|value| value.is_finite()), "{name}: `params` is not finite in float32");
    let mut optimizer = VectorOptimizer::new(
        &config,
        &params,
        gradients.len() as u64,
        setup.optimizer.as_ref(),
        &setup.device,
    )?;
    let step = |(gradient, number): (&Vec<f32>, u64)| {
        let has = gradient.len();
        let needs = params.len();
        require!(has == needs, "{name}: gradient {number} has {has} numbers, and `params` has {needs}");
        optimizer
            .step(gradient)
            .ok_or_else(|| bad_input!("{name}: gradient {number}, or its step, is not finite in float32"))
    };
    gradients.iter().zip(1..).map(step).collect()
}

/// The defaults of `rule`, with overrides of the form `optimizer.key=value`.
pub(crate) fn options(rule: &str, overrides: &[String]) -> Result<OptimizerConfig> {
    let config = Config::load("track", &["train.examples=1"])?.without_section("optimizer")?;
    let changed = config.with(&[&[format!("optimizer.rule={rule}")], overrides].concat())?;
    for Difference { key, .. } in config.differences(&changed) {
        require!(key.starts_with("optimizer."), "`{key}` has no effect here: only `optimizer` keys do");
    }
    Ok(changed.trainer().optimizer)
}

/// A bare vector under an optimizer.
pub(crate) struct VectorOptimizer {
    config: OptimizerConfig,
    optimizer: ModuleOptimizer,
    position: Param<Tensor<1>>,
    device: Device,
    steps: std::ops::Range<u64>,
}

impl VectorOptimizer {
    pub(crate) fn new(
        config: &OptimizerConfig,
        start: &[f32],
        steps: u64,
        custom: Option<&CustomOptimizer>,
        device: &Device,
    ) -> Result<Self> {
        let position = Param::from_tensor(Tensor::from_data(start, &device.clone().autodiff()));
        Ok(Self {
            config: *config,
            optimizer: ModuleOptimizer::with_custom(config, custom, device)?,
            position,
            device: device.clone(),
            steps: 0..steps,
        })
    }

    /// The new position, unless it or the gradient is not finite.
    pub(crate) fn step(&mut self, gradient: &[f32]) -> Option<Vec<f32>> {
        let lr = self.config.rate(self.steps.next()?, self.steps.end);
        self.optimizer.step(
            lr,
            &mut self.position,
            Gradient(vec![Some(Tensor::from_data(gradient, &self.device))]),
        );
        self.optimizer.check().ok()?;
        Some(values(self.position.val())).filter(|position| position.iter().all(|value| value.is_finite()))
    }
}
