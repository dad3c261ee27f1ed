//! CVAT's format for images, version 1.1.

use std::path::Path;

use anyhow::Result;
use foveate_env::geometry::to_hundredths;
use html_escape::encode_quoted_attribute as escaped;

use super::selection::{Example, Object, Selection};
use crate::files::write_new;

/// A box's group is its object's id.
pub(super) fn write(selection: &Selection, folder: &Path) -> Result<()> {
    let Selection { name, size: [width, height], classes, examples, .. } = selection;
    let label =
        |class| format!("      <label><name>{}</name><attributes></attributes></label>\n", escaped(class));
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<annotations>\n  <version>1.1</version>\n  \
         <meta><task>\n    <name>{name}</name><size>{}</size><mode>annotation</mode>\n    <labels>\n{}    </labels>\n  \
         </task></meta>\n",
        examples.len(),
        String::from_iter(classes.iter().map(label))
    );
    for (index, Example { stem, split, objects, .. }) in examples.iter().enumerate() {
        xml += &format!(
            "  <image id=\"{index}\" name=\"{split}/{stem}.jpg\" width=\"{width}\" height=\"{height}\">\n"
        );
        for &Object { id, class, bbox } in objects {
            let ([left, top, right, bottom], class) = (to_hundredths(bbox.edges()), escaped(&classes[class]));
            xml += &format!(
                "    <box label=\"{class}\" group_id=\"{id}\" occluded=\"0\" z_order=\"0\" \
                 xtl=\"{left}\" ytl=\"{top}\" xbr=\"{right}\" ybr=\"{bottom}\"></box>\n"
            );
        }
        xml += "  </image>\n";
    }
    write_new(&folder.join("annotations.xml"), xml + "</annotations>\n")
}
