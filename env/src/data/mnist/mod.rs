//! MNIST (LeCun, Cortes and Burges): reading its idx files, and downloading them once.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::download::fetch;
use crate::error::{DataError, fault};

/// Where the four gzipped files are published.
pub const MIRRORS: [&str; 2] =
    ["https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"];

/// The most that one file may unpack to.
const MAX_BYTES: u64 = 256 << 20;

/// Each file's name, and the SHA-256 of its unpacked bytes.
const FILES: [(&str, &str); 4] = [
    ("train-images-idx3-ubyte", "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"),
    ("train-labels-idx1-ubyte", "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"),
    ("t10k-images-idx3-ubyte", "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"),
    ("t10k-labels-idx1-ubyte", "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
];

/// Square grey images with labels from 0 to 9.
#[derive(Clone, Debug)]
pub struct Images {
    /// The width and height of an image.
    pub side: usize,
    /// All images, row by row.
    pub pixels: Vec<u8>,
    /// One label for each image.
    pub labels: Vec<u8>,
}

impl Images {
    /// The pixels of image `index`.
    pub fn image(&self, index: usize) -> &[u8] {
        &self.pixels[index * self.side * self.side..][..self.side * self.side]
    }
}

/// The two parts of the data set.
#[derive(Clone, Debug)]
pub struct Mnist {
    /// 60,000 digits for training and validation.
    pub train: Images,
    /// 10,000 digits for the final score.
    pub test: Images,
}

impl Mnist {
    /// Reads the four idx files in `folder`, gzipped or not.
    ///
    /// Well-formed files that are not the published ones, such as a subset, load with a warning.
    pub fn load(folder: &Path) -> Result<Self, DataError> {
        Ok(Self {
            train: read_pair(folder, FILES[0], FILES[1])?,
            test: read_pair(folder, FILES[2], FILES[3])?,
        })
    }

    /// Downloads the files that `folder` lacks. A file appears only once its checksum is right.
    pub fn download(folder: &Path, mirrors: &[impl AsRef<str>]) -> Result<(), DataError> {
        FILES.iter().try_for_each(|&(name, sha256)| download_file(folder, mirrors, name, sha256))
    }
}

fn download_file(
    folder: &Path,
    mirrors: &[impl AsRef<str>],
    name: &str,
    sha256: &str,
) -> Result<(), DataError> {
    if find(folder, name).is_some() {
        return Ok(());
    }
    let name = format!("{name}.gz");
    let path = folder.join(&name);
    let check = |body: &[u8]| {
        let matches = digest(&read_limited(MultiGzDecoder::new(body))?) == sha256;
        if matches { Ok(()) } else { Err("wrong checksum".to_owned()) }
    };
    let body = fetch(mirrors, &name, check)
        .map_err(|causes| fault(&path, format!("missing, and no mirror gave it ({causes})")))?;
    let store = || -> std::io::Result<File> {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&body)?;
        Ok(file.persist(&path)?)
    };
    store().map(drop).map_err(|error| fault(&path, error))
}

/// Some unpackers and mirrors write `images.idx3` for `images-idx3`.
fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let names = [name.to_owned(), format!("{name}.gz"), name.replace("-idx", ".idx")];
    names.into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn read_limited(reader: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let size = reader.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    if size.map_err(|error| format!("truncated or damaged: {error}"))? as u64 > MAX_BYTES {
        return Err(format!("larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    Ok(bytes)
}

fn read_pair(folder: &Path, images: (&str, &str), labels: (&str, &str)) -> Result<Images, DataError> {
    let (images_path, pixels) = read_idx(folder, images, &[28, 28])?;
    let (labels_path, labels) = read_idx(folder, labels, &[])?;
    let count = pixels.len() / (28 * 28);
    if labels.len() != count {
        let cause = format!("{} labels for the {count} images of {}", labels.len(), images_path.display());
        return Err(fault(&labels_path, cause));
    }
    if let Some(at) = labels.iter().position(|&label| label > 9) {
        return Err(fault(&labels_path, format!("label {} of image {at} is not a digit", labels[at])));
    }
    Ok(Images { side: 28, pixels, labels })
}

fn read_idx(
    folder: &Path,
    (name, sha256): (&str, &str),
    item: &[usize],
) -> Result<(PathBuf, Vec<u8>), DataError> {
    let path =
        find(folder, name).ok_or_else(|| fault(&folder.join(name), "no such file, with or without .gz"))?;
    let file = File::open(&path).map_err(|error| fault(&path, error))?;
    let gzipped = path.extension().is_some_and(|extension| extension == "gz");
    let bytes = if gzipped { read_limited(MultiGzDecoder::new(file)) } else { read_limited(file) };
    let bytes = bytes.map_err(|cause| fault(&path, cause))?;
    let values = idx_values(&bytes, item).map_err(|cause| fault(&path, cause))?.to_vec();
    if digest(&bytes) != sha256 {
        tracing::warn!("{} is not the published file, so scores do not compare", path.display());
    }
    Ok((path, values))
}

/// The values of an idx file of bytes whose items have the shape `item`.
fn idx_values<'a>(bytes: &'a [u8], item: &[usize]) -> Result<&'a [u8], String> {
    let rank = item.len() + 1;
    let (header, values) = bytes.split_at_checked(4 + 4 * rank).ok_or("truncated inside its header")?;
    if header[..4] != [0, 0, 8, rank as u8] {
        return Err(format!("not an idx{rank} file of bytes: its magic number is {:02x?}", &header[..4]));
    }
    let sizes: Vec<usize> =
        header[4..].as_chunks().0.iter().map(|&word| u32::from_be_bytes(word) as usize).collect();
    if sizes[1..] != *item {
        return Err(format!("its header gives items of size {:?}, not {item:?}", &sizes[1..]));
    }
    let promised = sizes[0] as u64 * item.iter().product::<usize>() as u64;
    match values.len() as u64 {
        0 if promised == 0 => Err("it holds no items".to_owned()),
        held if held == promised => Ok(values),
        held => Err(format!(
            "truncated, or its header is wrong: {} items need {promised} bytes, and it holds {held}",
            sizes[0]
        )),
    }
}

#[cfg(test)]
mod tests;
