//! An optimizer with the state of all its parameters, behind one interface for ours and Burn's.

use std::collections::BTreeMap;

use burn::optim::{Muon, Optimizer};
use burn::prelude::*;

use super::muon::is_matrix;
use super::rule_optimizer::{FlatParameter, RuleOptimizer, RuleState};
use super::rules::UpdateRule;
use super::saved_state::{flatten, other_rule, unflatten};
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

pub(super) fn ours<R: UpdateRule>(optimizer: RuleOptimizer<R>) -> Box<dyn DynOptimizer> {
    Box::new(Ours { optimizer, states: BTreeMap::new() })
}

/// It sees every parameter as a vector.
pub(super) fn burns<O: Optimizer + 'static>(optimizer: O) -> Box<dyn DynOptimizer> {
    with_axes::<O, 1>(optimizer)
}

/// Burn's Muon takes only matrices.
pub(super) fn burns_muon(optimizer: Muon, rest: Box<dyn DynOptimizer>) -> Box<dyn DynOptimizer> {
    Box::new(Partition {
        parts: vec![with_axes::<_, 2>(optimizer), rest],
        part_of: |shape| usize::from(!is_matrix(shape)),
        saved_name: |_, name| name,
        from_saved: |name| Some((usize::from(!name.ends_with(".velocity")), name)),
    })
}

/// It sees every parameter in its own shape, up to four axes. The type of its state depends on their number, so a
/// saved entry's name ends with that.
pub(super) fn burns_by_rank<O: Optimizer + 'static>(optimizer: O) -> Box<dyn DynOptimizer> {
    let builders = [with_axes::<O, 1>, with_axes::<O, 2>, with_axes::<O, 3>, with_axes::<O, 4>];
    Box::new(Partition {
        parts: builders.map(|build| build(optimizer.clone())).into(),
        part_of: |shape| shape.num_dims().min(4) - 1,
        saved_name: |part, name| format!("{name}.rank{}", part + 1),
        from_saved: |name| {
            let (name, rank) = name.rsplit_once(".rank")?;
            Some((rank.parse::<usize>().ok()?.checked_sub(1)?, name.to_owned()))
        },
    })
}

fn with_axes<O: Optimizer + 'static, const D: usize>(optimizer: O) -> Box<dyn DynOptimizer> {
    Box::new(Burns::<O, D> { optimizer, states: BTreeMap::new() })
}

struct Ours<R> {
    optimizer: RuleOptimizer<R>,
    states: BTreeMap<usize, RuleState>,
}

impl<R: UpdateRule> DynOptimizer for Ours<R> {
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
        let states = unflatten(state, device)?;
        if !states.values().all(|state| self.optimizer.fits(state)) {
            return Err(other_rule());
        }
        self.states = states;
        Ok(())
    }
}

/// It sees each parameter with `D` axes, of which the last joins any further ones.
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
        let step = |FlatParameter { index, shape, values, gradient }| {
            let gradient = if scale < 1.0 { gradient * scale } else { gradient };
            let shape: [i32; D] =
                std::array::from_fn(|axis| if axis + 1 < D { shape[axis] as i32 } else { -1 });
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

/// Several of Burn's optimizers, each with its part of the parameters.
struct Partition {
    parts: Vec<Box<dyn DynOptimizer>>,
    part_of: fn(&Shape) -> usize,
    /// From a part's own name for an entry, and back.
    saved_name: fn(usize, String) -> String,
    from_saved: fn(String) -> Option<(usize, String)>,
}

impl DynOptimizer for Partition {
    fn step(
        &mut self,
        lr: f64,
        parameters: Vec<FlatParameter>,
        clip_state: &Tensor<1>,
    ) -> Vec<(usize, Tensor<1>)> {
        let step = |parameter: FlatParameter| {
            self.parts[(self.part_of)(&parameter.shape)].step(lr, vec![parameter], clip_state)
        };
        parameters.into_iter().flat_map(step).collect()
    }

    fn skips_on_device(&self) -> bool {
        false
    }

    fn rewind(&mut self, _: usize) {}

    fn save(&self) -> StateDict {
        let mut saved = StateDict::new();
        for (number, part) in self.parts.iter().enumerate() {
            saved.extend(part.save().into_iter().map(|(name, data)| ((self.saved_name)(number, name), data)));
        }
        saved
    }

    fn load(&mut self, state: StateDict, device: &Device) -> Result<(), LoadError> {
        let mut states = vec![StateDict::new(); self.parts.len()];
        for (name, data) in state {
            let (number, name) = (self.from_saved)(name).ok_or_else(other_rule)?;
            states.get_mut(number).ok_or_else(other_rule)?.insert(name, data);
        }
        self.parts.iter_mut().zip(states).try_for_each(|(part, state)| part.load(state, device))
    }
}
