//! Opens an encoder with timm's weights, from the hub, a folder or a file, or takes a program's own.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use burn::module::Param;
use burn::prelude::*;
use burn::tensor::DType;
use foveate_env::data::video::Frame;
use foveate_env::data::{EncoderRecord, Hub};
use foveate_models::encoder::{Encoder, FeatureInfo, Features, TimmArchitecture, TimmEncoder};
use foveate_models::nn::state_dict::{self, StateDict};
use foveate_models::ops::{upload, upload_rgb};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::error::{bad_input, require};
use crate::files::read_json;

const WEIGHTS: &str = "model.safetensors";
const CONFIG: &str = "config.json";
const MAX_MIB: u64 = 512;
/// The parts of timm's tags that stand for another normalisation than ImageNet's.
const OTHER_NORMALISATIONS: [&str; 2] = ["miil", "e3600"];
/// The `model_args` that change nothing in a frozen encoder's features.
const HARMLESS_ARGS: [&str; 3] = ["num_classes", "drop_rate", "drop_path_rate"];

/// An encoder, with the normalisation that it was trained with.
#[derive(Clone)]
pub struct PretrainedEncoder {
    /// The network.
    pub encoder: Arc<dyn Encoder>,
    /// Which weights it has.
    pub record: EncoderRecord,
    pub(crate) normalisation: Normalisation,
}

/// How a [`PretrainedEncoder`] is opened.
#[derive(Clone, Debug, Default)]
pub struct EncoderOptions {
    /// The commit to take from the hub. The default is its main branch.
    pub revision: Option<String>,
    /// How many of its last stages can be fine-tuned. The default is none.
    pub tuned_stages: usize,
    /// Whether a stored run has learnt through these weights, as they were read then.
    pub(crate) is_recorded: bool,
}

/// What is read of timm's `config.json`.
#[derive(Deserialize)]
struct ModelCard {
    architecture: String,
    #[serde(default)]
    pretrained_cfg: Normalisation,
    #[serde(default)]
    model_args: Option<BTreeMap<String, serde_json::Value>>,
}

impl ModelCard {
    /// The card of the weights in `file`. Unless they are `is_recorded`, it refuses those that would be read wrongly.
    fn of(file: &Path, is_recorded: bool) -> Result<Self> {
        let card_file = file.with_file_name(CONFIG);
        if !card_file.exists() {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            require!(
                is_recorded || !OTHER_NORMALISATIONS.iter().any(|tag| name.contains(tag)),
                "{}: these weights were not trained with ImageNet's normalisation, so put their {CONFIG} beside them",
                file.display()
            );
            let architecture = file.file_prefix().unwrap_or_default().display().to_string();
            return Ok(Self { architecture, pretrained_cfg: Normalisation::default(), model_args: None });
        }
        let card: Self = read_json(&card_file)?;
        let mut arguments = card.model_args.iter().flat_map(BTreeMap::keys);
        match arguments.find(|name| !is_recorded && !HARMLESS_ARGS.contains(&name.as_str())) {
            Some(name) => Err(bad_input!(
                "{}: `model_args.{name}` changes the network, and is not supported",
                card_file.display()
            )),
            None => Ok(card),
        }
    }
}

/// The means and deviations of red, green and blue. The default is ImageNet's.
#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub(crate) struct Normalisation {
    mean: [f32; 3],
    std: [f32; 3],
}

impl Normalisation {
    /// Frames of one size as `[B, H, W, 3]`. They travel as bytes.
    pub(crate) fn upload(self, frames: &[impl Borrow<Frame>], device: &Device) -> Tensor<4> {
        let [width, height] = frames[0].borrow().size();
        let bytes = Vec::from_iter(frames.iter().map(|frame| frame.borrow().as_rgb8())).concat();
        upload_rgb(bytes, self.mean, self.std, [frames.len(), height, width], device)
    }
}

impl Default for Normalisation {
    fn default() -> Self {
        Self { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] }
    }
}

