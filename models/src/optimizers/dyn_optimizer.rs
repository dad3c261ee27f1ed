//! An optimizer with the state of all its parameters, behind one interface for ours and Burn's.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use burn::optim::{Muon, Optimizer, RecordState, StateSink, StateSource};
use burn::prelude::*;

use super::muon::is_matrix;
use super::rule_optimizer::{FlatParameter, RuleOptimizer, RuleState};
use crate::nn::state_dict::{LoadError, StateDict};
use crate::ops::values;

/// Parameters are known by their index in visiting order, and saved entries as `index.entry`.
pub(super) trait DynOptimizer: Send {
    /// The new values of the `parameters` by their indices, unless `clip_state` skips the step.
    fn step(
        &mut self,
        lr: f64,
        parameters: Vec<FlatParameter>,
        clip_state: &Tensor<1>,
    ) -> Vec<(usize, Tensor<1>)>;

    /// Whether the device skips a step by itself. If not, the host must read the clip state first.
    fn skips_on_device(&self) -> bool;

    /// Takes back the count of `steps` that the device skipped.
    fn rewind(&mut self, steps: usize);

    fn save(&self) -> StateDict;

    fn load(&mut self, state: StateDict, device: &Device) -> Result<(), LoadError>;
}

pub(super) fn ours(optimizer: RuleOptimizer) -> Box<dyn DynOptimizer> {
    Box::new(Ours { optimizer, states: BTreeMap::new() })
}

pub(super) fn burns<O: Optimizer + 'static>(optimizer: O) -> Box<dyn DynOptimizer> {
    Box::new(Burns::<O, 1> { optimizer, states: BTreeMap::new() })
}

/// Burn's Muon takes only matrices.
pub(super) fn burns_muon(optimizer: Muon, rest: Box<dyn DynOptimizer>) -> Box<dyn DynOptimizer> {
    Box::new(BurnsMuon { matrices: Burns { optimizer, states: BTreeMap::new() }, rest })
}

struct Ours {
    optimizer: RuleOptimizer,
    states: BTreeMap<usize, RuleState>,
}

impl DynOptimizer for Ours {
    fn step(
        &mut self,
        lr: f64,
        parameters: Vec<FlatParameter>,
        clip_state: &Tensor<1>,
    ) -> Vec<(usize, Tensor<1>)> {
        self.optimizer.step_clipped(lr, parameters, &mut self.states, clip_state)
    }

    fn skips_on_device(&self) -> bool {
        true
    }

    fn rewind(&mut self, steps: usize) {
        self.states.values_mut().for_each(|state| state.steps = state.steps.saturating_sub(steps));
    }

    fn save(&self) -> StateDict {
        flatten(&self.states)
    }

    fn load(&mut self, state: StateDict, device: &Device) -> Result<(), LoadError> {
        self.states = unflatten(state, device)?;
        Ok(())
    }
}

/// It sees each parameter as a vector if `D` is 1, and as a matrix if it is 2.
struct Burns<O: Optimizer, const D: usize> {
    optimizer: O,
    states: BTreeMap<usize, O::State<D>>,
}

impl<O: Optimizer, const D: usize> DynOptimizer for Burns<O, D> {
    fn step(
        &mut self,
        lr: f64,
        parameters: Vec<FlatParameter>,
        clip_state: &Tensor<1>,
    ) -> Vec<(usize, Tensor<1>)> {
        let scale = values(clip_state.clone())[0];
        let step = |FlatParameter { index, rows, values, gradient }| {
            let gradient = if scale < 1.0 { gradient * scale } else { gradient };
            let mut shape = [rows as i32; D];
            shape[D - 1] = -1;
            let state = self.states.remove(&index);
            let (values, state) =
                self.optimizer.step(lr, values.reshape(shape), gradient.reshape(shape), state);
            self.states.extend(state.map(|state| (index, state)));
            (index, values.reshape([-1]))
        };
        parameters.into_iter().map(step).collect()
    }

    fn skips_on_device(&self) -> bool {
        false
    }

    fn rewind(&mut self, _: usize) {}

    fn save(&self) -> StateDict {
        flatten(&self.states)
    }

    fn load(&mut self, state: StateDict, device: &Device) -> Result<(), LoadError> {
        self.states = unflatten(state, device)?;
        Ok(())
    }
}

struct BurnsMuon {
    matrices: Burns<Muon, 2>,
    rest: Box<dyn DynOptimizer>,
}

impl DynOptimizer for BurnsMuon {
    fn step(
        &mut self,
        lr: f64,
        parameters: Vec<FlatParameter>,
        clip_state: &Tensor<1>,
    ) -> Vec<(usize, Tensor<1>)> {
        let (matrices, rest) =
            parameters.into_iter().partition(|parameter| is_matrix(&parameter.values, parameter.rows));
        let mut stepped = self.matrices.step(lr, matrices, clip_state);
        stepped.extend(self.rest.step(lr, rest, clip_state));
        stepped
    }

    fn skips_on_device(&self) -> bool {
        false
    }

    fn rewind(&mut self, _: usize) {}

    fn save(&self) -> StateDict {
        self.matrices.save().into_iter().chain(self.rest.save()).collect()
    }

    fn load(&mut self, state: StateDict, device: &Device) -> Result<(), LoadError> {
        let (matrices, rest) = state.into_iter().partition(|(name, _)| name.ends_with(".velocity"));
        self.matrices.load(matrices, device)?;
        self.rest.load(rest, device)
    }
}

/// The only scalars of these rules are counts of steps.
fn flatten<S: RecordState>(states: &BTreeMap<usize, S>) -> StateDict {
    let mut sink = StateSink::default();
    states.iter().for_each(|(index, state)| state.state_flatten(&index.to_string(), &mut sink));
    let count = |(name, steps)| (name, TensorData::from([i64::try_from(steps).expect("a count of steps")]));
    sink.scalars.into_iter().map(count).chain(sink.tensors).collect()
}

/// Burn's own loader uses the default device and drops what it cannot read. This one does neither.
fn unflatten<S: RecordState>(saved: StateDict, device: &Device) -> Result<BTreeMap<usize, S>, LoadError> {
    let other_rule = || LoadError("its optimizer state belongs to another rule".to_owned());
    let count = |data: &TensorData| data.as_slice::<i64>().ok().and_then(|counts| counts.first().copied());
    let counts = saved.iter().filter_map(|(name, data)| Some((name.clone(), (count(data)? as usize).into())));
    let mut source = StateSource::new(counts.collect());
    saved.iter().for_each(|(name, data)| source.insert_tensor(name.clone(), data.clone()));

    let mut states = BTreeMap::new();
    for name in saved.keys() {
        let prefix = name.split('.').next().unwrap_or_default();
        let index = prefix.parse().map_err(|_| other_rule())?;
        if let Entry::Vacant(entry) = states.entry(index) {
            entry.insert(S::state_unflatten(prefix, &mut source, device).ok_or_else(other_rule)?);
        }
    }
    flatten(&states).keys().eq(saved.keys()).then_some(states).ok_or_else(other_rule)
}
