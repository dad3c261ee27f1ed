//! Writes a data set, whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foveate_env::data::video::{Frame, Video};
use rayon::prelude::*;
use serde::Serialize;

use super::format::Format;
use super::selection::{Example, SPLITS, Selection};
use crate::error::require;
use crate::files::write_new;
use crate::outputs::require_free_folder;
use crate::train::Setup;

const JPEG_QUALITY: u8 = 95;
/// The frames that are decoded while as many others are encoded.
const BATCH: usize = 4;

/// What [`write_dataset`] writes.
#[derive(Clone, Debug)]
pub struct DatasetOptions {
    /// The layout.
    pub format: Format,
    /// A new or an empty folder.
    pub out: PathBuf,
    /// One in so many frames is taken, from the first of the tracks on.
    pub every: usize,
}

/// What [`write_dataset`] did.
#[derive(Clone, Debug, Serialize)]
pub struct DatasetSummary {
    /// Where it is.
    pub folder: PathBuf,
    /// The frames that it has.
    pub images: usize,
    /// The boxes in them.
    pub boxes: usize,
    /// The frames that were left out, since an object was in doubt.
    pub doubtful: usize,
    /// The images that train, validate and test.
    pub splits: [usize; 3],
    /// The labels, sorted.
    pub classes: Vec<String>,
}

/// Writes the frames of `video` with the boxes in `tracks`: the CSV file of `track`, or MOTChallenge's rows.
pub fn write_dataset(
    video: &Path,
    tracks: &Path,
    options: &DatasetOptions,
    setup: &Setup,
) -> Result<DatasetSummary> {
    let DatasetOptions { format, out, every } = options;
    require!(*every > 0, "`--every` must be at least 1");
    require_free_folder(out, None)?;
    let is_empty = out.read_dir().map_or(true, |mut entries| entries.next().is_none());
    require!(
        is_empty,
        "{} is not empty, and its files could be lost or mixed in: name a new folder",
        out.display()
    );
    let mut video = Video::open_for(video, 0, setup.stop.0.clone())?;
    let selection = Selection::new(&mut video, tracks, *every)?;

    let cannot_write = || format!("cannot write {}", out.display());
    fs::create_dir_all(out).with_context(cannot_write)?;
    let partial = tempfile::tempdir_in(out).with_context(cannot_write)?;
    write_images(&mut video, &selection.examples, *format, partial.path(), setup)?;
    format.write_labels(&selection, partial.path())?;
    for entry in partial.path().read_dir()? {
        let entry = entry?;
        fs::rename(entry.path(), out.join(entry.file_name())).with_context(cannot_write)?;
    }
    let Selection { examples, classes, doubtful, .. } = selection;
    Ok(DatasetSummary {
        folder: out.clone(),
        images: examples.len(),
        boxes: examples.iter().map(|example| example.objects.len()).sum(),
        doubtful,
        splits: SPLITS.map(|split| examples.iter().filter(|example| example.split == split).count()),
        classes,
    })
}

fn write_images(
    video: &mut Video,
    examples: &[Example],
    format: Format,
    folder: &Path,
    setup: &Setup,
) -> Result<()> {
    let write = |(example, frame): (&Example, Frame)| {
        write_new(&folder.join(format.image_of(example)), frame.to_jpeg(JPEG_QUALITY))
    };
    let (mut decoded, mut done) = (Vec::new(), 0);
    for batch in examples.chunks(BATCH).chain([&[][..]]) {
        setup.stop.check()?;
        done += decoded.len() as u64;
        let decode =
            || batch.iter().map(|example| Ok((example, video.read_at(example.number - 1)?))).collect();
        let (next, written): (Result<_>, _) =
            rayon::join(decode, || decoded.into_par_iter().try_for_each(write));
        decoded = written.and(next)?;
        setup.report_frames(done, Some(examples.len() as u64));
    }
    Ok(())
}
