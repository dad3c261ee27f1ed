//! The section `[model]`.

use foveate_models::Kernels;
use foveate_models::encoder::ConvSpec;
use foveate_models::nn::CellKind;
use foveate_models::policy::RamConfig;
use foveate_models::sensor::{Pooling, Retina};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSection {
    pub(crate) kind: Architecture,
    pub(crate) patch: usize,
    pub(crate) scales: usize,
    pub(crate) pooling: Pooling,
    pub(crate) patch_units: usize,
    pub(crate) gaze_units: usize,
    pub(crate) glimpse_units: usize,
    pub(crate) core: CellKind,
    pub(crate) hidden_units: usize,
    pub(crate) patch_gain: f64,
    pub(crate) gaze_scale: f64,
    pub(crate) location_std: f64,
    pub(crate) relative: bool,
    pub(crate) convolutions: Vec<ConvSpec>,
    pub(crate) context: usize,
    pub(crate) context_convolutions: Vec<ConvSpec>,
    pub(crate) span: f64,
    pub(crate) zoom: bool,
    pub(crate) zoom_rate: f64,
    pub(crate) aspect_rate: f64,
    pub(crate) turn: bool,
    pub(crate) classify: bool,
    pub(crate) matching: usize,
    pub(crate) memory: Vec<f64>,
    pub(crate) reach: f64,
    pub(crate) hidden: Vec<usize>,
    pub(crate) kernels: Kernels,
}

/// These fill the keys of other tasks, and those that are newer than a saved run.
impl Default for ModelSection {
    fn default() -> Self {
        Self {
            kind: Architecture::Ram,
            patch: 1,
            scales: 1,
            pooling: Pooling::Max,
            patch_units: 1,
            gaze_units: 1,
            glimpse_units: 1,
            core: CellKind::Lstm,
            hidden_units: 1,
            patch_gain: 1.0,
            gaze_scale: 1.0,
            location_std: 1.0,
            relative: false,
            convolutions: Vec::new(),
            context: 0,
            context_convolutions: Vec::new(),
            span: 0.0,
            zoom: false,
            zoom_rate: 1.0,
            aspect_rate: 1.0,
            turn: false,
            classify: false,
            matching: 0,
            memory: vec![0.0],
            reach: 1.0,
            hidden: Vec::new(),
            kernels: Kernels::Fused,
        }
    }
}

/// The network of a classifier or a tracker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Architecture {
    Ram,
    Dram,
    /// Two fully connected layers on the whole image.
    Fc,
    /// Convolutions on the whole image, and one fully connected layer.
    Conv,
}

impl Architecture {
    pub(crate) fn has_retina(self) -> bool {
        matches!(self, Self::Ram | Self::Dram)
    }
}

impl ModelSection {
    pub(crate) fn retina(&self) -> Retina {
        Retina { patch: self.patch, scales: self.scales, pooling: self.pooling }
    }

    pub(crate) fn agent(&self, channels: usize, actions: usize) -> RamConfig {
        let mut agent = RamConfig::default();
        (agent.retina, agent.channels, agent.actions) = (self.retina(), channels, actions);
        (agent.patch_units, agent.gaze_units, agent.glimpse_units) =
            (self.patch_units, self.gaze_units, self.glimpse_units);
        (agent.core, agent.hidden_units) = (self.core, self.hidden_units);
        (agent.patch_gain, agent.gaze_scale) = (self.patch_gain as f32, self.gaze_scale as f32);
        (agent.relative, agent.kernels) = (self.relative, self.kernels);
        agent
    }
}
