//! A user's images: a folder for each class.

use std::path::{Path, PathBuf};

use rand::seq::SliceRandom;

use super::augment::{Augment, Warp};
use super::dataset::{Dataset, Split};
use super::labels::LabelSpace;
use super::listing::{entries, is_hidden, is_picture, name};
use super::picture::{Picture, decode_all};
use crate::error::{DataError, fault};
use crate::geometry::FrameShape;
use crate::rng::{KeyedRng, Purpose, keyed_rng};

const MAX_CLASSES: usize = 4096;

/// The images of a folder, as squares with values from −1 to 1.
pub struct ImageFolder {
    shape: FrameShape,
    classes: Vec<String>,
    augment: Augment,
    squares: Vec<u8>,
    /// The square and the class of each example, by split.
    examples: [Vec<(usize, usize)>; 3],
}

impl ImageFolder {
    /// Reads `folder/CLASS/*`, or `folder/{train,val,test}/CLASS/*`, into squares of `shape`.
    ///
    /// A split without a folder takes a fixed share of each class: a fifth for the test, then a
    /// tenth for validation. Stray files are named in warnings.
    pub fn load(folder: &Path, shape: FrameShape, augment: Augment) -> Result<Self, DataError> {
        let roots = split_folders(folder)?;
        let classes = class_folders(roots[0].as_deref().unwrap_or(folder))?;
        let names: Vec<String> = classes.iter().map(|class| name(class)).collect();
        if !(2..=MAX_CLASSES).contains(&names.len()) {
            let cause =
                format!("it needs 2 to {MAX_CLASSES} folders, one for each class, and has {}", names.len());
            return Err(fault(roots[0].as_deref().unwrap_or(folder), cause));
        }

        let mut files: Vec<(PathBuf, Split, usize)> = Vec::new();
        for (label, class) in classes.iter().enumerate() {
            let mut rest = images(class)?;
            // The split depends on no seed, so that every run of a folder has the same test images.
            rest.shuffle(&mut keyed_rng(0, Purpose::Shuffle, 0));
            for (split, share) in [(Split::Test, 5), (Split::Validation, 10)] {
                if roots[split as usize].is_none() {
                    let held = rest.len().div_ceil(share).min(rest.len() - 1);
                    files.extend(rest.drain(..held).map(|file| (file, split, label)));
                }
            }
            files.extend(rest.into_iter().map(|file| (file, Split::Train, label)));
        }
        for split in [Split::Validation, Split::Test] {
            for class in roots[split as usize].as_deref().map_or(Ok(Vec::new()), class_folders)? {
                let label = names.iter().position(|known| *known == name(&class));
                let label = label.ok_or_else(|| fault(&class, "the training folder has no such class"))?;
                files.extend(images(&class)?.into_iter().map(|file| (file, split, label)));
            }
        }

        let squares = decode_all(folder, &files, shape.values(), |(file, ..)| {
            Ok(Picture::open(file)?.fit(shape, Picture::GREY))
        })?;
        let mut examples = [const { Vec::new() }; 3];
        for (square, &(_, split, label)) in files.iter().enumerate() {
            examples[split as usize].push((square, label));
        }
        if examples.iter().any(Vec::is_empty) {
            return Err(fault(
                folder,
                "too few images for training, validation and a test: a class needs three",
            ));
        }
        // An evaluation may take only the first few.
        examples.iter_mut().for_each(|split| split.shuffle(&mut keyed_rng(0, Purpose::Shuffle, 1)));
        Ok(Self { shape, classes: names, augment, squares, examples })
    }
}

/// A byte of a picture as a network sees it. Grey is about 0, like everything beyond the edges.
pub fn centred(byte: f32) -> f32 {
    byte / 127.5 - 1.0
}

impl Dataset for ImageFolder {
    fn shape(&self) -> FrameShape {
        self.shape
    }

    fn question(&self) -> LabelSpace {
        LabelSpace::Class(self.classes.clone())
    }

    fn count(&self, split: Split) -> usize {
        self.examples[split as usize].len()
    }

    fn paint(&self, split: Split, index: usize, rng: &mut KeyedRng, pixels: &mut [f32]) -> Vec<usize> {
        let ((square, label), side) = (self.examples[split as usize][index], self.shape.width);
        let warp = Warp::random(if split == Split::Train { self.augment } else { Augment::default() }, rng);
        let planes = self.squares[square * self.shape.values()..].chunks(side * side);
        for (to, from) in pixels.chunks_mut(side * side).zip(planes) {
            warp.apply(from, side, side, |at, value| to[at] = centred(value));
        }
        vec![label]
    }
}

/// The entries that pass `test`. The others are named, with `cause`.
fn kept(folder: &Path, cause: &str, test: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, DataError> {
    let (kept, strays): (Vec<_>, Vec<_>) =
        entries(folder)?.into_iter().partition(|path| !is_hidden(path) && test(path));
    for stray in strays.iter().take(10) {
        tracing::warn!(
            "skipped {}: {}",
            stray.display(),
            if is_hidden(stray) { "it is hidden" } else { cause }
        );
    }
    if strays.len() > 10 {
        tracing::warn!("skipped {} more in {}", strays.len() - 10, folder.display());
    }
    Ok(kept)
}

fn split_of(path: &Path) -> Option<Split> {
    match name(path).to_lowercase().as_str() {
        "train" | "training" => Some(Split::Train),
        "val" | "valid" | "validation" => Some(Split::Validation),
        "test" | "testing" => Some(Split::Test),
        _ => None,
    }
}

/// The folder of each split. A `train` folder with images in it, and no folders, is a class of trains.
fn split_folders(folder: &Path) -> Result<[Option<PathBuf>; 3], DataError> {
    let holds_classes = |path: &PathBuf| {
        entries(path)
            .is_ok_and(|inner| inner.iter().any(|path| path.is_dir() && !name(path).starts_with('.')))
    };
    let mut roots = [const { None }; 3];
    if entries(folder)?.iter().any(|path| split_of(path) == Some(Split::Train) && holds_classes(path)) {
        for root in
            kept(folder, "it is not train, val or test", |path| path.is_dir() && split_of(path).is_some())?
        {
            if let Some(twin) = split_of(&root).and_then(|split| roots[split as usize].replace(root.clone()))
            {
                return Err(fault(&root, format!("{} holds the same split", twin.display())));
            }
        }
    }
    Ok(roots)
}

fn class_folders(root: &Path) -> Result<Vec<PathBuf>, DataError> {
    kept(root, "it is in no class's folder", Path::is_dir)
}

fn images(class: &Path) -> Result<Vec<PathBuf>, DataError> {
    let files = kept(class, "it is no .png, .jpg or .jpeg file", is_picture)?;
    if files.is_empty() { Err(fault(class, "this class has no PNG or JPEG file")) } else { Ok(files) }
}
