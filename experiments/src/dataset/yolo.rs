//! Ultralytics' layout: a row of class, centre and size for each box, in shares of the picture.

use std::path::Path;

use anyhow::Result;

use super::selection::{Object, Selection};
use crate::files::write_new;

pub(super) fn write(selection: &Selection, folder: &Path) -> Result<()> {
    let row = |&Object { class, bbox, .. }: &Object| {
        let shares = bbox.scaled(selection.size.map(|side| 1.0 / side as f64));
        let ([x, y], [_, _, width, height]) = (shares.centre(), shares.values());
        format!("{class} {x:.7} {y:.7} {width:.7} {height:.7}\n")
    };
    let mut description = String::new();
    for (split, examples) in selection.splits() {
        description += &format!("{split}: images/{split}\n");
        for example in examples {
            let file = folder.join(format!("labels/{split}/{}.txt", example.stem));
            write_new(&file, String::from_iter(example.objects.iter().map(row)))?;
        }
    }
    description += "names:\n";
    for (class, name) in selection.classes.iter().enumerate() {
        // JSON's strings are YAML's too.
        description += &format!("  {class}: {}\n", serde_json::to_string(name)?);
    }
    write_new(&folder.join("data.yaml"), description)
}
