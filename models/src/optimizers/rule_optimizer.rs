//! Our rules as Burn optimizers.

use std::collections::BTreeMap;

use burn::optim::{Optimizer, RecordState, StateSink, StateSource};
use burn::prelude::*;

use super::config::{InvalidOption, OptimizerConfig};
use super::muon;
use super::rules::{Hyperparameters, Rule, UpdateRule};
use crate::ops::optimizer::Parameter;
use crate::ops::optimizer::{apply, initial_clip_state};

/// One of our [`Rule`]s, or your own, behind Burn's [`Optimizer`] trait. It never calls Burn's own rules.
#[derive(Clone, Debug)]
pub struct RuleOptimizer<R = Rule> {
    rule: R,
    options: Hyperparameters,
    /// Whether matrices take Muon's step.
    orthogonalises: bool,
}

/// What a rule remembers of one parameter.
#[derive(Clone, Debug)]
pub struct RuleState {
    pub(super) steps: usize,
    pub(super) moments: Vec<Tensor<1>>,
}

/// A flat parameter, and its gradient.
pub(super) struct FlatParameter {
    /// Its place in visiting order.
    pub(super) index: usize,
    pub(super) shape: Shape,
    pub(super) values: Tensor<1>,
    pub(super) gradient: Tensor<1>,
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
        if config.rule == Rule::Custom {
            let cause =
                "is custom, which needs a program that gives its optimizer to `Setup::with_optimizer`";
            return Err(InvalidOption::new("rule", cause));
        }
        Ok(Self { orthogonalises: config.rule == Rule::Muon, ..Self::with_rule(config.rule, config)? })
    }
}

impl<R: UpdateRule> RuleOptimizer<R> {
    /// `rule`, with the options of `config`.
    pub fn with_rule(rule: R, config: &OptimizerConfig) -> Result<Self, InvalidOption> {
        Ok(Self { rule, options: config.resolve()?, orthogonalises: false })
    }

    /// Whether it could have written `state`.
    pub(super) fn fits(&self, state: &RuleState) -> bool {
        self.orthogonalises || state.moments.len() == self.rule.slots()
    }

    /// A step that the device scales or skips, as `clip_state` says. It gives the new values by their indices.
    pub(super) fn step_clipped(
        &self,
        lr: f64,
        parameters: Vec<FlatParameter>,
        states: &mut BTreeMap<usize, RuleState>,
        clip_state: &Tensor<1>,
    ) -> Vec<(usize, Tensor<1>)> {
        // Parameters that have made equally many steps, under the same rule, take this one together.
        let mut groups = BTreeMap::<_, (Vec<_>, Vec<_>, Vec<_>)>::new();
        for FlatParameter { index, shape, values, gradient } in parameters {
            let is_muon = self.orthogonalises && muon::is_matrix(&shape);
            let slots = if is_muon { 1 } else { self.rule.slots() };
            let initial =
                || RuleState { steps: 0, moments: (0..slots).map(|_| values.zeros_like()).collect() };
            let RuleState { steps, moments } = states.remove(&index).unwrap_or_else(initial);
            let parameter = Parameter { values: std::iter::once(values).chain(moments).collect(), gradient };
            groups.entry((steps + 1, is_muon)).or_default().extend([(index, shape[0], parameter)]);
        }
        let mut results = Vec::new();
        for ((count, is_muon), (indices, rows, group)) in groups {
            let step = Hyperparameters { lr, count, ..self.options };
            let stepped = match is_muon {
                true => muon::step(&step, group, &rows, clip_state),
                false => apply(
                    &|values, g, norm| self.rule.update(&step, values, g, norm),
                    group,
                    clip_state.clone(),
                ),
            };
            for (index, mut values) in indices.into_iter().zip(stepped) {
                states.insert(index, RuleState { steps: count, moments: values.split_off(1) });
                results.push((index, values.remove(0)));
            }
        }
        results
    }
}

impl<R: UpdateRule + Clone> Optimizer for RuleOptimizer<R> {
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
        let parameter = FlatParameter {
            index: 0,
            shape: shape.into(),
            values: tensor.reshape([-1]),
            gradient: grad.reshape([-1]),
        };
        let mut states = BTreeMap::from_iter(state.map(|state| (0, state)));
        let (_, tensor) = self.step_clipped(lr, vec![parameter], &mut states, &clip_state).remove(0);
        (tensor.reshape(shape), states.remove(&0))
    }

    fn to_device<const D: usize>(state: RuleState, device: &Device) -> RuleState {
        RuleState {
            moments: state.moments.into_iter().map(|moment| moment.to_device(device)).collect(),
            ..state
        }
    }
}
