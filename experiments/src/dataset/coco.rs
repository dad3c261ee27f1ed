//! COCO's layout: a JSON file for each split.

use std::path::Path;

use anyhow::Result;
use foveate_env::geometry::to_hundredths;
use serde_json::{Value, json};

use super::selection::{Object, Selection};
use crate::files::write_new;

/// An image's id is the number of its frame.
pub(super) fn write(selection: &Selection, folder: &Path) -> Result<()> {
    let [width, height] = selection.size;
    let category = |(name, id): (&String, usize)| json!({ "id": id, "name": name, "supercategory": "" });
    let categories: Value = selection.classes.iter().zip(1..).map(category).collect();
    let mut annotation_ids = 1..;
    for (split, examples) in selection.splits() {
        let (mut images, mut annotations) = (Vec::new(), Vec::new());
        for example in examples {
            let file_name = format!("{}.jpg", example.stem);
            images.push(
                json!({ "id": example.number, "file_name": file_name, "width": width, "height": height }),
            );
            for &Object { id, class, bbox } in &example.objects {
                annotations.push(json!({
                    "id": annotation_ids.next(), "image_id": example.number, "category_id": class + 1,
                    "bbox": to_hundredths(bbox.values()), "area": bbox.area(), "iscrowd": 0, "segmentation": [],
                    "attributes": { "track_id": id },
                }));
            }
        }
        let coco = json!({
            "info": { "description": selection.name }, "licenses": [],
            "categories": categories, "images": images, "annotations": annotations,
        });
        write_new(&folder.join(format!("annotations/instances_{split}.json")), serde_json::to_vec(&coco)?)?;
    }
    Ok(())
}
