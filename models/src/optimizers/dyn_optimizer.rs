//! An optimizer with the state of all its parameters, behind one interface for ours and Burn's.

use std::collections::BTreeMap;

use burn::optim::{Optimizer, RecordState, StateSink, StateSource};
use burn::prelude::*;

use super::rule_optimizer::{RuleOptimizer, RuleState};
use crate::nn::state_dict::{LoadError, StateDict};
use crate::ops::values;

pub(super) trait DynOptimizer: Send {
    /// Steps parameter number `index`, unless `gate` refuses.
    fn step(
        &mut self,
        index: usize,
        lr: f64,
        parameter: Tensor<1>,
        gradient: Tensor<1>,
        gate: &Tensor<1>,
    ) -> Tensor<1>;

    /// Whether the device obeys the gate by itself. If not, the host must read the gate first.
    fn obeys_gate(&self) -> bool;

    /// Takes back the count of `steps` that the device refused.
    fn rewind(&mut self, steps: usize);

    fn save(&self) -> StateDict;

    fn load(&mut self, record: StateDict, device: &Device) -> Result<(), LoadError>;
}

pub(super) fn ours(optimizer: RuleOptimizer) -> Box<dyn DynOptimizer> {
    Box::new(Ours(optimizer, BTreeMap::new()))
}

pub(super) fn builtin<O: Optimizer + 'static>(optimizer: O) -> Box<dyn DynOptimizer> {
    Box::new(Builtin(optimizer, BTreeMap::new()))
}

struct Ours(RuleOptimizer, BTreeMap<usize, RuleState>);

impl DynOptimizer for Ours {
    fn step(
        &mut self,
        index: usize,
        lr: f64,
        parameter: Tensor<1>,
        gradient: Tensor<1>,
        gate: &Tensor<1>,
    ) -> Tensor<1> {
        let (parameter, state) =
            self.0.step_gated(lr, parameter, gradient, self.1.remove(&index), gate.clone());
        self.1.insert(index, state);
        parameter
    }

    fn obeys_gate(&self) -> bool {
        true
    }

    fn rewind(&mut self, steps: usize) {
        self.1.values_mut().for_each(|state| state.steps = state.steps.saturating_sub(steps));
    }

    fn save(&self) -> StateDict {
        flatten(&self.1)
    }

    fn load(&mut self, record: StateDict, device: &Device) -> Result<(), LoadError> {
        unflatten(record, device).map(|states| self.1 = states)
    }
}

struct Builtin<O: Optimizer>(O, BTreeMap<usize, O::State<1>>);

impl<O: Optimizer> DynOptimizer for Builtin<O> {
    fn step(
        &mut self,
        index: usize,
        lr: f64,
        parameter: Tensor<1>,
        gradient: Tensor<1>,
        gate: &Tensor<1>,
    ) -> Tensor<1> {
        let scale = values(gate.clone())[0];
        let gradient = if scale < 1.0 { gradient * scale } else { gradient };
        let (parameter, state) = self.0.step(lr, parameter, gradient, self.1.remove(&index));
        self.1.extend(state.map(|state| (index, state)));
        parameter
    }

    fn obeys_gate(&self) -> bool {
        false
    }

    fn rewind(&mut self, _: usize) {}

    fn save(&self) -> StateDict {
        flatten(&self.1)
    }

    fn load(&mut self, record: StateDict, device: &Device) -> Result<(), LoadError> {
        unflatten(record, device).map(|states| self.1 = states)
    }
}

/// Names start with the parameter's index. The only scalars of these rules are counts of steps.
fn flatten<S: RecordState>(states: &BTreeMap<usize, S>) -> StateDict {
    let mut sink = StateSink::default();
    states.iter().for_each(|(index, state)| state.state_flatten(&index.to_string(), &mut sink));
    let count = |(name, steps)| (name, TensorData::from([i64::try_from(steps).expect("a count of steps")]));
    sink.scalars.into_iter().map(count).chain(sink.tensors).collect()
}

/// Burn's own loader uses the default device and drops what it cannot read. This one does neither.
fn unflatten<S: RecordState>(record: StateDict, device: &Device) -> Result<BTreeMap<usize, S>, LoadError> {
    let foreign = || LoadError("its optimizer state belongs to another rule".to_owned());
    let count = |data: &TensorData| data.as_slice::<i64>().ok().and_then(|counts| counts.first().copied());
    let counts =
        record.iter().filter_map(|(name, data)| Some((name.clone(), (count(data)? as usize).into())));
    let mut source = StateSource::new(counts.collect());
    record.iter().for_each(|(name, data)| source.insert_tensor(name.clone(), data.clone()));

    let mut states = BTreeMap::new();
    for name in record.keys() {
        let prefix = name.split('.').next().unwrap_or_default();
        let index = prefix.parse().map_err(|_| foreign())?;
        if let std::collections::btree_map::Entry::Vacant(entry) = states.entry(index) {
            entry.insert(S::state_unflatten(prefix, &mut source, device).ok_or_else(foreign)?);
        }
    }
    flatten(&states).keys().eq(record.keys()).then_some(states).ok_or_else(foreign)
}
