//! An optimizer's state as named tensors, each called `index.entry` after its parameter.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use burn::optim::{RecordState, StateSink, StateSource};
use burn::prelude::*;
use burn::tensor::DType;
use burn_pack::Scalar;

use crate::nn::state_dict::{LoadError, StateDict};

pub(super) fn other_rule() -> LoadError {
    LoadError("its optimizer state belongs to another rule".to_owned())
}

pub(super) fn flatten<S: RecordState>(states: &BTreeMap<usize, S>) -> StateDict {
    let mut sink = StateSink::default();
    states.iter().for_each(|(index, state)| state.state_flatten(&index.to_string(), &mut sink));
    sink.scalars.into_iter().map(|(name, scalar)| (name, to_tensor(scalar))).chain(sink.tensors).collect()
}

/// Burn's own loader uses the default device and drops what it cannot read. This one does neither.
pub(super) fn unflatten<S: RecordState>(
    saved: StateDict,
    device: &Device,
) -> Result<BTreeMap<usize, S>, LoadError> {
    let scalars = saved.iter().filter_map(|(name, data)| Some((name.clone(), to_scalar(data)?)));
    let mut source = StateSource::new(scalars.collect());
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

fn to_tensor(scalar: Scalar) -> TensorData {
    match scalar {
        Scalar::Int(number) => [number].into(),
        Scalar::UInt(number) => i64::try_from(number).map_or([number].into(), |count| [count].into()),
        Scalar::Float(number) => [number].into(),
        Scalar::Bool(flag) => [u8::from(flag)].into(),
    }
}

fn to_scalar(data: &TensorData) -> Option<Scalar> {
    Some(match data.dtype() {
        DType::I64 => Scalar::Int(data.iter().next()?),
        DType::U64 => Scalar::UInt(data.iter().next()?),
        DType::F64 => Scalar::Float(data.iter().next()?),
        DType::U8 => Scalar::Bool(data.iter::<u8>().next()? > 0),
        _ => return None,
    })
}
