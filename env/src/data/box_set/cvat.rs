//! CVAT's layout for images: one XML file for all.

use std::path::Path;

use roxmltree::{Document, Node};

use super::annotation::{Annotation, Label, Unit};
use super::listing::Listing;
use crate::data::dataset::Split;
use crate::data::text::read_text;
use crate::error::DataError;

const MAX_MIB: u64 = 256;

pub(super) fn read(listing: &Listing) -> Result<Vec<Annotation>, DataError> {
    let mut annotations = Vec::new();
    for file in listing.files("xml").filter(|file| file.ends_with("annotations.xml")) {
        let text = read_text(file, MAX_MIB)?;
        let document = Document::parse(text.trim_start()).map_err(|error| DataError::new(file, error))?;
        for image in document.root_element().children().filter(|node| node.has_tag_name("image")) {
            annotations.push(annotation(listing, file, image)?);
        }
    }
    Ok(annotations)
}

fn annotation(listing: &Listing, file: &Path, node: Node) -> Result<Annotation, DataError> {
    let name = node.attribute("name").unwrap_or_default();
    let image = listing.required_image(name, file)?;
    let boxes = node.children().filter(|node| node.has_tag_name("box"));
    let labels = boxes.zip(1..).map(|(node, number)| label(node, format!("box {number} of {name}")));
    let subset = node.attribute("subset").and_then(|subset| Split::of_folder(subset.as_ref()));
    Ok(Annotation {
        image: image.clone(),
        split: subset.or(listing.split_of_folder(image)),
        source: file.to_owned(),
        unit: Unit::Pixels(number(node, "width").zip(number(node, "height")).map(Into::into)),
        labels: labels.collect::<Result<_, _>>().map_err(|cause| DataError::new(file, cause))?,
    })
}

fn label(node: Node, place: String) -> Result<Label, String> {
    let class = node.attribute("label").ok_or(format!("{place} has no `label`"))?;
    let edge = |name| number(node, name).ok_or(format!("{place} has no number for `{name}`"));
    let edges = [edge("xtl")?, edge("ytl")?, edge("xbr")?, edge("ybr")?];
    Label::upright(place, class, edges, number(node, "rotation"))
}

fn number(node: Node, name: &str) -> Option<f64> {
    node.attribute(name)?.parse().ok()
}
