//! An example, as the command line names it.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use foveate_env::DataError;
use foveate_env::data::video::{Frame, Video};
use foveate_env::data::{Picture, box_files};
use foveate_env::geometry::BBox;

use crate::outputs::is_video;

/// A box in an image file, or in the first frame of a video. As text it is `FILE:X,Y,W,H`, with pixels counted from 1.
#[derive(Clone, Debug)]
pub struct Example {
    /// The image or the video.
    pub file: PathBuf,
    /// With pixels counted from 0.
    pub bbox: BBox,
}

impl FromStr for Example {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (file, numbers) = text.rsplit_once(':').ok_or("it must be FILE:X,Y,W,H")?;
        let [x, y, width, height] = box_files::parse_box(numbers).map_err(|error| error.to_string())?;
        let bbox = BBox::new([x - 1.0, y - 1.0, width, height]).ok_or("its box has no area")?;
        Ok(Self { file: file.into(), bbox })
    }
}

impl Example {
    /// Its picture and its box.
    pub fn open(&self) -> Result<(Frame, BBox)> {
        let frame = match is_video(&self.file) {
            true => Video::open(&self.file)?
                .read()?
                .ok_or_else(|| DataError::new(&self.file, "it has no frame"))?,
            false => Picture::open(&self.file)?.into_frame(),
        };
        Ok((frame, self.bbox))
    }
}
