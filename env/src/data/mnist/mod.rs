//! MNIST (LeCun et al. 1998): reading its four files, and downloading them once.

mod idx;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use super::dataset::Split;
use super::download::{fetch, sha256_hex, write_atomically};
use crate::error::DataError;

/// Where the four gzipped files are published.
pub const MIRRORS: [&str; 2] =
    ["https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"];

const IMAGE_SIDE: usize = 28;
/// The most that one file may decompress to.
const MAX_BYTES: u64 = 256 << 20;

/// A published file.
#[derive(Clone, Copy)]
struct Resource<'a> {
    /// Without `.gz`.
    name: &'a str,
    /// Of the decompressed bytes.
    sha256: &'a str,
}

const TRAIN_IMAGES: Resource = Resource {
    name: "train-images-idx3-ubyte",
    sha256: "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
};
const TRAIN_LABELS: Resource = Resource {
    name: "train-labels-idx1-ubyte",
    sha256: "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
};
const TEST_IMAGES: Resource = Resource {
    name: "t10k-images-idx3-ubyte",
    sha256: "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
};
const TEST_LABELS: Resource = Resource {
    name: "t10k-labels-idx1-ubyte",
    sha256: "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
};

/// Square greyscale images with labels from 0 to 9.
#[derive(Clone, Debug)]
pub struct Images {
    /// The width and height of an image.
    pub side: usize,
    /// `[N, side, side]`.
    pub pixels: Vec<u8>,
    /// `[N]`.
    pub labels: Vec<u8>,
}

impl Images {
    /// The pixels of image `index`, as `[side, side]`.
    pub fn image(&self, index: usize) -> &[u8] {
        let len = self.side * self.side;
        &self.pixels[index * len..][..len]
    }
}

/// The two published splits.
#[derive(Clone, Debug)]
pub struct Mnist {
    /// 60,000 digits for training and validation.
    pub train: Images,
    /// 10,000 digits for the test.
    pub test: Images,
}

impl Mnist {
    /// Reads the four IDX files in `folder`, gzipped or not.
    ///
    /// Well-formed files that are not the published ones, such as a subset, load with a warning.
    pub fn load(folder: &Path) -> Result<Self, DataError> {
        Ok(Self {
            train: read_split(folder, TRAIN_IMAGES, TRAIN_LABELS)?,
            test: read_split(folder, TEST_IMAGES, TEST_LABELS)?,
        })
    }

    /// The images that hold `split`, and its indices among them. The last `num_validation` training digits validate.
    pub(super) fn split(&self, split: Split, num_validation: usize) -> (&Images, Range<usize>) {
        let Self { train, test } = self;
        let validation_start = train.labels.len() - num_validation;
        match split {
            Split::Train => (train, 0..validation_start),
            Split::Validation => (train, validation_start..train.labels.len()),
            Split::Test => (test, 0..test.labels.len()),
        }
    }

    /// Downloads the files that `folder` lacks. A file appears only once its checksum is verified.
    pub fn download(folder: &Path, mirrors: &[impl AsRef<str>]) -> Result<(), DataError> {
        for resource in [TRAIN_IMAGES, TRAIN_LABELS, TEST_IMAGES, TEST_LABELS] {
            download_if_missing(folder, mirrors, resource)?;
        }
        Ok(())
    }
}

fn read_split(folder: &Path, images: Resource, labels: Resource) -> Result<Images, DataError> {
    let (images_path, pixels) = read_idx(folder, images, &[IMAGE_SIDE, IMAGE_SIDE])?;
    let (labels_path, labels) = read_idx(folder, labels, &[])?;
    let num_images = pixels.len() / (IMAGE_SIDE * IMAGE_SIDE);
    if labels.len() != num_images {
        let cause =
            format!("{} labels for the {num_images} images of {}", labels.len(), images_path.display());
        return Err(DataError::new(&labels_path, cause));
    }
    if let Some(index) = labels.iter().position(|&label| label > 9) {
        let cause = format!("label {} of image {index} is not a digit", labels[index]);
        return Err(DataError::new(&labels_path, cause));
    }
    Ok(Images { side: IMAGE_SIDE, pixels, labels })
}

/// The path at which `resource` was found, and its values.
fn read_idx(
    folder: &Path,
    resource: Resource,
    item_shape: &[usize],
) -> Result<(PathBuf, Vec<u8>), DataError> {
    let Some(path) = find_file(folder, resource.name) else {
        return Err(DataError::new(&folder.join(resource.name), "no such file, with or without .gz"));
    };
    let bytes = read_file(&path).map_err(|cause| DataError::new(&path, cause))?;
    let values = idx::parse(&bytes, item_shape).map_err(|cause| DataError::new(&path, cause))?;
    if sha256_hex(&bytes) != resource.sha256 {
        tracing::warn!("{} is not the published file, so scores do not compare", path.display());
    }
    Ok((path, values.to_vec()))
}

/// Some archivers and mirrors write `images.idx3` for `images-idx3`.
fn find_file(folder: &Path, name: &str) -> Option<PathBuf> {
    let spellings = [name.to_owned(), format!("{name}.gz"), name.replace("-idx", ".idx")];
    spellings.into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    require_within_limit(file.metadata().map_err(|error| error.to_string())?.len())?;
    let is_gzipped = path.extension().is_some_and(|extension| extension == "gz");
    if is_gzipped { read_limited(MultiGzDecoder::new(file)) } else { read_limited(file) }
}

fn read_limited(reader: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("truncated or damaged: {error}"))?;
    require_within_limit(bytes.len() as u64).map(|()| bytes)
}

fn require_within_limit(size: u64) -> Result<(), String> {
    if size > MAX_BYTES {
        return Err(format!("larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    Ok(())
}

fn download_if_missing(
    folder: &Path,
    mirrors: &[impl AsRef<str>],
    resource: Resource,
) -> Result<(), DataError> {
    if find_file(folder, resource.name).is_some() {
        return Ok(());
    }
    let name = format!("{}.gz", resource.name);
    let path = folder.join(&name);
    let verify = |body: &[u8]| {
        let decompressed = read_limited(MultiGzDecoder::new(body))?;
        if sha256_hex(&decompressed) == resource.sha256 { Ok(()) } else { Err("wrong checksum".to_owned()) }
    };
    let body = fetch(mirrors, &name, verify)
        .map_err(|causes| DataError::new(&path, format!("missing, and no mirror gave it ({causes})")))?;
    write_atomically(&path, &body).map_err(|error| DataError::new(&path, error))
}
