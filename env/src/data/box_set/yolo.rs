//! YOLO's layout: a text file for each image, with a row for each object.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::annotation::{Annotation, Label, Unit, all_of, around};
use super::listing::{Listing, lower_case, stem, warn_of};
use crate::data::dataset::Split;
use crate::data::listing::file_name;
use crate::data::text::read_text;
use crate::error::DataError;

const MAX_MIB: u64 = 64;
/// The files in which labelImg, Label Studio and Darknet list the classes.
const CLASS_LISTS: [&str; 4] = ["classes.txt", "classes.names", "obj.names", "_darknet.labels"];

/// What Ultralytics' `data.yaml` says. A split is a folder, a list of images, or several of those.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Description {
    #[serde(skip)]
    file: PathBuf,
    path: Option<String>,
    train: Option<Places>,
    #[serde(alias = "valid", alias = "validation")]
    val: Option<Places>,
    test: Option<Places>,
    /// A list, or a map from numbers.
    names: Value,
    /// It is set if key points follow each box.
    kpt_shape: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Places {
    One(String),
    Several(Vec<String>),
}

impl Description {
    /// The YAML file at the top of the folder that has `names`.
    pub(super) fn find(listing: &Listing) -> Result<Option<Self>, DataError> {
        let mut found = Vec::new();
        for file in listing.files("yaml yml").filter(|file| listing.relative(file).iter().count() == 1) {
            // YOLO reads the class `no` as a name, and not as false.
            let options = serde_saphyr::options! { strict_booleans: true };
            let description: Self = serde_saphyr::from_str_with_options(&read_text(file, MAX_MIB)?, options)
                .map_err(|error| DataError::new(file, error))?;
            found.extend((!description.names.is_null()).then(|| Self { file: file.clone(), ..description }));
        }
        match &found[..] {
            [first, second, ..] => Err(DataError::new(
                &second.file,
                format!("{} describes the same folder", first.file.display()),
            )),
            _ => Ok(found.pop()),
        }
    }

    fn names(&self, listing: &Listing) -> Result<BTreeMap<usize, String>, DataError> {
        let text = |name: &Value| name.as_str().map_or_else(|| name.to_string(), str::to_owned);
        let not_names =
            || DataError::new(&self.file, "`names` must be a list, or a map from numbers to names");
        match &self.names {
            Value::Array(names) => Ok(names.iter().map(text).enumerate().collect()),
            Value::Object(names) => names
                .iter()
                .map(|(key, name)| Ok((key.parse().map_err(|_| not_names())?, text(name))))
                .collect(),
            Value::Null => {
                let mut lists = listing.files("txt names labels");
                let list = lists.find(|file| CLASS_LISTS.contains(&file_name(file).to_lowercase().as_str()));
                let text = list.map(|file| read_text(file, MAX_MIB)).transpose()?.unwrap_or_default();
                Ok(rows(&text).map(|(_, name)| name.to_owned()).enumerate().collect())
            }
            _ => Err(not_names()),
        }
    }

    /// The images of each split that it names. One that is in several belongs to the first.
    fn images<'a>(&self, listing: &'a Listing) -> Result<BTreeMap<&'a PathBuf, Option<Split>>, DataError> {
        if self.train.is_none() {
            return Ok(listing.images().map(|image| (image, listing.split_of_folder(image))).collect());
        }
        let mut images = BTreeMap::new();
        for (split, places) in Split::ALL.into_iter().zip([&self.train, &self.val, &self.test]) {
            let places = match places {
                Some(Places::One(place)) => std::slice::from_ref(place),
                Some(Places::Several(places)) => places,
                None => continue,
            };
            for place in places.iter().filter(|place| !place.is_empty()) {
                match self.locate(place, &listing.root) {
                    Some(path) => images_at(&path, listing)?.into_iter().for_each(|image| {
                        images.entry(image).or_insert(Some(split));
                    }),
                    // Roboflow names all three splits, whether they are there or not.
                    None if split != Split::Train => {
                        tracing::warn!("{}: there is no {place}, so it is skipped", self.file.display());
                    }
                    None => return Err(DataError::new(&self.file, format!("its folder holds no {place}"))),
                }
            }
        }
        Ok(images)
    }

    /// The longest end of `path/place` that lies below `root`. The start is often that of another machine.
    fn locate(&self, place: &str, root: &Path) -> Option<PathBuf> {
        let [base, place] =
            [self.path.as_deref().unwrap_or_default(), place].map(|text| text.replace('\\', "/"));
        let whole = Path::new(&base).join(&place);
        let parts = Vec::from_iter(whole.components().filter(|part| matches!(part, Component::Normal(_))));
        let mut ends = (0..parts.len()).map(|first| root.join(PathBuf::from_iter(&parts[first..])));
        ends.find(|path| path.exists()).or((place.trim_end_matches('/') == ".").then(|| root.to_owned()))
    }
}

