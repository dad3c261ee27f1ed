//! Opens the data set of a config.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::folder::ImageFolder;
use foveate_env::data::mnist::{MIRRORS, Mnist};
use foveate_env::data::svhn::Svhn;
use foveate_env::data::{Augment, Dataset, DigitConfig, DigitScenes};

use crate::config::{Settings, TaskKind};
use crate::error::{bad_input, require};

pub(crate) fn open(settings: &Settings, data: Option<&Path>) -> Result<Box<dyn Dataset>> {
    let env = &settings.env;
    match settings.task {
        TaskKind::Svhn => {
            let data = data
                .ok_or_else(|| bad_input!("pass `--data`, a folder that holds svhn/train and svhn/test"))?;
            Ok(Box::new(Svhn::load(
                &data.join("svhn"),
                env.extra,
                settings.eval.validation,
                augment(settings),
            )?))
        }
        TaskKind::Images => {
            require!(
                !env.folder.is_empty(),
                "`env.folder` is not set: pass `--set env.folder=DIR`, with a folder for each class in DIR"
            );
            Ok(Box::new(ImageFolder::load(env.folder.as_ref(), settings.scene(), augment(settings))?))
        }
        _ => digits(mnist(data)?, settings),
    }
}

pub(crate) fn digits(data: Mnist, settings: &Settings) -> Result<Box<dyn Dataset>> {
    let (train, test, Settings { env, eval, .. }) =
        (data.train.labels.len(), data.test.labels.len(), settings);
    require!(eval.episodes <= test, "`eval.episodes` is {}, but there are {test} test digits", eval.episodes);
    require!(eval.validation < train, "`eval.validation` leaves none of the {train} training digits");
    let mut layout = DigitConfig::new(env.canvas);
    (layout.clutter, layout.puzzle, layout.augment) = (env.clutter, env.puzzle, augment(settings));
    Ok(Box::new(DigitScenes::new(data, layout, eval.validation)))
}

fn augment(settings: &Settings) -> Augment {
    Augment::new(settings.env.shift, settings.env.distort as f32)
}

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
