//! The keys of what a policy sees, and of its network.

use anyhow::Result;
use foveate_models::networks::RamConfig;
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::keys::Keys;
use crate::tasks::agent::{self, RETINA_KEYS};
use crate::tasks::games::NetworkConfig;

/// The keys that only nested squares read in this task, beside [`RETINA_KEYS`].
const RAM_KEYS: &str = "model.patch_units model.gaze_units model.glimpse_units model.hidden_units \
    model.spatiotopic model.relative model.location_std train.std_decay train.motion_weight";
/// The keys that only a memory of the scene reads.
const MEMORY_KEYS: &str =
    "model.block model.fovea train.surprise_weight train.influence_weight train.gaze_entropy_weight";

#[derive(Clone)]
pub(super) enum PolicyModel {
    Ram {
        network: RamConfig,
        spatiotopic: bool,
    },
    /// A network on whole observations, or with a `retina` on its memory of the scene.
    Planes {
        network: NetworkConfig,
        recurrent: bool,
        retina: Option<SceneSizes>,
    },
}

/// Those that are not given follow from the picture's.
#[derive(Clone, Copy)]
pub(super) struct SceneSizes {
    pub(super) block: Option<usize>,
    pub(super) fovea: Option<usize>,
}

/// The value of `model.kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Memory,
    Ram,
    Conv,
    Fc,
}

impl PolicyModel {
    pub(super) fn read(keys: &mut Keys) -> Result<(Self, Kind)> {
        let kind = keys.network("model.kind", Kind::Ram, ..).means(
            "A retina that fills a memory of the scene (`memory`), one of nested squares (`ram`), or whole observations with convolutions (`conv`) or without (`fc`).",
        )?;
        let mut size = |name, meaning| {
            anyhow::Ok(Some(keys.network(name, 0, 0..=1024).means(meaning)?).filter(|&side| side > 0))
        };
        let sizes = SceneSizes {
            block: size(
                "model.block",
                "The side of the periphery's blocks. At 0 it follows from the picture's.",
            )?,
            fovea: size("model.fovea", "The side of the fovea. At 0 it follows from the picture's.")?,
        };
        let ram = RamConfig { relative: agent::read_relative(keys)?, ..agent::read_ram(keys, 1, 64)? };
        let spatiotopic = keys
            .network("model.spatiotopic", false, ..)
            .means("Whether a glimpse keeps the picture's coordinates.")?;
        let mut network = NetworkConfig::read(keys)?;
        network.convolutions = if kind == Kind::Fc { Some(Vec::new()) } else { network.convolutions };
        let recurrent = read_recurrent(keys)?;
        let model = match kind {
            Kind::Ram => Self::Ram { network: ram, spatiotopic },
            _ => Self::planes(network, recurrent, (kind == Kind::Memory).then_some(sizes))?,
        };
        Ok((model, kind))
    }

    /// A network without a retina or convolutions.
    pub(super) fn read_for_vectors(keys: &mut Keys) -> Result<Self> {
        Self::planes(NetworkConfig::read_dense(keys)?, read_recurrent(keys)?, None)
    }

    fn planes(network: NetworkConfig, recurrent: bool, retina: Option<SceneSizes>) -> Result<Self> {
        require!(
            !recurrent || !network.hidden.is_empty(),
            "`model.recurrent` needs a layer in `model.hidden`, whose width the LSTM takes"
        );
        Ok(Self::Planes { network, recurrent, retina })
    }

    /// That of its recurrent state, if it has one.
    pub(super) fn state_width(&self) -> Option<usize> {
        match self {
            Self::Ram { network, .. } => Some(network.hidden_units),
            Self::Planes { network, recurrent, .. } => network.hidden.last().copied().filter(|_| *recurrent),
        }
    }
}

fn read_recurrent(keys: &mut Keys) -> Result<bool> {
    keys.network("model.recurrent", false, ..)
        .means("Whether an LSTM follows the last layer of `model.hidden`.")
}

impl Kind {
    /// Call it once all keys are declared.
    pub(super) fn mark_unused(self, keys: &mut Keys) {
        let cause = &format!("`model.kind` is {self:?}").to_lowercase();
        keys.unused_if(self != Self::Ram, cause, &format!("{RETINA_KEYS} {RAM_KEYS}"));
        keys.unused_if(self != Self::Memory, cause, MEMORY_KEYS);
        keys.unused_if(matches!(self, Self::Conv | Self::Fc), cause, "train.gaze train.reinforce_weight");
        keys.unused_if(self == Self::Ram, cause, "model.hidden model.recurrent");
        keys.unused_if(matches!(self, Self::Ram | Self::Fc), cause, "model.convolutions model.covers_edges");
    }
}
