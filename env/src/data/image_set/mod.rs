//! Splits the image files of a folder, and decodes them.

mod copies;
mod file;
mod held_out;
mod splits;

use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;

use super::dataset::Split;
use super::legacy;
use super::picture::{EncodedImage, Picture, PixelRange};
use super::record::DataRecord;
use crate::error::DataError;
use copies::MayBeCopies;
pub(crate) use copies::Thumbnail;
use file::name_hash;
pub(crate) use file::{ImageFile, hash, relative_name};
pub(crate) use held_out::HeldOut;
use splits::{Deal, Splits};

/// The most memory that the decoded images of a data set may use.
const MAX_GIB: f64 = 8.0;
/// The most unreadable files that an error lists.
const MAX_LISTED_FAILURES: usize = 20;

/// Takes a file's picture, so that nobody need decode it again.
type Keep<'a> = &'a (dyn Fn(&Path, Picture) + Sync);

/// Puts the files below `root` in the order in which they are held out: that of the hashes of their names.
///
/// So the splits depend on no seed, and another file moves at most one from each split to the next.
pub(crate) fn shuffle(root: &Path, paths: &mut [PathBuf], record: &DataRecord) {
    if record.is_legacy() {
        legacy::shuffle(paths);
    } else {
        paths.sort_by_cached_key(|path| name_hash(root, path));
    }
}

/// [Surveys](survey) `files`, and decodes them to `[files, image_bytes]`.
pub(crate) fn load(
    root: &Path,
    files: &mut [ImageFile],
    deal: Deal,
    record: &mut DataRecord,
    image_bytes: usize,
    resize: impl Fn(Picture) -> Vec<u8> + Sync,
) -> Result<Vec<u8>, DataError> {
    require_memory(root, files.len(), image_bytes)?;
    survey(root, files, deal, &|_, _| true, &|_, _| (), record)?;
    decode_all(root, files, image_bytes, |file| match record.is_legacy() {
        true => legacy::open(&file.path).map(&resize),
        false => record.reader().open(&file.path).map(&resize),
    })
}

/// Settles the splits of `files`, and fills in a new `record`. One that knows the folder gives each image the split that it had.
///
/// If the files are new or changed, it decodes them, offers each to `keep`, and names all unreadable ones at once.
pub(super) fn survey(
    root: &Path,
    files: &mut [ImageFile],
    deal: Deal,
    may_be_copies: MayBeCopies,
    keep: Keep,
    record: &mut DataRecord,
) -> Result<(), DataError> {
    // An unreadable file is named when it is decoded.
    let read = |file: &ImageFile| match EncodedImage::read(&file.path) {
        Ok(encoded) => (hash(&encoded.bytes), encoded.range()),
        Err(_) => (0, None),
    };
    let (contents, ranges): (Vec<u64>, Vec<Option<PixelRange>>) = files.par_iter().map(read).unzip();
    if record.is_legacy() {
        if files.iter().any(|file| file.split == Split::Test && !file.is_split_given) {
            tracing::warn!("{}: {}", root.display(), legacy::SPLIT_WARNING);
        }
        if ranges.iter().any(Option::is_some) {
            tracing::warn!("{}: {}", root.display(), legacy::RANGE_WARNING);
        }
        return Ok(());
    }

    let mut splits = Splits { root, files, contents };
    let earlier = record.fingerprint.as_ref();
    let has_changed = earlier.is_none_or(|earlier| earlier.digest != splits.digest());
    let known = earlier.map_or(vec![false; ranges.len()], |earlier| splits.restore(earlier));
    let is_training = |(file, _): &(&ImageFile, _)| file.split == Split::Train;
    let training_ranges = splits.files.iter().zip(ranges).filter(is_training).filter_map(|(_, range)| range);
    record.range = record.range.or(PixelRange::choose(training_ranges));
    if let Some(range) = record.range {
        tracing::info!("{}: reading {range}", root.display());
    }
    if has_changed {
        let thumbnails = thumbnails(root, splits.files, keep, record)?;
        if record.format() > 2 {
            // Each frame of a video is like the next, so links among held-out ones would lead from all to training.
            let is_dealt = splits.has_dealt_contents();
            let may_link =
                |one: usize, other: usize| (is_dealt[one] || is_dealt[other]) && may_be_copies(one, other);
            let groups = copies::first_copies(&splits.contents, &thumbnails, &may_link);
            splits.keep_copies_together(&groups, &known, deal);
        }
        splits.record(record.fingerprint.get_or_insert_default());
    }
    Ok(())
}

fn thumbnails(
    root: &Path,
    files: &[ImageFile],
    keep: Keep,
    record: &DataRecord,
) -> Result<Vec<Thumbnail>, DataError> {
    let thumbnail = |file: &ImageFile| {
        let picture = record.reader().open(&file.path)?;
        let thumbnail = Thumbnail::of(&picture);
        keep(&file.path, picture);
        Ok(thumbnail)
    };
    let (thumbnails, failures) = files
        .par_iter()
        .map(thumbnail)
        .partition_map(|result| result.map_or_else(Either::Right, Either::Left));
    require_no_failure(root, files.len(), failures).map(|()| thumbnails)
}

fn require_memory(folder: &Path, count: usize, image_bytes: usize) -> Result<(), DataError> {
    let gib = (count * image_bytes) as f64 / f64::from(1 << 30);
    if gib > MAX_GIB {
        let cause = format!("its {count} images would take {gib:.1} GiB, and the limit is {MAX_GIB} GiB");
        return Err(DataError::new(folder, cause + ": lower `env.canvas`"));
    }
    Ok(())
}

/// Decodes `items` in parallel, to `[items, image_bytes]`. An error names `folder` and lists the bad files.
pub(super) fn decode_all<T: Sync>(
    folder: &Path,
    items: &[T],
    image_bytes: usize,
    decode: impl Fn(&T) -> Result<Vec<u8>, DataError> + Sync,
) -> Result<Vec<u8>, DataError> {
    let count = items.len();
    require_memory(folder, count, image_bytes)?;
    let mut images = vec![0; count * image_bytes];
    let decode_into =
        |(image, item): (&mut [u8], &T)| decode(item).map(|bytes| image.copy_from_slice(&bytes));
    let failures = images.par_chunks_mut(image_bytes).zip(items).map(decode_into).filter_map(Result::err);
    require_no_failure(folder, count, failures.collect()).map(|()| images)
}

pub(crate) fn require_no_failure(
    folder: &Path,
    count: usize,
    failures: Vec<DataError>,
) -> Result<(), DataError> {
    if failures.is_empty() {
        return Ok(());
    }
    let list: String =
        failures.iter().take(MAX_LISTED_FAILURES).map(|error| format!("\n  {error}")).collect();
    Err(DataError::new(folder, format!("{} of {count} images cannot be used:{list}", failures.len())))
}
