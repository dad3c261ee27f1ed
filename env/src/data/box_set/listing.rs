//! The files below a data set's folder, and what their paths tell.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::data::dataset::Split;
use crate::data::listing::{file_name, has_extension, is_hidden, is_image, walk};
use crate::error::DataError;

pub(super) struct Listing {
    pub(super) root: PathBuf,
    files: Vec<PathBuf>,
    /// By their names without the extension, in lower case.
    images: HashMap<String, Vec<PathBuf>>,
}

impl Listing {
    pub(super) fn of(root: &Path) -> Result<Self, DataError> {
        let mut files = walk(root, true)?;
        files.retain(|file| !is_hidden(file));
        let mut images: HashMap<_, Vec<_>> = HashMap::new();
        for image in files.iter().filter(|file| is_image(file)) {
            images.entry(stem(image)).or_default().push(image.clone());
        }
        Ok(Self { root: root.to_owned(), files, images })
    }

    pub(super) fn with_labels_only_in(mut self, labels: &Path) -> Self {
        self.files.retain(|file| is_image(file) || file == labels);
        self
    }

    /// The files with one of these `extensions`, which spaces separate.
    pub(super) fn files(&self, extensions: &str) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(move |file| has_extension(file, extensions))
    }

    pub(super) fn images(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| is_image(file))
    }

    /// The image that the file `source` calls `name`. A name's folders are often those of another machine.
    pub(super) fn image_named(&self, name: &str, source: &Path) -> Result<Option<&PathBuf>, DataError> {
        let name = PathBuf::from(name.replace('\\', "/"));
        let split = self.split_of_labels(source);
        let fit = |image: &Path| {
            let is_for_images = |part| ["images", "jpegimages"].contains(&lower_case(part).as_str());
            (
                image.iter().rev().zip(name.iter().rev()).take_while(|(a, b)| a == b).count(),
                self.split_of_folder(image) == split,
                image.parent() == source.parent(),
                image.iter().zip(source).filter(|(a, b)| a == b).count(),
                self.relative(image).iter().any(is_for_images),
            )
        };
        let mut candidates = Vec::from_iter(self.images.get(&stem(&name)).into_iter().flatten());
        candidates.sort_by_cached_key(|image| std::cmp::Reverse(fit(image)));
        match candidates[..] {
            [first, second, ..] if fit(first) == fit(second) => Err(DataError::new(
                source,
                format!("it may mean {} or {}", first.display(), second.display()),
            )),
            _ => Ok(candidates.first().copied()),
        }
    }

    /// As [`image_named`](Self::image_named), for an image that must be there.
    pub(super) fn required_image(&self, name: &str, source: &Path) -> Result<&PathBuf, DataError> {
        let missing = || DataError::new(source, format!("the folder holds no image {name}"));
        self.image_named(name, source)?.ok_or_else(missing)
    }

    /// The split that the outermost folder around `file` names, such as `valid`, `train2017` or CVAT's `obj_Test_data`.
    pub(super) fn split_of_folder(&self, file: &Path) -> Option<Split> {
        self.relative(file).parent()?.iter().find_map(|folder| {
            let folder = lower_case(folder);
            let word = folder.trim_start_matches("obj_").trim_end_matches("_data");
            Split::of_folder(word.trim_end_matches(|letter: char| !letter.is_alphabetic()).as_ref())
        })
    }

    /// The split that a file of many images' labels lies in, or that a word of its name gives.
    pub(super) fn split_of_labels(&self, file: &Path) -> Option<Split> {
        let name = stem(file);
        let mut words = name.split(|letter: char| !letter.is_alphabetic());
        self.split_of_folder(file).or_else(|| words.find_map(|word| Split::of_folder(word.as_ref())))
    }

    pub(super) fn relative<'a>(&self, file: &'a Path) -> &'a Path {
        file.strip_prefix(&self.root).unwrap_or(file)
    }
}

pub(super) fn stem(file: &Path) -> String {
    file_name(&file.with_extension("")).to_lowercase()
}

pub(super) fn lower_case(name: &std::ffi::OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

/// One warning for all of `files`, which names the first.
pub(super) fn warn_of<'a>(what: &str, files: impl IntoIterator<Item = &'a PathBuf>) {
    let mut files = files.into_iter();
    if let Some(first) = files.next() {
        tracing::warn!("{what}: {} in all, such as {}", 1 + files.count(), first.display());
    }
}
