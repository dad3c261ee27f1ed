//! Opens the data set of a config.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::folder::{ImageFolder, PhotoFolder};
use foveate_env::data::mnist::{MIRRORS, Mnist};
use foveate_env::data::svhn::Svhn;
use foveate_env::data::{DataRecord, Dataset, DigitConfig, DigitScenes, MegapixelMnist, PhotoSet};

use crate::config::{ClassifyConfig, DatasetConfig, EvalConfig, PhotoSource};
use crate::error::{bad_input, require};

/// `data` is the folder of `--data`.
pub(crate) fn open(
    config: &ClassifyConfig,
    data: Option<&Path>,
    record: &mut DataRecord,
) -> Result<Box<dyn Dataset>> {
    match config.dataset.clone() {
        DatasetConfig::Digits(scenes) => digits(mnist(data)?, scenes, config.eval),
        DatasetConfig::Svhn { extra, generated, augment } => {
            let data = data
                .ok_or_else(|| bad_input!("pass `--data`, a folder that holds svhn/train and svhn/test"))?;
            let real = Svhn::load(&data.join("svhn"), extra, config.eval.validation_episodes, augment)?;
            Ok(Box::new(real.with_generated(generated)))
        }
        DatasetConfig::Folder { path, augment } => {
            Ok(Box::new(ImageFolder::load_recorded(given(&path)?, config.shape, augment, record)?))
        }
    }
}

pub(crate) fn open_photos(
    source: &PhotoSource,
    data: Option<&Path>,
    record: &mut DataRecord,
) -> Result<Box<dyn PhotoSet>> {
    match source {
        PhotoSource::Folder(path) => Ok(Box::new(PhotoFolder::open(given(path)?, record)?)),
        PhotoSource::Megapixel => match MegapixelMnist::new(mnist(data)?) {
            Some(set) => Ok(Box::new(set)),
            None => Err(bad_input!("`--data`: these digits are too few to give each split all ten classes")),
        },
    }
}

fn given(folder: &Path) -> Result<&Path> {
    require!(
        !folder.as_os_str().is_empty(),
        "`env.folder` is not set: pass `--set env.folder=DIR`, with a folder for each class in DIR"
    );
    Ok(folder)
}

pub(crate) fn digits(mnist: Mnist, scenes: DigitConfig, eval: EvalConfig) -> Result<Box<dyn Dataset>> {
    let train = mnist.train.labels.len();
    let test = mnist.test.labels.len();
    let EvalConfig { test_episodes, validation_episodes, .. } = eval;
    require!(test_episodes <= test, "`eval.episodes` is {test_episodes}, but there are {test} test digits");
    require!(validation_episodes < train, "`eval.validation` leaves none of the {train} training digits");
    Ok(Box::new(DigitScenes::new(mnist, scenes, validation_episodes)))
}

/// From `data`, or else from the user's cache, to which it is downloaded once.
pub(crate) fn mnist(data: Option<&Path>) -> Result<Mnist> {
    if let Some(folder) = data {
        return Ok(Mnist::load(&folder.join("mnist"))?);
    }
    let home = std::env::home_dir().ok_or_else(|| bad_input!("there is no home folder: pass `--data`"))?;
    let folder = home.join(".cache/foveate/mnist");
    Mnist::download(&folder, &MIRRORS)
        .map_err(|error| bad_input!("{error}; `--data` can point at a copy"))?;
    Ok(Mnist::load(&folder)?)
}
