//! Trained weights apart from their training: for inference, for export, and as a start for other runs.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use foveate_env::data::{DataRecord, has_extension};

use super::checkpoint::Checkpoint;
use super::folder::{Run, Weights};
use super::saved::SavedModel;
use super::tensors::{from_safetensors, to_safetensors};
use crate::config::Config;
use crate::error::require;
use crate::files;
use crate::keys::LoadMode;
use crate::keys::entries::{BUILTIN_NAME, PRETRAINED_NAME};
use crate::outputs::Inputs;

/// The keys of an exported file's metadata.
const CONFIG: &str = "config";
const ENCODER: &str = "encoder";
/// Extensions that would promise another format.
const OTHER_FORMATS: &str =
    "onnx pt pth pt2 ckpt pkl pickle npy npz h5 hdf5 keras pb tflite gguf mlmodel mpk bpk json";

/// The exported file of a tracker that comes with the program.
pub(crate) fn shipped(name: &Path) -> Option<&'static [u8]> {
    match name.to_str()? {
        BUILTIN_NAME => Some(include_bytes!("../../weights/builtin.safetensors")),
        PRETRAINED_NAME => Some(include_bytes!("../../weights/pretrained.safetensors")),
        _ => None,
    }
}

/// The model of a run folder, or a shipped tracker.
pub(crate) fn load_model(source: &Path, which: Weights) -> Result<SavedModel> {
    shipped(source).map_or_else(|| Run::open(source)?.model(which), exported_model)
}

fn exported_model(bytes: &[u8]) -> Result<SavedModel> {
    let (weights, metadata) = from_safetensors(bytes)?;
    let mut data = DataRecord::default();
    data.encoder = metadata.get(ENCODER).map(|record| serde_json::from_str(record)).transpose()?;
    Ok(SavedModel {
        config: Config::from_saved(&metadata[CONFIG])?,
        weights,
        classes: Vec::new(),
        temperature: None,
        data,
    })
}

/// Writes the weights of a run folder or of a shipped tracker, as [`Run::export`] does.
pub fn export(source: &Path, weights: Weights, file: &Path) -> Result<()> {
    let Some(bytes) = shipped(source) else { return Run::open(source)?.export(weights, file) };
    require_name_for_export(&Inputs::default(), file)?;
    files::write(file, bytes)
}

fn require_name_for_export(inputs: &Inputs, file: &Path) -> Result<()> {
    inputs.require_replaceable(file)?;
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    require!(
        !has_extension(file, OTHER_FORMATS),
        "{}: `export` writes safetensors, and no .{extension} file: name it .safetensors",
        file.display()
    );
    Ok(())
}

impl Run {
    /// Writes saved weights as safetensors, with the config and any encoder's checksum in the metadata.
    pub fn export(&self, weights: Weights, file: &Path) -> Result<()> {
        require_name_for_export(&self.as_input(), file)?;
        let model = self.model(weights)?;
        let mut metadata = HashMap::from([(CONFIG.to_owned(), model.config.for_export())]);
        if let Some(record) = &model.data.encoder {
            metadata.insert(ENCODER.to_owned(), serde_json::to_string(record)?);
        }
        files::write(file, to_safetensors(&model.weights, metadata)?)
    }

    pub(crate) fn model(&self, which: Weights) -> Result<SavedModel> {
        let Checkpoint { config, data, state, .. } =
            self.checkpoint(which, self.config(), LoadMode::AsSaved)?;
        Ok(SavedModel {
            config,
            weights: state.weights,
            classes: state.classes,
            temperature: state.temperature,
            data,
        })
    }
}
