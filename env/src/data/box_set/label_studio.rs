//! Label Studio's layout: a JSON file of tasks, whose boxes are in percent of their images.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::annotation::{Annotation, Label, Unit};
use super::listing::Listing;
use crate::data::text::read_text;
use crate::error::DataError;

const MAX_MIB: u64 = 1024;
const RECTANGLE: &str = "rectanglelabels";

#[derive(Deserialize)]
struct Task {
    data: Data,
    #[serde(default)]
    annotations: Vec<Submission>,
}

#[derive(Deserialize)]
struct Data {
    image: String,
}

#[derive(Deserialize)]
struct Submission {
    result: Vec<Region>,
    #[serde(default)]
    was_cancelled: bool,
}

#[derive(Deserialize)]
struct Region {
    #[serde(default)]
    value: Map<String, Value>,
}

/// A task counts by its last annotation. One without any is left out.
pub(super) fn read(listing: &Listing) -> Result<Vec<Annotation>, DataError> {
    let mut annotations = Vec::new();
    for file in listing.files("json") {
        let text = read_text(file, MAX_MIB)?;
        if !(text.trim_start().starts_with('[') && text.contains(RECTANGLE)) {
            continue;
        }
        let tasks: Vec<Task> = serde_json::from_str(&text).map_err(|error| DataError::new(file, error))?;
        for Task { data, annotations: submissions } in tasks {
            if let Some(last) = submissions.iter().rfind(|submission| !submission.was_cancelled) {
                annotations.push(annotation(listing, file, &data.image, &last.result)?);
            }
        }
    }
    Ok(annotations)
}

fn annotation(
    listing: &Listing,
    file: &Path,
    url: &str,
    regions: &[Region],
) -> Result<Annotation, DataError> {
    let image = listing.required_image(url.rsplit("?d=").next().unwrap_or(url), file)?;
    let rectangles = regions.iter().filter(|region| region.value.contains_key(RECTANGLE));
    let labels = rectangles.zip(1..).map(|(region, number)| label(region, format!("box {number} of {url}")));
    Ok(Annotation {
        image: image.clone(),
        split: listing.split_of_labels(file).or(listing.split_of_folder(image)),
        source: file.to_owned(),
        unit: Unit::Shares,
        labels: labels.collect::<Result<_, _>>().map_err(|cause| DataError::new(file, cause))?,
    })
}

fn label(Region { value }: &Region, place: String) -> Result<Label, String> {
    let class = value[RECTANGLE][0].as_str().ok_or(format!("{place} has no label"))?;
    let number = |name: &str| value.get(name).and_then(Value::as_f64);
    let share = |name| number(name).map(|percent| percent / 100.0).ok_or(format!("{place} has no `{name}`"));
    let [left, top] = [share("x")?, share("y")?];
    let edges = [left, top, left + share("width")?, top + share("height")?];
    Label::upright(place, class, edges, number("rotation"))
}
