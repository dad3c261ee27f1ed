//! What a YOLO data set says of itself: its classes and its splits.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::rows::{MAX_MIB, rows};
use crate::data::box_set::listing::Listing;
use crate::data::dataset::Split;
use crate::data::listing::file_name;
use crate::data::text::read_text;
use crate::error::DataError;

/// The files in which labelImg, Label Studio and Darknet list the classes.
const CLASS_LISTS: [&str; 4] = ["classes.txt", "classes.names", "obj.names", "_darknet.labels"];

/// What Ultralytics' `data.yaml` says. A split is a folder, a list of images, or several of those.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::data::box_set) struct Description {
    #[serde(skip)]
    pub(super) file: PathBuf,
    path: Option<String>,
    train: Option<Places>,
    #[serde(alias = "valid", alias = "validation")]
    val: Option<Places>,
    test: Option<Places>,
    /// A list, or a map from numbers.
    names: Value,
    /// It is set if key points follow each box.
    pub(super) kpt_shape: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Places {
    One(String),
    Several(Vec<String>),
}

impl Description {
    /// The outermost YAML file that has `names`.
    pub(in crate::data::box_set) fn find(listing: &Listing) -> Result<Option<Self>, DataError> {
        let mut found = Vec::new();
        for file in listing.files("yaml yml") {
            let text = read_text(file, MAX_MIB)?;
            if text.lines().any(|line| line.starts_with("names")) {
                // YOLO reads the class `no` as a name, and not as false.
                let options = serde_saphyr::options! { strict_booleans: true };
                let description = serde_saphyr::from_str_with_options(&text, options);
                found.push(Self {
                    file: file.clone(),
                    ..description.map_err(|error| DataError::new(file, error))?
                });
            }
        }
        let least_depth = found.iter().map(|each| each.file.iter().count()).min();
        found.retain(|each| Some(each.file.iter().count()) == least_depth);
        match &found[..] {
            [first, second, ..] => Err(DataError::new(
                &second.file,
                format!("{} describes the same folder", first.file.display()),
            )),
            _ => Ok(found.pop()),
        }
    }

    pub(super) fn has_names(&self) -> bool {
        !self.names.is_null()
    }

    pub(super) fn names(&self, listing: &Listing) -> Result<BTreeMap<usize, String>, DataError> {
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
    pub(super) fn images<'a>(
        &self,
        listing: &'a Listing,
    ) -> Result<BTreeMap<&'a PathBuf, Option<Split>>, DataError> {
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
                match self.locate(place) {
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

    /// The longest end of `path/place` that lies beside its file. The start is often that of another machine.
    fn locate(&self, place: &str) -> Option<PathBuf> {
        let root = self.file.parent()?;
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
