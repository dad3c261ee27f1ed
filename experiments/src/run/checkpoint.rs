//! The checkpoint file: a header with a version and a checksum, then safetensors, then any replay frames.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use crc32c::crc32c;
use foveate_env::FORMAT;
use foveate_env::data::DataRecord;
use foveate_models::nn::state_dict::StateDict;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::changes::require_allowed_changes;
use super::folder::{Run, Weights};
use super::format;
use crate::config::Config;
use crate::error::{bad_input, require};
use crate::files;
use crate::keys::LoadMode;
use crate::tensors::{from_safetensors, to_safetensors};
use crate::train::{Stats, TrainState};

const MAGIC: &[u8; 8] = b"FOVEATE\n";
/// The magic, the format as a `u32`, the body's length as a `u64`, and its SHA-256.
const HEADER_BYTES: usize = 8 + 4 + 8 + 32;
/// Tensors are named `section/name`. Beside these two sections, a task may have its own.
const WEIGHTS: &str = "weights";
const OPTIMIZER: &str = "optimizer";

/// How far the runner has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) updates: u64,
    pub(super) seconds: f64,
    /// The sum and the number of the losses since the last row of metrics.
    pub(super) window: (f32, u64),
    /// What the task has measured since then.
    #[serde(default)]
    pub(super) stats: Stats,
    pub(super) best_score: Option<f64>,
    /// The validations since that one.
    #[serde(default)]
    pub(super) stale_validations: u64,
    /// The update at which training ends, once `train.patience` has run out.
    #[serde(default)]
    pub(super) early_end: Option<u64>,
    /// The lengths of `metrics.jsonl` and the event file. A resume drops what came later.
    pub(super) log_bytes: [u64; 2],
}

pub(super) struct Checkpoint {
    pub(super) config: Config,
    pub(super) seed: u64,
    pub(super) progress: Progress,
    pub(super) data: DataRecord,
    pub(super) state: TrainState,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    config: String,
    seed: u64,
    progress: Progress,
    #[serde(default = "DataRecord::legacy")]
    data: DataRecord,
    #[serde(default)]
    classes: Vec<String>,
    #[serde(default)]
    temperature: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    threshold: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    decisions: Option<serde_json::Value>,
    #[serde(default)]
    frames: Option<Tail>,
}

/// The bytes after the body. They can be gigabytes, so only a resume reads them.
#[derive(Serialize, Deserialize)]
struct Tail {
    length: u64,
    /// What they can grow to. Reserving it at once spares a copy.
    capacity: usize,
    crc32c: u32,
}

impl Tail {
    fn read(&self, mut file: File) -> Result<Arc<Vec<u8>>> {
        let mut frames = Vec::new();
        frames.try_reserve_exact(self.capacity)?;
        file.read_to_end(&mut frames)?;
        require!(crc32c(&frames) == self.crc32c, "damaged: the checksum of its replay does not match");
        Ok(frames.into())
    }
}

impl Run {
    /// Reads a checkpoint, and refuses it if `config` differs from its own in a key that may not change.
    pub(super) fn checkpoint(&self, weights: Weights, config: &Config, mode: LoadMode) -> Result<Checkpoint> {
        self.checkpoint_at(&self.checkpoint_path(weights), config, mode)
    }

    pub(super) fn checkpoint_at(&self, path: &Path, config: &Config, mode: LoadMode) -> Result<Checkpoint> {
        let name = path.display().to_string();
        let checkpoint = Checkpoint::read(path, mode == LoadMode::Resume).context(name.clone())?;
        require!(checkpoint.seed == self.seed(), "{name} belongs to a run with the seed {}", checkpoint.seed);
        require_allowed_changes(&checkpoint.config, config, mode, &name)?;
        Ok(checkpoint)
    }
}

impl Checkpoint {
    pub(super) fn write(self, path: &Path) -> Result<()> {
        let TrainState {
            weights,
            optimizer,
            mut sections,
            frames,
            classes,
            temperature,
            threshold,
            decisions,
        } = self.state;
        sections.insert(WEIGHTS.to_owned(), weights);
        sections.insert(OPTIMIZER.to_owned(), optimizer);
        let mut tensors = StateDict::new();
        for (section, entries) in sections {
            tensors.extend(entries.into_iter().map(|(name, data)| (format!("{section}/{name}"), data)));
        }
        let tail = frames.as_deref().map(|frames| Tail {
            length: frames.len() as u64,
            capacity: frames.capacity(),
            crc32c: crc32c(frames),
        });
        let metadata = Metadata {
            config: self.config.to_toml(),
            seed: self.seed,
            progress: self.progress,
            data: self.data,
            classes,
            temperature,
            threshold,
            decisions,
            frames: tail,
        };
        let body = to_safetensors(&tensors, [("run".to_owned(), serde_json::to_string(&metadata)?)].into())?;
        let length = (body.len() as u64).to_le_bytes();
        let frames = frames.as_deref().map_or(&[][..], Vec::as_slice);
        files::write_parts(
            path,
            &[MAGIC, &FORMAT.to_le_bytes(), &length, &Sha256::digest(&body), &body, frames],
        )
    }

    fn read(path: &Path, with_frames: bool) -> Result<Self> {
        require!(path.exists(), "no such checkpoint yet: `foveate resume` trains the run");
        let mut file = File::open(path)?;
        let actual = file.metadata()?.len().checked_sub(HEADER_BYTES as u64);
        let actual = actual.ok_or_else(|| bad_input!("truncated inside its header"))?;
        let wrong_length =
            |expected| format!("truncated or damaged: it should hold {expected} bytes, and holds {actual}");

        let mut header = [0; HEADER_BYTES];
        file.read_exact(&mut header)?;
        require!(
            header.starts_with(MAGIC),
            "damaged, or not a foveate checkpoint: its first bytes are wrong"
        );
        let format = u32::from_le_bytes(header[8..12].try_into()?);
        format::require_known(format.into())?;
        let body_length = u64::from_le_bytes(header[12..20].try_into()?);
        require!(body_length <= actual, "{}", wrong_length(body_length));

        let mut body = vec![0; body_length as usize];
        file.read_exact(&mut body)?;
        require!(Sha256::digest(&body)[..] == header[20..], "damaged: its checksum does not match");
        let (mut checkpoint, tail) = Self::decode(&body, format).map_err(|error| bad_input!("{error:#}"))?;

        let expected = body_length + tail.as_ref().map_or(0, |tail| tail.length);
        require!(expected == actual, "{}", wrong_length(expected));
        checkpoint.state.frames = tail.filter(|_| with_frames).map(|tail| tail.read(file)).transpose()?;
        Ok(checkpoint)
    }

    fn decode(body: &[u8], format: u32) -> Result<(Self, Option<Tail>)> {
        let (tensors, metadata) = from_safetensors(body)?;
        let metadata = metadata.get("run").context("it has no metadata")?;
        let Metadata { config, seed, progress, data, classes, temperature, threshold, decisions, frames } =
            serde_json::from_str(metadata)?;
        let mut state = TrainState { classes, temperature, threshold, decisions, ..TrainState::default() };
        for (key, tensor) in tensors {
            let (section, name) =
                key.split_once('/').with_context(|| format!("it has the unknown tensor `{key}`"))?;
            state.sections.entry(section.to_owned()).or_default().insert(name.to_owned(), tensor);
        }
        state.weights = state.take_section(WEIGHTS);
        state.optimizer = state.take_section(OPTIMIZER);
        let state = format::migrate(state, format)?;
        Ok((Self { config: Config::from_saved(&config)?, seed, progress, data, state }, frames))
    }
}