impl PretrainedEncoder {
    /// `source` is `timm/NAME`, a folder with `model.safetensors` and `config.json`, or a safetensors file.
    ///
    /// A file without `config.json` beside it must be named after its model, as `resnet18.safetensors` is.
    pub fn open(source: &str, options: &EncoderOptions, device: &Device) -> Result<Self> {
        let (file, revision) = locate(source, options.revision.as_deref())?;
        let card = ModelCard::of(&file, options.is_recorded)?;
        let name = file.display();
        let architecture = architecture(&card.architecture)
            .with_context(|| format!("{name}, by its {CONFIG} or its name"))?;

        let unusable = |cause: &dyn std::fmt::Display| bad_input!("{name}: {cause}");
        let size = file.metadata().map_err(|error| unusable(&error))?.len();
        require!(size <= MAX_MIB << 20, "{name}: larger than the limit of {MAX_MIB} MiB");
        let bytes = std::fs::read(&file).map_err(|error| unusable(&error))?;
        let weights =
            float_tensors(&bytes).map_err(|error| unusable(&format!("no safetensors file ({error})")))?;
        let encoder = TimmEncoder::load(architecture, weights, options.tuned_stages, device)
            .map_err(|error| unusable(&error))?;
        let sha256 = format!("{:x}", Sha256::digest(&bytes));
        Ok(Self {
            encoder: Arc::new(encoder),
            record: EncoderRecord { revision, sha256 },
            normalisation: card.pretrained_cfg,
        })
    }

    /// A program's own, with ImageNet's normalisation.
    pub(crate) fn custom(encoder: impl Encoder + Module + 'static, device: &Device) -> Self {
        let encoder = encoder.valid().to_device(device);
        let mut digest = Sha256::new();
        state_dict::save(&encoder).values().for_each(|weights| digest.update(weights.as_bytes()));
        let record = EncoderRecord { revision: None, sha256: format!("{:x}", digest.finalize()) };
        Self { encoder: Arc::new(encoder), record, normalisation: Normalisation::default() }
    }

    /// Refuses a custom encoder whose features have other shapes than it says.
    pub(crate) fn checked(self, options: &EncoderOptions, device: &Device) -> Result<Self> {
        const SIZE: [usize; 2] = [65, 96];
        require!(options.tuned_stages == 0, "a custom encoder stays frozen: set `model.tuned_stages=0`");
        let [height, width] = SIZE;
        let Features { maps, pooled, .. } =
            self.encoder.forward(Tensor::zeros([1, 3, height, width], device));
        let shape =
            |map: FeatureInfo| [1, map.channels, height.div_ceil(map.stride), width.div_ceil(map.stride)];
        let given = (Vec::from_iter(maps.iter().map(Tensor::dims)), pooled.dims());
        let needed = (
            self.encoder.feature_info().into_iter().map(shape).collect(),
            [1, self.encoder.pooled_features()],
        );
        require!(
            given == needed,
            "an image of {height}×{width} gives features of {given:?}, and not of {needed:?}"
        );
        Ok(self)
    }

    /// Encodes `[B, 3, H, W]` RGB images with values from 0 to 1. Unless it is fine-tuned, there are no `deltas`.
    pub fn forward(&self, images: Tensor<4>, deltas: &[Param<Tensor<4>>]) -> Features {
        let images = images.without_autodiff();
        let Normalisation { mean, std } = self.normalisation;
        let [mean, std] = [mean, std].map(|values| upload(values.to_vec(), [1, 3, 1, 1], &images.device()));
        self.encoder.forward_tuned((images - mean) / std, deltas)
    }
}

/// The file of weights, and its revision if it is the hub's.
fn locate(source: &str, revision: Option<&str>) -> Result<(PathBuf, Option<String>)> {
    let path = Path::new(source);
    match source.strip_prefix("timm/") {
        Some(name) => {
            // An unsupported model is refused before its download.
            architecture(name.split('.').next().unwrap_or_default())?;
            let snapshot = Hub::from_env().snapshot(source, revision, &[CONFIG, WEIGHTS])?;
            Ok((snapshot.folder.join(WEIGHTS), Some(snapshot.revision)))
        }
        _ => {
            require!(
                path.exists(),
                "{source} is no file, no folder, and no name such as timm/resnet18.a1_in1k"
            );
            Ok((if path.is_dir() { path.join(WEIGHTS) } else { path.to_owned() }, None))
        }
    }
}

fn architecture(name: &str) -> Result<TimmArchitecture> {
    let supported = TimmArchitecture::NAMES.map(|(name, _)| name).join(", ");
    TimmArchitecture::named(name).ok_or_else(|| bad_input!("the encoder `{name}` is none of {supported}"))
}

/// In float32. Counters and other integers are left out.
fn float_tensors(bytes: &[u8]) -> Result<StateDict> {
    let mut tensors = StateDict::new();
    for (name, view) in SafeTensors::deserialize(bytes)?.iter() {
        let dtype = match view.dtype() {
            Dtype::F64 => DType::F64,
            Dtype::F32 => DType::F32,
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::BF16,
            _ => continue,
        };
        let data = TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype);
        tensors.insert(name.to_owned(), data.convert::<f32>());
    }
    Ok(tensors)
}
