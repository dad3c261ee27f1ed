//! The formats of a data set.

use std::path::Path;
use std::str::FromStr;

use anyhow::Result;

use super::selection::{Example, Selection};
use super::{coco, cvat, label_studio, mot, yolo};

/// How a data set's images and boxes are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Ultralytics' `data.yaml`, and a text file for each image.
    Yolo,
    /// A JSON file for each split.
    Coco,
    /// One sequence of MOTChallenge, with the objects' ids.
    Mot,
    /// CVAT's XML for images.
    Cvat,
    /// Label Studio's tasks, and the interface that goes with them.
    LabelStudio,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_lowercase().as_str() {
            "yolo" => Ok(Self::Yolo),
            "coco" => Ok(Self::Coco),
            "mot" => Ok(Self::Mot),
            "cvat" => Ok(Self::Cvat),
            "label-studio" => Ok(Self::LabelStudio),
            _ => Err(format!("`{name}` is none of yolo, coco, mot, cvat and label-studio")),
        }
    }
}

impl Format {
    /// Where an example's image lies in the data set's folder.
    pub(super) fn image_of(self, example: &Example) -> String {
        if self == Self::Mot { mot::image_of(example) } else { example.image() }
    }

    pub(super) fn write_labels(self, selection: &Selection, folder: &Path) -> Result<()> {
        let write = match self {
            Self::Yolo => yolo::write,
            Self::Coco => coco::write,
            Self::Mot => mot::write,
            Self::Cvat => cvat::write,
            Self::LabelStudio => label_studio::write,
        };
        write(selection, folder)
    }
}
