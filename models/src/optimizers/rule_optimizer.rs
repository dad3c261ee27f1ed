//! Our rules as Burn optimizers.

use burn::optim::{Optimizer, RecordState, StateSink, StateSource};
use burn::prelude::*;

use super::config::{InvalidOption, OptimizerConfig};
use super::muon;
use super::rules::{Hyperparameters, Rule};
use crate::ops::optimizer::{apply, initial_clip_state};
use crate::ops::program::Program;

/// One of our [`Rule`]s behind Burn's [`Optimizer`] trait. It never calls Burn's own rules.
#[derive(Clone, Debug)]
pub struct RuleOptimizer {
    rule: Rule,
    options: Hyperparameters,
}

/// What a rule remembers of one parameter.
#[derive(Clone, Debug)]
pub struct RuleState {
    pub(super) steps: usize,
    moments: Vec<Tensor<1>>,
}

// Burn's derive for this trait works only inside burn-optim.
impl RecordState for RuleState {
    fn state_flatten(&self, prefix: &str, sink: &mut StateSink) {
        sink.push_scalar(prefix, "steps", self.steps.into());
        for (slot, moment) in self.moments.iter().enumerate() {
            sink.push_tensor(prefix, &format!("moment{slot}"), moment.to_data());
        }
    }

    fn state_unflatten(prefix: &str, source: &mut StateSource, device: &Device) -> Option<Self> {
        let steps = source.take_scalar(prefix, "steps")?.try_into().ok()?;
        let moments = (0..).map_while(|slot| source.take_tensor(prefix, &format!("moment{slot}")));
        Some(Self { steps, moments: moments.map(|data| Tensor::from_data(data, device)).collect() })
    }
}

impl RuleOptimizer {
    /// Takes the rule and its options from `config`. The rate comes with each step.
    pub fn new(config: &OptimizerConfig) -> Result<Self, InvalidOption> {
        Ok(Self { rule: config.rule, options: config.resolve()? })
    }

    /// A step that the device scales or skips, as `clip_state` says. The flat `parameter` has so many `rows`.
    pub(super) fn step_clipped(
        &self,
        lr: f64,
        rows: usize,
        parameter: Tensor<1>,
        gradient: Tensor<1>,
        state: Option<RuleState>,
        clip_state: Tensor<1>,
    ) -> (Tensor<1>, RuleState) {
        let (slots, update) = self.rule.definition();
        let is_muon = self.rule == Rule::Muon && muon::is_matrix(&parameter, rows);
        let slots = if is_muon { 1 } else { slots };
        let initial =
            || RuleState { steps: 0, moments: (0..slots).map(|_| parameter.zeros_like()).collect() };
        let RuleState { steps, moments } = state.unwrap_or_else(initial);
        let step = Hyperparameters { lr, count: steps + 1, ..self.options };
        let values = std::iter::once(parameter).chain(moments).collect();
        let mut values = if is_muon {
            muon::step(&step, rows, values, gradient, clip_state)
        } else {
            apply(
                &Program::record(1 + slots, |values, g| update(&step, values, g)),
                values,
                gradient,
                clip_state,
            )
        };
        (values.remove(0), RuleState { steps: step.count, moments: values })
    }
}

impl Optimizer for RuleOptimizer {
    type State<const D: usize> = RuleState;

    fn step<const D: usize>(
        &self,
        lr: f64,
        tensor: Tensor<D>,
        grad: Tensor<D>,
        state: Option<RuleState>,
    ) -> (Tensor<D>, Option<RuleState>) {
        let shape = tensor.dims();
        let clip_state = initial_clip_state(&tensor.device());
        let (tensor, state) =
            self.step_clipped(lr, shape[0], tensor.reshape([-1]), grad.reshape([-1]), state, clip_state);
        (tensor.reshape(shape), Some(state))
    }

    fn to_device<const D: usize>(state: RuleState, device: &Device) -> RuleState {
        RuleState {
            moments: state.moments.into_iter().map(|moment| moment.to_device(device)).collect(),
            ..state
        }
    }
}
