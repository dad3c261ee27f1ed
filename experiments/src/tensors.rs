//! Named tensors as safetensors, with metadata.

use std::collections::HashMap;

use anyhow::{Context, Result};
use burn::tensor::{DType, TensorData};
use foveate_models::nn::state_dict::StateDict;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

/// Beside our own, those that a custom optimizer's state may have.
const DTYPES: [(DType, Dtype); 9] = [
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::I64, Dtype::I64),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
    (DType::I32, Dtype::I32),
    (DType::U64, Dtype::U64),
    (DType::U32, Dtype::U32),
    (DType::U8, Dtype::U8),
];

pub(crate) fn to_safetensors(tensors: &StateDict, metadata: HashMap<String, String>) -> Result<Vec<u8>> {
    let mut views = Vec::new();
    for (name, data) in tensors {
        let known = DTYPES.into_iter().find(|&(ours, _)| ours == data.dtype());
        let (_, dtype) =
            known.with_context(|| format!("cannot save `{name}`, which is {:?}", data.dtype()))?;
        views.push((name, TensorView::new(dtype, data.shape().to_vec(), data.as_bytes())?));
    }
    Ok(safetensors::serialize(views, Some(metadata))?)
}

pub(crate) fn from_safetensors(bytes: &[u8]) -> Result<(StateDict, HashMap<String, String>)> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let tensor = |(name, view): (&str, TensorView)| {
        let known = DTYPES.into_iter().find(|&(_, theirs)| theirs == view.dtype());
        let (dtype, _) = known.with_context(|| format!("its `{name}` is {:?}", view.dtype()))?;
        Ok((name.to_owned(), TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype)))
    };
    let tensors = SafeTensors::deserialize(bytes)?.iter().map(tensor).collect::<Result<_>>()?;
    Ok((tensors, header.metadata().clone().unwrap_or_default()))
}
