//! Named tensors as safetensors, with one entry of metadata.

use anyhow::{Context, Result};
use burn::tensor::{DType, TensorData};
use foveate_models::nn::state_dict::StateDict;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

pub(super) fn to_safetensors(tensors: &StateDict, key: &str, metadata: String) -> Result<Vec<u8>> {
    let mut views = Vec::new();
    for (name, data) in tensors {
        let dtype = if data.dtype() == DType::I64 { Dtype::I64 } else { Dtype::F32 };
        views.push((name, TensorView::new(dtype, data.shape().to_vec(), data.as_bytes())?));
    }
    Ok(safetensors::serialize(views, Some([(key.to_owned(), metadata)].into()))?)
}

/// The tensors, and the metadata under `key`.
pub(super) fn from_safetensors(bytes: &[u8], key: &str) -> Result<(StateDict, String)> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let metadata =
        header.metadata().as_ref().and_then(|entries| entries.get(key)).context("it has no metadata")?;
    let tensor = |(name, view): (&str, TensorView)| {
        let dtype = if view.dtype() == Dtype::I64 { DType::I64 } else { DType::F32 };
        (name.to_owned(), TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype))
    };
    Ok((SafeTensors::deserialize(bytes)?.iter().map(tensor).collect(), metadata.clone()))
}
