//! What the tasks share in opening their data sets.

use std::path::Path;

use anyhow::Result;
use foveate_env::data::Split;
use foveate_env::data::mnist::{MIRRORS, Mnist};

use crate::error::{bad_input, require};

pub(super) const SPLITS: [Split; 3] = [Split::Train, Split::Validation, Split::Test];

pub(super) fn check_sizes(images: impl Fn(Split) -> usize) -> Result<()> {
    for split in SPLITS {
        require!(images(split) > 0, "the program's images have none in the split {split:?}");
    }
    Ok(())
}

pub(super) fn given(folder: &Path) -> Result<&Path> {
    require!(
        !folder.as_os_str().is_empty(),
        "`env.folder` is not set: pass `--set env.folder=DIR`, with a folder for each class in DIR"
    );
    Ok(folder)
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
