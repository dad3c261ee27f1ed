//! Opens the data set of a config.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::folder::{ImageFolder, PhotoFolder};
use foveate_env::data::mnist::{MIRRORS, Mnist};
use foveate_env::data::svhn::Svhn;
use foveate_env::data::{
    DataRecord, Dataset, DigitConfig, DigitScenes, LabelSpace, MegapixelMnist, PhotoSet, Split,
};
use foveate_env::geometry::FrameShape;

use crate::config::{ClassifyConfig, DatasetConfig, EvalConfig, PhotoSource};
use crate::error::{bad_input, require};
use crate::train::Setup;

const SPLITS: [Split; 3] = [Split::Train, Split::Validation, Split::Test];

pub(crate) fn open(
    config: &ClassifyConfig,
    setup: &Setup,
    record: &mut DataRecord,
) -> Result<Arc<dyn Dataset>> {
    let data = setup.data.as_deref();
    match config.dataset.clone() {
        DatasetConfig::Folder { path, .. }
            if path.as_os_str().is_empty()
                && let Some(own) = &setup.dataset =>
        {
            check_dataset(own.as_ref(), config.shape).map(|()| own.clone())
        }
        DatasetConfig::Digits(scenes) => digits(mnist(data)?, scenes, config.eval),
        DatasetConfig::Svhn { extra, generated, augment } => {
            let data = data
                .ok_or_else(|| bad_input!("pass `--data`, a folder that holds svhn/train and svhn/test"))?;
            let real = Svhn::load(&data.join("svhn"), extra, config.eval.validation_episodes, augment)?;
            Ok(Arc::new(real.with_generated(generated)))
        }
        DatasetConfig::Folder { path, augment } => {
            Ok(Arc::new(ImageFolder::load_recorded(given(&path)?, config.shape, augment, record)?))
        }
    }
}

pub(crate) fn open_photos(
    source: &PhotoSource,
    setup: &Setup,
    record: &mut DataRecord,
) -> Result<Arc<dyn PhotoSet>> {
    match source {
        PhotoSource::Folder(path)
            if path.as_os_str().is_empty()
                && let Some(own) = &setup.photos =>
        {
            check_photos(own.as_ref()).map(|()| own.clone())
        }
        PhotoSource::Folder(path) => Ok(Arc::new(PhotoFolder::open(given(path)?, record)?)),
        PhotoSource::Megapixel => match MegapixelMnist::new(mnist(setup.data.as_deref())?) {
            Some(set) => Ok(Arc::new(set)),
            None => Err(bad_input!("`--data`: these digits are too few to give each split all ten classes")),
        },
    }
}

fn check_dataset(dataset: &dyn Dataset, shape: FrameShape) -> Result<()> {
    let [theirs, ours] = [dataset.shape(), shape].map(|shape| shape.dimensions());
    require!(
        theirs == ours,
        "the program's images are {theirs:?}, but `env.colour` and `env.canvas` say {ours:?}"
    );
    require!(
        matches!(dataset.labels(), LabelSpace::Class(_)),
        "the labels of the task `images` must be classes"
    );
    check_sizes(dataset.labels().symbols(), |split| dataset.len(split))
}

fn check_photos(photos: &dyn PhotoSet) -> Result<()> {
    let classes = photos.classes().len();
    check_sizes(classes, |split| photos.labels(split).len())?;
    let largest = SPLITS.into_iter().flat_map(|split| photos.labels(split)).max().unwrap_or(0);
    require!(largest < classes, "the program's images have the label {largest}, but only {classes} classes");
    Ok(())
}

fn check_sizes(classes: usize, images: impl Fn(Split) -> usize) -> Result<()> {
    require!(classes >= 2, "the program's images need at least two classes");
    for split in SPLITS {
        require!(images(split) > 0, "the program's images have none in the split {split:?}");
    }
    Ok(())
}

fn given(folder: &Path) -> Result<&Path> {
    require!(
        !folder.as_os_str().is_empty(),
        "`env.folder` is not set: pass `--set env.folder=DIR`, with a folder for each class in DIR"
    );
    Ok(folder)
}

pub(crate) fn digits(mnist: Mnist, scenes: DigitConfig, eval: EvalConfig) -> Result<Arc<dyn Dataset>> {
    let train = mnist.train.labels.len();
    let test = mnist.test.labels.len();
    let EvalConfig { test_episodes, validation_episodes, .. } = eval;
    require!(test_episodes <= test, "`eval.episodes` is {test_episodes}, but there are {test} test digits");
    require!(validation_episodes < train, "`eval.validation` leaves none of the {train} training digits");
    Ok(Arc::new(DigitScenes::new(mnist, scenes, validation_episodes)))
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
