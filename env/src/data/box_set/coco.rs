//! COCO's layout: a JSON file for each split, or one for all.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::annotation::{Annotation, Label, Unit, all_of, around};
use super::listing::{Listing, stem, warn_of};
use crate::data::text::read_text;
use crate::error::DataError;

const MAX_MIB: u64 = 1024;

#[derive(Deserialize)]
struct CocoFile {
    images: Vec<CocoImage>,
    annotations: Vec<CocoAnnotation>,
    categories: Vec<Category>,
}

/// Ids are numbers or texts.
#[derive(Deserialize)]
struct CocoImage {
    id: Value,
    file_name: String,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize)]
struct CocoAnnotation {
    #[serde(default)]
    id: Value,
    image_id: Value,
    category_id: Value,
    bbox: Option<Vec<f64>>,
    segmentation: Option<Segmentation>,
    area: Option<f64>,
    #[serde(default)]
    iscrowd: Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Segmentation {
    Polygons(Vec<Vec<f64>>),
    Mask(IgnoredAny),
}

#[derive(Deserialize)]
struct Category {
    id: Value,
    name: String,
}

pub(super) fn read(listing: &Listing) -> Result<Vec<Annotation>, DataError> {
    let mut files = Vec::from_iter(listing.files("json"));
    // COCO's own captions and key points describe the same images again.
    let is_instances = |file: &&PathBuf| stem(file).starts_with("instances");
    if files.iter().any(is_instances) {
        files.retain(is_instances);
    }
    let mut by_image: BTreeMap<PathBuf, Annotation> = BTreeMap::new();
    for file in files {
        let text = read_text(file, MAX_MIB)?;
        if !["\"images\"", "\"annotations\""].iter().all(|key| text.contains(key)) {
            continue;
        }
        let coco: CocoFile = serde_json::from_str(&text).map_err(|error| DataError::new(file, error))?;
        if coco.annotations.is_empty() {
            tracing::warn!("skipped {}: it has no annotations", file.display());
            continue;
        }
        for annotation in annotations(listing, file, &coco)? {
            let name = annotation.image.display().to_string();
            if let Some(earlier) = by_image.insert(annotation.image.clone(), annotation) {
                return Err(DataError::new(file, format!("{} lists {name} too", earlier.source.display())));
            }
        }
    }
    Ok(by_image.into_values().collect())
}

fn annotations(listing: &Listing, file: &Path, coco: &CocoFile) -> Result<Vec<Annotation>, DataError> {
    let names: HashMap<_, _> =
        coco.categories.iter().map(|category| (&category.id, &category.name)).collect();
    let mut by_image: HashMap<_, Vec<_>> = HashMap::new();
    for image in &coco.images {
        if by_image.insert(&image.id, Vec::new()).is_some() {
            return Err(DataError::new(file, format!("two images have the id {}", image.id)));
        }
    }
    for annotation @ CocoAnnotation { id, image_id, .. } in &coco.annotations {
        let unknown = || DataError::new(file, format!("annotation {id}: no image has the id {image_id}"));
        by_image.get_mut(image_id).ok_or_else(unknown)?.push(annotation);
    }
    let mut missing = Vec::new();
    let mut found = Vec::new();
    for CocoImage { id, file_name, width, height } in &coco.images {
        let Some(image) = listing.image_named(file_name, file)? else {
            missing.push(PathBuf::from(file_name));
            continue;
        };
        let labels =
            by_image[id].iter().map(|annotation| label(annotation, &names)).collect::<Result<_, _>>();
        found.push(labels.map_err(|cause| DataError::new(file, cause)).map(|labels| Annotation {
            image: image.clone(),
            split: listing.split_of_labels(file).or(listing.split_of_folder(image)),
            source: file.to_owned(),
            unit: Unit::Pixels(width.zip(*height).map(Into::into).filter(|size| *size != [0.0; 2])),
            labels,
        }));
    }
    warn_of(&format!("{}: skipped images that are not in the folder", file.display()), &missing);
    all_of(&listing.root, found)
}

fn label(annotation: &CocoAnnotation, names: &HashMap<&Value, &String>) -> Result<Label, String> {
    let CocoAnnotation { id, image_id, category_id, bbox, segmentation, area, iscrowd } = annotation;
    let place = format!("annotation {id} of image {image_id}");
    let class = names.get(category_id).ok_or(format!("{place}: no category has the id {category_id}"))?;
    let edges = match (bbox.as_deref().unwrap_or_default(), segmentation) {
        (&[left, top, width, height], _) => [left, top, left + width, top + height],
        ([], Some(Segmentation::Polygons(polygons))) if !polygons.is_empty() => around(&polygons.concat()),
        _ => return Err(format!("{place}: it needs a `bbox` of four numbers, or polygons")),
    };
    let is_crowd = *iscrowd == 1 || *iscrowd == true;
    Ok(Label {
        place,
        class: class.trim().to_owned(),
        edges,
        is_crowd,
        area: area.filter(|&area| area > 0.0),
    })
}
