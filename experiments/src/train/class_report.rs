//! What an evaluation says about each class.

use foveate_env::metrics::ClassScores;
use serde::{Deserialize, Serialize};

use crate::report::{Table, percent};

/// A classifier's results by class. For house numbers, the classes are those of their digits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassReport {
    /// The mean recall of the classes that the test has.
    pub balanced_accuracy: f64,
    /// Their names, in the order of the next two fields.
    pub classes: Vec<String>,
    /// Recall, precision and F1.
    pub class_scores: Vec<ClassScores>,
    /// Counts, with a row for each true class and a column for each predicted one. It is empty above 256 classes.
    pub confusion: Vec<Vec<usize>>,
    /// In its place then: the row, the column and the count of each cell that is not 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sparse_confusion: Vec<[usize; 3]>,
    /// The wrong answers that it was surest of, the surest first.
    pub mistakes: Vec<Mistake>,
}

/// A test image with a wrong answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mistake {
    /// Its place in the test split.
    pub index: usize,
    /// Its file within the data set's folder, if it has one.
    pub name: Option<String>,
    /// The true label.
    pub label: String,
    /// The predicted one.
    pub answer: String,
    /// The calibrated probability of that.
    pub probability: f64,
}

/// What one threshold between the commonest class and all rarer ones does to the test images.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissRatePoint {
    /// The share of the rarer classes that the threshold missed in validation, at most.
    pub miss_rate: f64,
    /// The share of them that it misses in the test.
    pub missed: f64,
    /// The share of the commonest class that it takes for another.
    pub false_alarms: f64,
}

impl MissRatePoint {
    pub(crate) fn table(points: &[Self]) -> Table {
        let mut table = Table::new(["--miss-rate", "missed in the test", "false alarms in the test"]);
        for &Self { miss_rate, missed, false_alarms } in points {
            table.push([miss_rate.to_string(), percent(missed), percent(false_alarms)]);
        }
        table
    }
}

impl ClassReport {
    /// The scores of each class, for people.
    pub fn table(&self) -> Table {
        let show = |share: Option<f64>| share.map_or("-".to_owned(), percent);
        let mut table = Table::new(["class", "test examples", "recall", "precision", "F1"]);
        for (class, scores) in self.classes.iter().zip(&self.class_scores) {
            let ClassScores { support, recall, precision, f1, .. } = *scores;
            table.push([class.clone(), support.to_string(), show(recall), show(precision), show(f1)]);
        }
        table
    }

    pub(crate) fn confusion_table(&self) -> Table {
        let mut table =
            Table::new(std::iter::once("true ↓, predicted →").chain(self.classes.iter().map(String::as_str)));
        for (class, row) in self.classes.iter().zip(&self.confusion) {
            table.push(std::iter::once(class.clone()).chain(row.iter().map(usize::to_string)));
        }
        table
    }

    pub(crate) fn mistake_table(&self) -> Table {
        let mut table = Table::new(["picture", "test image", "true", "predicted", "probability"]);
        for (Mistake { index, name, label, answer, probability }, number) in self.mistakes.iter().zip(1..) {
            let name = name.clone().unwrap_or(index.to_string());
            table.push([format!("{number}"), name, label.clone(), answer.clone(), percent(*probability)]);
        }
        table
    }
}