/// The images below a folder, or those that a text file lists.
fn images_at<'a>(path: &Path, listing: &'a Listing) -> Result<Vec<&'a PathBuf>, DataError> {
    if path.is_dir() {
        return Ok(listing.images().filter(|image| image.starts_with(path)).collect());
    }
    let listed = |(line, name)| {
        let missing = || DataError::new(path, format!("line {line}: the folder holds no image {name}"));
        listing.image_named(name, path)?.ok_or_else(missing)
    };
    rows(&read_text(path, MAX_MIB)?).map(listed).collect()
}

/// An image without a file has no object, unless no image of its split or folder has one.
pub(super) fn read(listing: &Listing, description: Description) -> Result<Vec<Annotation>, DataError> {
    let mut files: HashMap<_, _> = listing.files("txt").map(|file| (key(listing, file), file)).collect();
    let labelled =
        |(image, split): (&PathBuf, _)| (image.clone(), split, files.get(&key(listing, image)).copied());
    let mut images = Vec::from_iter(description.images(listing)?.into_iter().map(labelled));

    let group = |image: &Path, split: &Option<Split>| {
        split.map(|split| split as usize).ok_or(image.with_file_name(""))
    };
    let with_labels = images.iter().filter(|(.., file)| file.is_some());
    let groups: HashSet<_> = with_labels.map(|(image, split, _)| group(image, split)).collect();
    if groups.is_empty() {
        let cause = "none of its images has a .txt file, beside it or in a folder `labels` beside `images`";
        return if description.names.is_null() {
            Ok(Vec::new())
        } else {
            Err(DataError::new(&description.file, cause))
        };
    }
    let skipped =
        Vec::from_iter(images.extract_if(.., |(image, split, _)| !groups.contains(&group(image, split))));
    warn_of("skipped the images of a folder without any labels", skipped.iter().map(|(image, ..)| image));
    let unlabelled = images.iter().filter(|(.., file)| file.is_none());
    warn_of("images without a .txt file count as empty", unlabelled.map(|(image, ..)| image));
    listing.images().for_each(|image| _ = files.remove(&key(listing, image)));
    let is_label = |file: &&PathBuf| listing.relative(file).iter().any(|part| lower_case(part) == "labels");
    let orphans = files.into_values().filter(is_label).filter(|file| stem(file) != "classes");
    warn_of("skipped labels without an image", std::collections::BTreeSet::from_iter(orphans));

    let names = description.names(listing)?;
    let annotation = |(image, split, file): (PathBuf, _, Option<&PathBuf>)| {
        let source = file.unwrap_or(&image).clone();
        let text = file.map(|file| read_text(file, MAX_MIB)).transpose()?.unwrap_or_default();
        let is_title = |&(line, row): &(usize, &str)| {
            line == 1 && !row.starts_with(|first: char| first.is_numeric()) && !row.contains("0.")
        };
        let label = |(line, row)| {
            label(line, row, &names, description.kpt_shape.is_some())
                .map_err(|cause| DataError::new(&source, format!("line {line}: {cause}")))
        };
        let labels = rows(&text).filter(|row| !is_title(row)).map(label).collect::<Result<_, _>>()?;
        Ok(Annotation { image, split, source, unit: Unit::Shares, labels })
    };
    all_of(&listing.root, images.into_par_iter().map(annotation).collect())
}

/// What an image and its labels share: the path, but for the extension and the folders `images` and `labels`.
fn key(listing: &Listing, file: &Path) -> Vec<String> {
    let mut parts = Vec::from_iter(listing.relative(file).with_extension("").iter().map(lower_case));
    parts.retain(|part| part != "images" && part != "labels");
    parts
}

/// Each line that is not blank or a comment, with its number.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, row)| !row.is_empty() && !row.starts_with('#'))
}

/// A class, and then a centre and a size with any confidence, or a polygon.
fn label(
    line: usize,
    row: &str,
    names: &BTreeMap<usize, String>,
    has_key_points: bool,
) -> Result<Label, String> {
    // Where something else separates the numbers, a comma is a decimal one.
    let is_separator = |letter: char| letter.is_whitespace() || letter == ';';
    let row = if row.contains(is_separator) {
        row.replace(", ", " ").replace(',', ".")
    } else {
        row.replace(',', " ")
    };
    let number = |word: &str| {
        word.parse().ok().filter(|value: &f64| value.is_finite()).ok_or(format!("{word:.40} is no number"))
    };
    let numbers: Vec<f64> =
        row.split(is_separator).filter(|word| !word.is_empty()).map(number).collect::<Result<_, _>>()?;
    let (class, edges) = match numbers[..] {
        [class, x, y, width, height, ref rest @ ..] if rest.len() <= 1 || has_key_points => {
            (class, [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0])
        }
        [class, ref polygon @ ..] if polygon.len() >= 6 && polygon.len() % 2 == 0 => (class, around(polygon)),
        _ => return Err(format!("{} numbers are not a class with a box or a polygon", numbers.len())),
    };
    let class = match names.get(&(class as usize)) {
        _ if class < 0.0 || class.fract() != 0.0 => {
            return Err(format!("the class {class} is no whole number from 0 on"));
        }
        Some(name) => name.clone(),
        None if names.is_empty() => class.to_string(),
        None => return Err(format!("the class {class} is not among the {} that have names", names.len())),
    };
    Ok(Label { place: format!("line {line}"), class, edges, is_crowd: false, area: None })
}
