//! The file that `export` writes: weights, with what is needed to use them. The shipped trackers are such files.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use foveate_env::data::DataRecord;
use foveate_models::nn::state_dict::StateDict;

use crate::error::bad_input;
use crate::keys::entries::{BUILTIN_NAME, PRETRAINED_NAME};
use crate::tensors::{from_safetensors, to_safetensors};

/// The keys of its metadata.
const CONFIG: &str = "config";
const ENCODER: &str = "encoder";

pub(crate) struct Exported {
    pub(crate) weights: StateDict,
    /// As TOML.
    pub(crate) config: String,
    /// Of this, the file keeps the encoder's record alone.
    pub(crate) data: DataRecord,
}

/// The exported file of a tracker that comes with the program.
pub(crate) fn shipped(name: &Path) -> Option<&'static [u8]> {
    match name.to_str()? {
        BUILTIN_NAME => Some(include_bytes!("../weights/builtin.safetensors")),
        PRETRAINED_NAME => Some(include_bytes!("../weights/pretrained.safetensors")),
        _ => None,
    }
}

impl Exported {
    /// A shipped tracker, or a file.
    pub(crate) fn open(source: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read(source)?);
        let exported = shipped(source).map_or_else(read, Self::parse);
        exported.map_err(|error| bad_input!("{} is no file that `export` wrote: {error}", source.display()))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let (weights, mut metadata) = from_safetensors(bytes)?;
        let mut data = DataRecord::default();
        data.encoder = metadata.get(ENCODER).map(|record| serde_json::from_str(record)).transpose()?;
        Ok(Self {
            weights,
            config: metadata.remove(CONFIG).ok_or_else(|| bad_input!("it has no config"))?,
            data,
        })
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        let mut metadata = HashMap::from([(CONFIG.to_owned(), self.config)]);
        if let Some(record) = &self.data.encoder {
            metadata.insert(ENCODER.to_owned(), serde_json::to_string(record)?);
        }
        to_safetensors(&self.weights, metadata)
    }
}
