//! One sequence of MOTChallenge, with the names of its classes as CVAT keeps them.

use std::path::Path;

use anyhow::Result;
use foveate_env::geometry::to_hundredths;

use super::selection::{Example, Object, Selection};
use crate::files::write_new;

/// Frames keep their numbers in the video.
pub(super) fn image_of(example: &Example) -> String {
    format!("img1/{:06}.jpg", example.number)
}

pub(super) fn write(selection: &Selection, folder: &Path) -> Result<()> {
    let Selection { name, size: [width, height], rate, classes, examples, .. } = selection;
    let mut truth = String::new();
    for Example { number, objects, .. } in examples {
        for &Object { id, class, bbox } in objects {
            let [x, y, width, height] = to_hundredths(bbox.moved([1.0; 2]).values());
            truth += &format!("{number},{id},{x},{y},{width},{height},1,{},1\n", class + 1);
        }
    }
    write_new(&folder.join("gt/gt.txt"), truth)?;
    write_new(&folder.join("gt/labels.txt"), classes.join("\n") + "\n")?;
    let (rate, length) = (rate.round(), examples.last().map_or(0, |last| last.number));
    let info = format!(
        "[Sequence]\nname={name}\nimDir=img1\nframeRate={rate}\nseqLength={length}\n\
         imWidth={width}\nimHeight={height}\nimExt=.jpg\n"
    );
    write_new(&folder.join("seqinfo.ini"), info)
}
