//! Label Studio's tasks, with boxes in percent of the picture, and the interface that they belong to.

use std::path::Path;

use anyhow::Result;
use html_escape::encode_quoted_attribute as escaped;
use serde_json::{Value, json};

use super::selection::{Example, Object, Selection};
use crate::files::write_new;

/// Label Studio serves the files below its document root under this URL.
const LOCAL_FILES: &str = "/data/local-files/?d=";

pub(super) fn write(selection: &Selection, folder: &Path) -> Result<()> {
    let Selection { size, classes, examples, .. } = selection;
    let task = |example: &Example| {
        let region = |&Object { id, class, bbox }: &Object| {
            let [x, y, width, height] = bbox.scaled(size.map(|side| 100.0 / side as f64)).values();
            json!({
                "id": format!("{}-{id}", example.number), "type": "rectanglelabels", "from_name": "label", "to_name": "image",
                "original_width": size[0], "original_height": size[1], "image_rotation": 0,
                "value": { "x": x, "y": y, "width": width, "height": height, "rotation": 0, "rectanglelabels": [classes[class]] },
            })
        };
        let result: Value = example.objects.iter().map(region).collect();
        let image = format!("{LOCAL_FILES}{}", example.image());
        json!({ "id": example.number, "data": { "image": image }, "annotations": [{ "result": result }] })
    };
    write_new(&folder.join("tasks.json"), serde_json::to_vec(&Value::from_iter(examples.iter().map(task)))?)?;
    let labels =
        String::from_iter(classes.iter().map(|class| format!("    <Label value=\"{}\"/>\n", escaped(class))));
    let interface = format!(
        "<View>\n  <Image name=\"image\" value=\"$image\"/>\n  \
         <RectangleLabels name=\"label\" toName=\"image\">\n{labels}  </RectangleLabels>\n</View>\n"
    );
    write_new(&folder.join("label_config.xml"), interface)
}
