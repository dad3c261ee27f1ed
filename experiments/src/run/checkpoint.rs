//! The checkpoint file: a header with a version and a checksum, then safetensors, then any replay frames.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use burn::tensor::{DType, TensorData};
use crc32c::crc32c;
use foveate_models::nn::state_dict::StateDict;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::folder::{FORMAT, check_format};
use crate::config::Config;
use crate::error::{bad_input, require};
use crate::files;
use crate::train::TrainState;

const MAGIC: &[u8; 8] = b"FOVEATE\n";
/// The magic, the format as a `u32`, the body's length as a `u64`, and its SHA-256.
const HEADER: usize = 8 + 4 + 8 + 32;

/// How far the runner has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) updates: u64,
    pub(super) seconds: f64,
    /// The sum and the number of the losses since the last row of metrics.
    pub(super) window: (f32, u64),
    pub(super) best_score: Option<f64>,
    /// The lengths of `metrics.jsonl` and the event file. A resume drops what came later.
    pub(super) log_bytes: [u64; 2],
}

pub(super) struct Checkpoint {
    pub(super) config: Config,
    pub(super) seed: u64,
    pub(super) progress: Progress,
    pub(super) state: TrainState,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    config: String,
    seed: u64,
    progress: Progress,
    #[serde(default)]
    classes: Vec<String>,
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

impl Checkpoint {
    pub(super) fn write(self, path: &Path) -> Result<()> {
        let TrainState { weights, optimizer, target, replay, frames, classes } = self.state;
        let parts = [("weights", weights), ("optimizer", optimizer), ("target", target), ("replay", replay)];
        let prefixed = |(part, record): (&'static str, StateDict)| {
            record.into_iter().map(move |(name, data)| (format!("{part}/{name}"), data))
        };
        let tail = frames.as_deref().map(|frames| Tail {
            length: frames.len() as u64,
            capacity: frames.capacity(),
            crc32c: crc32c(frames),
        });
        let (config, seed, progress) = (self.config.to_toml(), self.seed, self.progress);
        let metadata = Metadata { config, seed, progress, classes, frames: tail };
        let body = to_safetensors(
            &parts.into_iter().flat_map(prefixed).collect(),
            ("run", serde_json::to_string(&metadata)?),
        )?;
        let (format, length) = (FORMAT.to_le_bytes(), (body.len() as u64).to_le_bytes());
        let frames = frames.as_deref().map_or(&[][..], Vec::as_slice);
        files::write_parts(path, &[MAGIC, &format, &length, &Sha256::digest(&body), &body, frames])
    }

    pub(super) fn read(path: &Path, with_frames: bool) -> Result<Self> {
        require!(path.exists(), "no such checkpoint yet: `foveate resume` trains the run");
        let (mut file, mut header) = (File::open(path)?, [0; HEADER]);
        let held = file.metadata()?.len().checked_sub(HEADER as u64);
        let held = held.ok_or_else(|| bad_input!("truncated inside its header"))?;
        file.read_exact(&mut header)?;
        require!(
            header.starts_with(MAGIC),
            "damaged, or not a foveate checkpoint: its first bytes are wrong"
        );
        check_format(u32::from_le_bytes(header[8..12].try_into()?).into())?;
        let length = u64::from_le_bytes(header[12..20].try_into()?);
        let wrong_length =
            |wanted| format!("truncated or damaged: it should hold {wanted} bytes, and holds {held}");
        require!(length <= held, "{}", wrong_length(length));
        let mut body = vec![0; length as usize];
        file.read_exact(&mut body)?;
        require!(Sha256::digest(&body)[..] == header[20..], "damaged: its checksum does not match");

        let (mut checkpoint, tail) = Self::decode(&body).map_err(|error| bad_input!("{error:#}"))?;
        let length = length + tail.as_ref().map_or(0, |tail| tail.length);
        require!(length == held, "{}", wrong_length(length));
        checkpoint.state.frames = tail.filter(|_| with_frames).map(|tail| tail.read(file)).transpose()?;
        Ok(checkpoint)
    }

    fn decode(body: &[u8]) -> Result<(Self, Option<Tail>)> {
        let (record, metadata) = from_safetensors(body, "run")?;
        let Metadata { config, seed, progress, classes, frames } = serde_json::from_str(&metadata)?;
        let mut state = TrainState { classes, ..TrainState::default() };
        for (name, data) in record {
            match name.split_once('/') {
                Some(("weights", name)) => state.weights.insert(name.to_owned(), data),
                Some(("optimizer", name)) => state.optimizer.insert(name.to_owned(), data),
                Some(("target", name)) => state.target.insert(name.to_owned(), data),
                Some(("replay", name)) => state.replay.insert(name.to_owned(), data),
                _ => bail!("it has the unknown tensor `{name}`"),
            };
        }
        Ok((Self { config: Config::from_saved(&config)?, seed, progress, state }, frames))
    }
}

pub(super) fn to_safetensors(record: &StateDict, (key, value): (&str, String)) -> Result<Vec<u8>> {
    let mut views = Vec::new();
    for (name, data) in record {
        let dtype = if data.dtype() == DType::I64 { Dtype::I64 } else { Dtype::F32 };
        views.push((name, TensorView::new(dtype, data.shape().to_vec(), data.as_bytes())?));
    }
    Ok(safetensors::serialize(views, Some([(key.to_owned(), value)].into()))?)
}

/// The tensors, and the metadata under `key`.
fn from_safetensors(bytes: &[u8], key: &str) -> Result<(StateDict, String)> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let metadata =
        header.metadata().as_ref().and_then(|entries| entries.get(key)).context("it has no metadata")?;
    let tensor = |(name, view): (&str, TensorView)| {
        let dtype = if view.dtype() == Dtype::I64 { DType::I64 } else { DType::F32 };
        (name.to_owned(), TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype))
    };
    Ok((SafeTensors::deserialize(bytes)?.iter().map(tensor).collect(), metadata.clone()))
}

/// Reads what `export` wrote.
pub(crate) fn from_export(bytes: &[u8]) -> Result<(Config, StateDict)> {
    let (weights, config) = from_safetensors(bytes, "config")?;
    Ok((Config::from_saved(&config)?, weights))
}
