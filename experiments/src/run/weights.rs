//! Trained weights apart from their training: for inference, for export, and as a start for other runs.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::has_extension;

use super::checkpoint::Checkpoint;
use super::folder::{Run, Weights};
use super::saved::SavedModel;
use crate::config::Config;
use crate::error::require;
use crate::exported::{Exported, shipped};
use crate::files;
use crate::keys::LoadMode;
use crate::outputs::Inputs;

/// Extensions that would promise another format.
const OTHER_FORMATS: &str =
    "onnx pt pth pt2 ckpt pkl pickle npy npz h5 hdf5 keras pb tflite gguf mlmodel mpk bpk json";

/// The model of a run folder, or a shipped tracker.
pub(crate) fn load_model(source: &Path, which: Weights) -> Result<SavedModel> {
    shipped(source).map_or_else(|| Run::open(source)?.model(which), exported_model)
}

fn exported_model(bytes: &[u8]) -> Result<SavedModel> {
    let Exported { weights, config, data } = Exported::parse(bytes)?;
    Ok(SavedModel {
        config: Config::from_saved(&config)?,
        weights,
        classes: Vec::new(),
        temperature: None,
        threshold: None,
        decisions: None,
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
        let SavedModel { config, weights, data, .. } = self.model(weights)?;
        files::write(file, Exported { weights, config: config.for_export(), data }.into_bytes()?)
    }

    pub(crate) fn model(&self, which: Weights) -> Result<SavedModel> {
        let Checkpoint { config, data, state, .. } =
            self.checkpoint(which, self.config(), LoadMode::AsSaved)?;
        Ok(SavedModel {
            config,
            weights: state.weights,
            classes: state.classes,
            temperature: state.temperature,
            threshold: state.threshold,
            decisions: state.decisions,
            data,
        })
    }
}
