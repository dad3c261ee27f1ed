//! Splits the image files of a folder, and decodes them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::dataset::Split;
use super::legacy;
use super::picture::{EncodedImage, Picture, PixelRange};
use super::record::DataRecord;
use crate::error::DataError;

/// The most memory that the decoded images of a data set may use.
const MAX_GIB: f64 = 8.0;
/// The most unreadable files that an error lists.
const MAX_LISTED_FAILURES: usize = 20;

pub(crate) struct ImageFile {
    pub(crate) path: PathBuf,
    pub(crate) class: usize,
    pub(crate) split: Split,
    /// Whether the user chose the split, by the folder that holds the file.
    pub(crate) is_split_given: bool,
}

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
    record: &mut DataRecord,
    image_bytes: usize,
    resize: impl Fn(Picture) -> Vec<u8> + Sync,
) -> Result<Vec<u8>, DataError> {
    require_memory(root, files.len(), image_bytes)?;
    survey(root, files, record);
    decode_all(root, files, image_bytes, |file| match record.is_legacy() {
        true => legacy::open(&file.path).map(&resize),
        false => Picture::open_in(&file.path, record.range).map(&resize),
    })
}

/// Fills in a new `record`. One that knows the folder puts each image back in the split that it had.
pub(super) fn survey(root: &Path, files: &mut [ImageFile], record: &mut DataRecord) {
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
        return;
    }

    keep_splits(root, files, &contents, record);
    let is_training = |(file, _): &(&ImageFile, _)| file.split == Split::Train;
    let training_ranges = files.iter().zip(ranges).filter(is_training).filter_map(|(_, range)| range);
    record.range = record.range.or(PixelRange::choose(training_ranges));
    if let Some(range) = record.range {
        tracing::info!("{}: reading {range}", root.display());
    }
}

/// An image is known by its contents or else its name, so it keeps its split if it is moved or converted.
fn keep_splits(root: &Path, files: &mut [ImageFile], contents: &[u64], record: &mut DataRecord) {
    let entry =
        |(file, content): (&ImageFile, &u64)| format!("{} {content}\n", relative_name(root, &file.path));
    let digest = hash(files.iter().zip(contents).map(entry).collect::<String>());
    if let Some(earlier) = &record.fingerprint {
        let by_content = earlier.contents.splits();
        let by_name = earlier.names.splits();
        for (file, content) in files.iter_mut().zip(contents).filter(|(file, _)| !file.is_split_given) {
            let known = by_content.get(content).or(by_name.get(&name_hash(root, &file.path)));
            file.split = known.copied().unwrap_or(file.split);
        }
        if earlier.digest != digest {
            let before: BTreeSet<&u64> = earlier.contents.0.iter().flatten().collect();
            let now: BTreeSet<&u64> = contents.iter().collect();
            tracing::warn!(
                "{}: the data changed since training, so scores do not compare with earlier ones. \
                 {} images are new, and {} are gone. Those known by content or name keep their splits, unless a folder gives one.",
                root.display(),
                now.difference(&before).count(),
                before.difference(&now).count()
            );
        }
    }
    let fingerprint = record.fingerprint.get_or_insert_default();
    fingerprint.digest = digest;
    for (file, &content) in files.iter().zip(contents) {
        fingerprint.contents.0[file.split as usize].insert(content);
        fingerprint.names.0[file.split as usize].insert(name_hash(root, &file.path));
    }
}

/// The same on every system, and wherever the folder lies.
pub(super) fn relative_name(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

fn name_hash(root: &Path, path: &Path) -> u64 {
    hash(relative_name(root, &path.with_extension("")))
}

fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    u64::from_le_bytes(*Sha256::digest(bytes).first_chunk().expect("a digest has 32 bytes"))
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

/// Decodes `files` in parallel, and keeps nothing.
pub(super) fn require_readable(
    folder: &Path,
    files: &[ImageFile],
    range: Option<PixelRange>,
) -> Result<(), DataError> {
    let failures = files.par_iter().filter_map(|file| Picture::open_in(&file.path, range).err());
    require_no_failure(folder, files.len(), failures.collect())
}

fn require_no_failure(folder: &Path, count: usize, failures: Vec<DataError>) -> Result<(), DataError> {
    if failures.is_empty() {
        return Ok(());
    }
    let list: String =
        failures.iter().take(MAX_LISTED_FAILURES).map(|error| format!("\n  {error}")).collect();
    Err(DataError::new(folder, format!("{} of {count} images cannot be used:{list}", failures.len())))
}
