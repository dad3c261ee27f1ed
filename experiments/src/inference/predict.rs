//! Labels image files, and writes drawings and a table of the results.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::Picture;
use foveate_env::geometry::{Point, RotatedBox};
use serde::{Serialize, Serializer};

use super::classification::Classification;
use super::classifier::Classifier;
use super::drawings::{Drawings, GLIMPSE_COLOUR, canvas};
use super::image_files::{ImageFiles, ImageResults, as_text};
use super::row_file::RowFile;
use super::tracker::to_one_based;
use crate::outputs::{Inputs, require_name_for_rows};
use crate::report::{Table, spreadsheet_text};
use crate::run::{Run, Weights};
use crate::train::Setup;

const LAST_GLIMPSE_COLOUR: [u8; 3] = [90, 230, 110];
const LABEL_COLOUR: [u8; 3] = [255; 3];

/// What a classifier made of one file.
#[derive(Clone, Debug, Serialize)]
pub struct Prediction {
    /// The image.
    #[serde(serialize_with = "as_text")]
    pub file: PathBuf,
    /// A class's name, a number, a sum, or two digits.
    pub label: String,
    /// The calibrated probability of that label.
    pub probability: f32,
    /// The probability of each label, as in a [`Classification`].
    #[serde(serialize_with = "as_map")]
    pub probabilities: Vec<(String, f32)>,
    /// Where it looked, in the image's own pixels.
    pub gazes: Vec<Point>,
    /// The x, y, w and h of the sharpest part of each glimpse, with pixels counted from 1.
    pub glimpses: Vec<[f64; 4]>,
    /// A PNG file of the image with the glimpses and the label. It is empty if none was drawn.
    #[serde(serialize_with = "null_if_empty")]
    pub drawing: PathBuf,
}

/// The options of [`Run::predict`].
#[derive(Clone, Debug, Default)]
pub struct PredictOptions {
    /// A folder for a drawing of each image.
    pub drawings: Option<PathBuf>,
    /// A CSV file with a row for each image.
    pub csv: Option<PathBuf>,
    /// Changes to the config, as in [`Classifier::open_with`].
    pub overrides: Vec<String>,
}

impl Run {
    /// Labels every readable image in `paths`, which are files or folders.
    pub fn predict(
        &self,
        weights: Weights,
        paths: &[PathBuf],
        options: &PredictOptions,
        setup: &Setup,
    ) -> Result<ImageResults<Prediction>> {
        let classifier = Classifier::open_with(self.path(), weights, &options.overrides, setup)?;
        let mut images = ImageFiles::list(paths);
        let drawings =
            Drawings::new(options.drawings.as_deref(), &mut images.files, paths, Some(self.path()))?;
        let inputs = Inputs {
            files: images.files.iter().map(PathBuf::as_path).collect(),
            force: setup.force,
            ..self.as_input()
        };
        inputs.require_free(&Vec::from_iter(drawings.files.iter().chain(&options.csv)))?;
        options.csv.as_deref().map_or(Ok(()), require_name_for_rows)?;

        let predict = |file: &PathBuf, index: usize| {
            let picture = classifier.open_picture(file)?;
            let classification = classifier.classify_picture(&picture);
            let drawing = drawings.write(index, || draw(&picture, &classification));
            let Classification { label, probability, probabilities, gazes, glimpses } = classification;
            Ok(Prediction {
                file: file.clone(),
                label,
                probability,
                probabilities,
                gazes,
                glimpses: glimpses.into_iter().map(to_one_based).collect(),
                drawing: drawing.cloned().unwrap_or_default(),
            })
        };
        let mut csv = None;
        let write_row = |prediction: &Prediction| {
            let Some(path) = &options.csv else { return Ok(()) };
            let [header, row] = csv_rows(prediction);
            if csv.is_none() {
                csv.insert(RowFile::open(path)?).append(&header.to_csv()?)?;
            }
            csv.as_mut().map_or(Ok(()), |csv| csv.append(&row.to_csv()?))
        };
        let mut predictions = images.map(&setup.stop, predict, write_row)?;
        predictions.mishap = predictions.mishap.or(drawings.into_failure());
        Ok(predictions)
    }
}

/// A PNG file of the picture, with the numbered glimpses and the label.
fn draw(picture: &Picture, Classification { label, probability, glimpses, .. }: &Classification) -> Vec<u8> {
    let (mut frame, scale) = canvas(picture);
    for (&glimpse, number) in glimpses.iter().zip(1..) {
        let colour = if number == glimpses.len() { LAST_GLIMPSE_COLOUR } else { GLIMPSE_COLOUR };
        let scaled = RotatedBox::from(glimpse).transformed([0.0; 2], scale);
        scaled.bounds().into_iter().for_each(|bounds| frame.outline_in(bounds, colour));
        frame.write_text(&number.to_string(), scaled.corners()[0], colour);
    }
    frame.write_text(&format!("{label} {:.0}%", 100.0 * probability), [0.0, f32::MAX], LABEL_COLOUR);
    frame.to_png()
}

/// The header and the row, with a column for each label unless the image has only that of its answer.
fn csv_rows(Prediction { file, label, probability, probabilities, .. }: &Prediction) -> [Table; 2] {
    let distribution = if probabilities.len() > 1 { &probabilities[..] } else { &[] };
    let columns = distribution.iter().map(|(label, _)| format!("p_{label}"));
    let texts = [&file.display().to_string(), label].map(|text| spreadsheet_text(text));
    let numbers = [probability].into_iter().chain(distribution.iter().map(|(_, p)| p));
    [
        Table::new(["file", "label", "probability"].map(String::from).into_iter().chain(columns)),
        Table::new(texts.into_iter().chain(numbers.map(|p| format!("{p:.6}")))),
    ]
}

fn as_map<S: Serializer>(pairs: &[(String, f32)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

fn null_if_empty<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    Some(path).filter(|path| !path.as_os_str().is_empty()).serialize(serializer)
}
