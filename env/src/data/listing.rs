//! Listing folders in a reproducible order.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use image::ImageReader;

use crate::error::DataError;

const COMMON_EXTENSIONS: &str = "png jpg jpeg tif tiff webp bmp";
const RARE_EXTENSIONS: &str = "jfif jpe jif pjpeg mpo apng dib gif ppm pgm pbm pnm pam tga qoi ico hdr ff";
/// Of pictures that cannot be decoded.
const FOREIGN_EXTENSIONS: &str = "heic heif hif avif jxl jp2 j2k jpx jxr exr dds psd xcf pcx svg dcm \
                                  dng cr2 cr3 crw nef nrw arw orf raf rw2 pef srw raw";
/// The readable ones, for messages.
pub(super) const IMAGE_FORMATS: &str = "PNG or JPEG (or TIFF, WebP, BMP, GIF, PPM, TGA, QOI or ICO)";
/// What to do about any other.
pub(super) const HOW_TO_CONVERT: &str =
    "`magick IN -type TrueColor OUT.png` converts a picture of another kind";

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The entries of `folder`, sorted, so that the file system's order changes no result.
pub(crate) fn sorted_entries(folder: &Path) -> Result<BTreeSet<PathBuf>, DataError> {
    let list = || -> io::Result<_> { folder.read_dir()?.map(|entry| Ok(entry?.path())).collect() };
    list().map_err(|error| DataError::new(folder, error))
}

/// The folders in `folder` that are not hidden, sorted.
pub(crate) fn subfolders(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    Ok(sorted_entries(folder)?.into_iter().filter(|path| path.is_dir() && !is_hidden(path)).collect())
}

pub(super) fn is_hidden(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with('.') || name == "__MACOSX"
}

/// Whether `path` has the extension of an image format that can be read.
pub fn is_image(path: &Path) -> bool {
    is_common_image(path) || has_extension(path, RARE_EXTENSIONS)
}

pub(super) fn is_common_image(path: &Path) -> bool {
    has_extension(path, COMMON_EXTENSIONS)
}

/// Whether `path` is named like a picture, be it readable or not.
pub fn is_picture(path: &Path) -> bool {
    is_image(path) || has_extension(path, FOREIGN_EXTENSIONS)
}

/// Whether `path` is no folder, and has one of these `extensions`, which spaces separate, in any letter case.
pub fn has_extension(path: &Path, extensions: &str) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    extensions.split(' ').any(|known| extension == known) && !path.is_dir()
}

/// The pictures below `folder`, in the order of their names: also unreadable ones, and those that only their contents tell.
///
/// It is an error if there are none.
pub fn find_images(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let looks_like_one = |path: &Path| {
        let reader =
            File::open(path).and_then(|file| ImageReader::new(BufReader::new(file)).with_guessed_format());
        reader.is_ok_and(|reader| reader.into_dimensions().is_ok())
    };
    find(folder, true, |path| is_picture(path) || (path.is_file() && looks_like_one(path)))
}

/// The visible files below `folder` that `accept` passes. It is an error if there are none.
pub(super) fn find(
    folder: &Path,
    follows_links: bool,
    accept: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, DataError> {
    let mut files = walk(folder, follows_links)?;
    files.retain(|file| !is_hidden(file) && accept(file));
    if files.is_empty() {
        return Err(DataError::new(folder, format!("it holds no {IMAGE_FORMATS} file")));
    }
    Ok(files)
}

/// All that is below `folder`, in the order of the names, but for the folders that it enters: the visible ones, once each.
pub(super) fn walk(folder: &Path, follows_links: bool) -> Result<Vec<PathBuf>, DataError> {
    let real = |path: &Path| path.canonicalize().map_err(|error| DataError::new(path, error));
    let mut entered = BTreeSet::from([real(folder)?]);
    let mut waiting = Vec::from_iter(sorted_entries(folder)?.into_iter().rev());
    let mut found = Vec::new();
    while let Some(path) = waiting.pop() {
        if !path.is_dir() || is_hidden(&path) || (path.is_symlink() && !follows_links) {
            found.push(path);
        } else if entered.insert(real(&path)?) {
            waiting.extend(sorted_entries(&path)?.into_iter().rev());
        }
    }
    Ok(found)
}
