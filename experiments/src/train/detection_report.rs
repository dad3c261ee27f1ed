//! What an evaluation says about a detector's classes, costs and mistakes.

use serde::{Deserialize, Serialize};

use crate::report::{Table, percent};

/// A detector's results, at an IoU of 0.5.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DetectionReport {
    /// The least score of a detection, which had about the best F1 in validation.
    pub threshold: f32,
    /// The scores of each class.
    pub classes: Vec<DetectionScores>,
    /// What it finds at other prices of a glimpse, the highest first.
    pub costs: Vec<PricePoint>,
    /// The objects that it was furthest from finding.
    pub misses: Vec<DetectionError>,
    /// The wrong detections that it was surest of.
    pub false_alarms: Vec<DetectionError>,
}

/// How well one class is found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DetectionScores {
    /// Its name.
    pub class: String,
    /// Its objects in the test.
    pub objects: usize,
    /// Its average precision, if it has an object.
    pub ap50: Option<f64>,
    /// The share of its detections above the threshold that are right, if it has any.
    pub precision: Option<f64>,
    /// The share of its objects that those find.
    pub recall: Option<f64>,
    /// The best precision at each of the recalls 0, 0.01, … 1.
    pub precisions: Vec<f64>,
}

/// Accuracy and cost at one `model.price`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PricePoint {
    /// The price of a glimpse.
    pub price: f32,
    /// The mean number of glimpses.
    pub glimpses_per_image: f64,
    /// The mean multiply-adds.
    pub macs_per_image: f64,
    /// The mean over the classes.
    pub ap50: f64,
}

/// A missed object or a false alarm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DetectionError {
    /// Its image's place in the test split.
    pub index: usize,
    /// That image's file within the data set's folder.
    pub name: String,
    /// Its x, y, w and h, with pixels counted from 0 as in COCO.
    #[serde(rename = "bbox")]
    pub rect: [f64; 4],
    /// The class that was missed or claimed.
    pub label: String,
    /// The score that it got.
    pub score: f32,
}

impl DetectionReport {
    /// The scores of each class, for people.
    pub fn table(&self) -> Table {
        let show = |share: Option<f64>| share.map_or("-".to_owned(), percent);
        let [precision, recall] =
            ["precision", "recall"].map(|name| format!("{name} from {:.2}", self.threshold));
        let mut table = Table::new(["class", "test objects", "AP50", &precision, &recall]);
        for DetectionScores { class, objects, ap50, precision, recall, .. } in &self.classes {
            table.push([class.clone(), objects.to_string(), show(*ap50), show(*precision), show(*recall)]);
        }
        table
    }

    pub(crate) fn cost_table(&self) -> Table {
        let mut table = Table::new(["model.price", "glimpses an image", "multiply-adds an image", "AP50"]);
        for PricePoint { price, glimpses_per_image, macs_per_image, ap50 } in &self.costs {
            let giga = macs_per_image / 1e9;
            table.push([
                price.to_string(),
                format!("{glimpses_per_image:.1}"),
                format!("{giga:.3} G"),
                percent(*ap50),
            ]);
        }
        table
    }
}

impl DetectionError {
    pub(crate) fn table(errors: &[Self]) -> Table {
        let mut table = Table::new(["picture", "test image", "class", "score"]);
        for (Self { name, label, score, .. }, number) in errors.iter().zip(1..) {
            table.push([format!("{number}"), name.clone(), label.clone(), format!("{score:.2}")]);
        }
        table
    }
}
