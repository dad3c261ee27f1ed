//! Named tensors as safetensors, with metadata.

use std::collections::HashMap;

use anyhow::Result;
use burn::tensor::{DType, TensorData};
use foveate_models::nn::state_dict::StateDict;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

pub(super) fn to_safetensors(tensors: &StateDict, metadata: HashMap<String, String>) -> Result<Vec<u8>> {
    let mut views = Vec::new();
    for (name, data) in tensors {
        let dtype = match data.dtype() {
            DType::I64 => Dtype::I64,
            DType::F64 => Dtype::F64,
            _ => Dtype::F32,
        };
        views.push((name, TensorView::new(dtype, data.shape().to_vec(), data.as_bytes())?));
    }
    Ok(safetensors::serialize(views, Some(metadata))?)
}

pub(super) fn from_safetensors(bytes: &[u8]) -> Result<(StateDict, HashMap<String, String>)> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let tensor = |(name, view): (&str, TensorView)| {
        let dtype = match view.dtype() {
            Dtype::I64 => DType::I64,
            Dtype::F64 => DType::F64,
            _ => DType::F32,
        };
        (name.to_owned(), TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype))
    };
    Ok((
        SafeTensors::deserialize(bytes)?.iter().map(tensor).collect(),
        header.metadata().clone().unwrap_or_default(),
    ))
}
