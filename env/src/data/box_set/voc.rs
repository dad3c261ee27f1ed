//! Pascal VOC's layout: an XML file for each image.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use roxmltree::{Document, Node};

use super::annotation::{Annotation, Label, Unit, all_of};
use super::listing::{Listing, stem, warn_of};
use crate::data::dataset::Split;
use crate::data::listing::{file_name, is_image};
use crate::data::text::read_text;
use crate::error::DataError;

const MAX_MIB: u64 = 64;

/// An image without a file has no object, if another in its folder has one.
pub(super) fn read(listing: &Listing) -> Result<Vec<Annotation>, DataError> {
    let files = Vec::from_iter(listing.files("xml"));
    let read = files.par_iter().map(|file| read_file(listing, file)).collect();
    let mut by_image = BTreeMap::new();
    for annotation in all_of(&listing.root, read)?.into_iter().flatten() {
        let source = annotation.source.clone();
        if let Some(Annotation { source: earlier, image, .. }) =
            by_image.insert(annotation.image.clone(), annotation)
        {
            return Err(DataError::new(
                &source,
                format!("{} labels {} too", earlier.display(), image.display()),
            ));
        }
    }
    let folders: HashSet<_> = by_image.keys().map(|image| image.with_file_name("")).collect();
    let is_unlabelled =
        |image: &&PathBuf| folders.contains(&image.with_file_name("")) && !by_image.contains_key(*image);
    let unlabelled = Vec::from_iter(listing.images().filter(is_unlabelled));
    warn_of("images without an .xml file count as empty", unlabelled.iter().copied());
    let empty = |image: &PathBuf| Annotation {
        image: image.clone(),
        split: None,
        source: image.clone(),
        unit: Unit::Pixels(None),
        labels: Vec::new(),
    };
    let listed = image_sets(listing)?;
    let with_split = |annotation: Annotation| {
        let split =
            listed.get(&stem(&annotation.image)).copied().or(listing.split_of_folder(&annotation.image));
        Annotation { split, ..annotation }
    };
    Ok(by_image.into_values().chain(unlabelled.into_iter().map(empty)).map(with_split).collect())
}

/// The split of each image that `train.txt`, `val.txt` or `test.txt` lists. One that is in several belongs to the first.
fn image_sets(listing: &Listing) -> Result<HashMap<String, Split>, DataError> {
    let mut splits = HashMap::new();
    for split in Split::ALL {
        let is_for_boxes = |list: &&PathBuf| {
            !["segmentation", "layout", "action"].contains(&stem(&list.with_file_name("")).as_str())
        };
        for list in listing
            .files("txt")
            .filter(|list| Split::of_folder(stem(list).as_ref()) == Some(split))
            .filter(is_for_boxes)
        {
            for name in read_text(list, MAX_MIB)?.lines().map(|line| Path::new(line.trim())) {
                splits
                    .entry(if is_image(name) { stem(name) } else { file_name(name).to_lowercase() })
                    .or_insert(split);
            }
        }
    }
    Ok(splits)
}

/// Other XML files give nothing, and neither do those whose image is gone.
fn read_file(listing: &Listing, file: &Path) -> Result<Option<Annotation>, DataError> {
    let text = read_text(file, MAX_MIB)?;
    let document = Document::parse(text.trim_start()).map_err(|error| DataError::new(file, error))?;
    let root = document.root_element();
    if !root.has_tag_name("annotation") {
        return Ok(None);
    }
    // Files are often renamed in pairs, which leaves `filename` behind.
    let stated = || listing.image_named(text_of(root, "filename").unwrap_or_default(), file);
    let Some(image) =
        listing.image_named(&file_name(file), file)?.map_or_else(stated, |image| Ok(Some(image)))?
    else {
        tracing::warn!("skipped {}: its image is not in the folder", file.display());
        return Ok(None);
    };
    let side = |name| number(child(root, "size")?, name).filter(|&side| side > 0.0);
    let objects = root.children().filter(|node| node.has_tag_name("object"));
    let labels = objects.map(label).collect::<Result<_, _>>().map_err(|cause| DataError::new(file, cause))?;
    let unit = Unit::Pixels(side("width").zip(side("height")).map(Into::into));
    Ok(Some(Annotation { image: image.clone(), split: None, source: file.to_owned(), unit, labels }))
}

fn label(object: Node) -> Result<Label, String> {
    let place = format!("line {}", object.document().text_pos_at(object.range().start).row);
    let class = text_of(object, "name").ok_or(format!("{place}: the object has no `name`"))?;
    let edge = |name| {
        let missing = || format!("{place}: the object has no `bndbox` with a number for `{name}`");
        child(object, "bndbox").and_then(|bbox| number(bbox, name)).ok_or_else(missing)
    };
    // The first pixel is number 1, and the last one belongs to the box.
    let edges = [edge("xmin")? - 1.0, edge("ymin")? - 1.0, edge("xmax")?, edge("ymax")?];
    let is_crowd =
        text_of(object, "difficult").is_some_and(|flag| flag == "1" || flag.eq_ignore_ascii_case("true"));
    Ok(Label { place, class: class.to_owned(), edges, is_crowd, area: None })
}

fn child<'a, 'text>(parent: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    parent.children().find(|node| node.has_tag_name(name))
}

fn text_of<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(child(parent, name)?.text()?.trim()).filter(|text| !text.is_empty())
}

fn number(parent: Node, name: &str) -> Option<f64> {
    text_of(parent, name)?.parse().ok()
}
