//! The folder in which a command draws where it has looked.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use foveate_env::data::video::Frame;

use crate::files;
use crate::outputs::{is_video, require_free_folder, resolve};

pub(super) const GLIMPSE_COLOUR: [u8; 3] = [255, 196, 0];
/// An image is scaled until its longer side lies between these, to be drawn on.
const SIDES: [usize; 2] = [480, 1280];
const SUFFIX: &str = "-glimpses";

pub(super) struct Drawings {
    /// One for each input, or none at all.
    pub(super) files: Vec<PathBuf>,
    failure: OnceLock<String>,
}

impl Drawings {
    /// Names a file in `folder` for each of the `inputs`. Earlier drawings leave those, unless the user has `named` them.
    pub(super) fn new(
        folder: Option<&Path>,
        inputs: &mut Vec<PathBuf>,
        named: &[PathBuf],
        run: Option<&Path>,
    ) -> Result<Self> {
        let Some(folder) = folder else { return Ok(Self { files: Vec::new(), failure: OnceLock::new() }) };
        require_free_folder(folder, run)?;
        let stem = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_drawing =
            |file: &Path| stem(file).ends_with(SUFFIX) && resolve(file).parent() == Some(&resolve(folder));
        inputs.retain(|file| !is_drawing(file) || named.contains(file));
        let drawing = |(file, number): (&PathBuf, usize)| {
            let extension = if is_video(file) { "mp4" } else { "png" };
            folder.join(format!("{number}-{:.40}{SUFFIX}.{extension}", stem(file)))
        };
        Ok(Self { files: inputs.iter().zip(1..).map(drawing).collect(), failure: OnceLock::new() })
    }

    /// Writes the PNG file of the input with this index. After one failure it draws no more, and the results go on.
    pub(super) fn write(&self, index: usize, png: impl FnOnce() -> Vec<u8>) -> Option<&PathBuf> {
        let file = self.files.get(index).filter(|_| self.failure.get().is_none())?;
        let written = files::write(file, png());
        written
            .map_err(|error| self.failure.set(format!("not every image is drawn: {error:#}")))
            .ok()
            .map(|()| file)
    }

    pub(super) fn into_failure(self) -> Option<String> {
        self.failure.into_inner()
    }
}

/// The picture at a size that suits a drawing, and the factor to that.
pub(super) fn canvas(picture: &Frame) -> (Frame, f32) {
    let [width, height] = picture.size();
    let longer_side = width.max(height);
    let scale = longer_side.clamp(SIDES[0], SIDES[1]) as f32 / longer_side as f32;
    (picture.scaled(scale), scale)
}
