//! Opens the data set of a config.

use std::sync::Arc;

use anyhow::Result;
use foveate_env::data::folder::ImageFolder;
use foveate_env::data::mnist::Mnist;
use foveate_env::data::svhn::Svhn;
use foveate_env::data::{DataRecord, Dataset, DigitConfig, DigitScenes, LabelSpace};
use foveate_env::geometry::FrameShape;

use super::config::{ClassifyConfig, DatasetConfig};
use crate::error::{bad_input, require};
use crate::tasks::datasets::{check_sizes, given, mnist};
use crate::train::{EvalConfig, Setup};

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
        DatasetConfig::Digits(scenes) => digit_scenes(mnist(data)?, scenes, config.trainer.eval),
        DatasetConfig::Svhn { extra, generated, augment } => {
            let data = data
                .ok_or_else(|| bad_input!("pass `--data`, a folder that holds svhn/train and svhn/test"))?;
            let real =
                Svhn::load(&data.join("svhn"), extra, config.trainer.eval.validation_episodes, augment)?;
            Ok(Arc::new(real.with_generated(generated)))
        }
        DatasetConfig::Folder { path, augment } => {
            Ok(Arc::new(ImageFolder::load(given(&path)?, config.shape, augment, record)?))
        }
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
    require!(dataset.labels().symbols() >= 2, "the program's images need at least two classes");
    check_sizes(|split| dataset.len(split))
}

pub(crate) fn digit_scenes(mnist: Mnist, scenes: DigitConfig, eval: EvalConfig) -> Result<Arc<dyn Dataset>> {
    let train = mnist.train.labels.len();
    let test = mnist.test.labels.len();
    let EvalConfig { test_episodes, validation_episodes, .. } = eval;
    require!(test_episodes <= test, "`eval.episodes` is {test_episodes}, but there are {test} test digits");
    require!(validation_episodes < train, "`eval.validation` leaves none of the {train} training digits");
    Ok(Arc::new(DigitScenes::new(mnist, scenes, validation_episodes)))
}
