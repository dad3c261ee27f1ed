//! Labels image files, and writes drawings and a table of the results.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, Point};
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

const EVIDENCE_COLOUR: [u8; 3] = [90, 230, 110];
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
    /// The x, y, w and h of the box that decided the label, if the run can tell.
    pub evidence: Option<[f64; 4]>,
    /// How unlike the training images it is, where 1 is the threshold, if the run can tell.
    pub novelty: Option<f32>,
    /// Whether the novelty is above 1.
    pub unknown: Option<bool>,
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
    /// As in [`Classifier::with_miss_rate`].
    pub miss_rate: Option<f64>,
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
        let mut classifier = Classifier::open_with(self.path(), weights, &options.overrides, setup)?;
        if let Some(miss_rate) = options.miss_rate {
            classifier = classifier.with_miss_rate(miss_rate)?;
        }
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
            let (classification, picture) = classifier.classify_picture(classifier.open_picture(file)?);
            let drawing = drawings.write(index, || draw(&picture, &classification));
            let Classification {
                label,
                probability,
                probabilities,
                gazes,
                glimpses,
                evidence,
                novelty,
                unknown,
                ..
            } = classification;
            Ok(Prediction {
                file: file.clone(),
                label,
                probability,
                probabilities,
                gazes,
                glimpses: glimpses.into_iter().map(to_one_based).collect(),
                evidence: evidence.map(to_one_based),
                novelty,
                unknown,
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

/// A PNG file of the picture, with the heat map, the numbered glimpses, the evidence and the label.
fn draw(picture: &Frame, classification: &Classification) -> Vec<u8> {
    let Classification {
        label,
        probability,
        probabilities,
        glimpses,
        evidence,
        heat_map,
        novelty,
        unknown,
        ..
    } = classification;
    let (mut frame, scale) = canvas(picture);
    let scaled = |bbox: BBox| bbox.scaled([scale.into(); 2]);
    frame.tint(heat_map.iter().map(|&(cell, strength)| (scaled(cell), strength)));
    for (glimpse, number) in glimpses.iter().copied().map(scaled).zip(1..) {
        frame.outline_in(glimpse, GLIMPSE_COLOUR);
        frame.write_text(
            &number.to_string(),
            [0, 1].map(|axis| glimpse.values()[axis] as f32),
            GLIMPSE_COLOUR,
        );
    }
    evidence.iter().for_each(|&evidence| frame.outline_in(scaled(evidence), EVIDENCE_COLOUR));
    let caption = match (novelty, unknown) {
        (Some(novelty), Some(true)) => format!("unknown: {novelty:.2}"),
        // With one class, the probability is always 1.
        (Some(novelty), _) if probabilities.len() == 1 => format!("{label}: {novelty:.2}"),
        _ => format!("{label} {:.0}%", 100.0 * probability),
    };
    frame.write_text(&caption, [0.0, f32::MAX], LABEL_COLOUR);
    frame.to_png()
}

/// The header and the row, with a column for each label unless the image has only that of its answer.
fn csv_rows(prediction: &Prediction) -> [Table; 2] {
    let Prediction { file, label, probability, probabilities, evidence, novelty, unknown, .. } = prediction;
    let mut cells = vec![
        ("file".to_owned(), spreadsheet_text(&file.display().to_string())),
        ("label".to_owned(), spreadsheet_text(label)),
        ("probability".to_owned(), format!("{probability:.6}")),
    ];
    let distribution = if probabilities.len() > 1 { &probabilities[..] } else { &[] };
    cells.extend(distribution.iter().map(|(label, p)| (format!("p_{label}"), format!("{p:.6}"))));
    cells.extend(novelty.map(|novelty| ("novelty".to_owned(), format!("{novelty:.6}"))));
    cells.extend(unknown.map(|unknown| ("unknown".to_owned(), u8::from(unknown).to_string())));
    let edges = ["x", "y", "w", "h"].into_iter().zip(evidence.iter().flatten());
    cells.extend(edges.map(|(name, value)| (format!("evidence_{name}"), format!("{value:.2}"))));
    let (header, row): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
    [Table::new(header), Table::new(row)]
}

fn as_map<S: Serializer>(pairs: &[(String, f32)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

fn null_if_empty<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    Some(path).filter(|path| !path.as_os_str().is_empty()).serialize(serializer)
}
