//! The result of an evaluation.

use std::collections::BTreeMap;

use foveate_env::data::EncoderRecord;
use serde::{Deserialize, Serialize};

use super::class_report::{ClassReport, MissRatePoint};
use super::detection_report::DetectionReport;
use super::metric::Metric;
use crate::report::{Table, percent};

/// A score on test episodes, beside those of baselines on the same episodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The value of `metric`.
    pub score: f64,
    /// `tracking_rate`, `detection_rate`, `mean_overlap`, `auc`, `idf1`, `ap50`, `error_rate` or `catch_rate`, which are fractions; or the mean `return`.
    pub metric: String,
    /// The number of episodes or images.
    pub episodes: usize,
    /// How often each was played.
    pub rollouts: usize,
    /// `metric` for each baseline.
    pub baselines: BTreeMap<String, f64>,
    /// The balanced accuracy of the baselines that are a photograph classifier's own weights under another gaze.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub balanced_baselines: BTreeMap<String, f64>,
    /// The pretrained weights that it saw through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoder: Option<EncoderRecord>,
    /// The weights and biases, without the pretrained ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<usize>,
    /// The multiply-adds for one image with the longest answer, for one object in one frame, or for one step of a game.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multiply_adds: Option<usize>,
    /// The multiply-adds that a classifier or a detector spent, as a mean over the test images.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub macs_per_image: Option<f64>,
    /// The mean number of glimpses, if it stops when it is sure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub glimpses_per_image: Option<f64>,
    /// The way of looking that validation chose for a classifier of photographs, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// The values that a player's network takes in through its retina at each step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixels_per_step: Option<usize>,
    /// A classifier's results by class.
    #[serde(flatten)]
    pub by_class: Option<ClassReport>,
    /// What a classifier of photographs misses at the thresholds of `predict --miss-rate`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub miss_rates: Vec<MissRatePoint>,
    /// A detector's results by class and by cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detection: Option<DetectionReport>,
    /// What a reader of the score should know, such as that a baseline does as well.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Further measures of the agent. Beside a rate all are fractions but distances, in pixels, and degrees.
    #[serde(flatten)]
    pub details: BTreeMap<String, f64>,
}

impl Evaluation {
    /// A score from one rollout of each episode.
    pub(crate) fn new(metric: Metric, score: f64, episodes: usize) -> Self {
        Self { score, metric: metric.name.to_owned(), episodes, rollouts: 1, ..Self::default() }
    }

    /// Adds a warning if the baseline `name` does better.
    pub(crate) fn warn_if_worse_than(&mut self, name: &str) {
        let metric = Metric::named(&self.metric);
        if metric.objective(self.score) < metric.objective(self.baselines[name]) {
            let [ours, theirs] = [self.score, self.baselines[name]].map(|score| metric.format(score));
            self.warnings.push(format!(
                "The agent does worse than the {}: {ours}, against {theirs}.",
                self.describe(name)
            ));
        }
    }

    /// What the baseline `name` is, in words.
    pub(crate) fn describe(&self, name: &str) -> String {
        match (Metric::named(&self.metric), name) {
            (_, "majority") => "commonest answer".to_owned(),
            (_, "initial") => "starting weights".to_owned(),
            (_, "no_glimpses") => "glance alone".to_owned(),
            (_, "fixed_gaze" | "random_gaze") => format!("agent with a {}", name.replace('_', " ")),
            (Metric::CATCH_RATE | Metric::RETURN, _) => format!("{} player", name.replace('_', "-")),
            _ => format!("{name} gaze"),
        }
    }

    /// The score, the baselines and the details, for people.
    pub fn table(&self) -> Table {
        let show = |value| Metric::named(&self.metric).format(value);
        let mut table =
            Table::new([format!("{} test episodes", self.episodes), self.metric.replace('_', " ")]);
        table.push(["agent".to_owned(), show(self.score)]);
        for (name, &score) in &self.baselines {
            table.push([format!("baseline: {}", self.describe(name)), show(score)]);
        }
        if let Some(report) = &self.by_class {
            table.push(["agent's balanced accuracy".to_owned(), percent(report.balanced_accuracy)]);
        }
        if let Some((glimpses, macs)) = self.glimpses_per_image.zip(self.macs_per_image) {
            table.push(["agent's glimpses an image".to_owned(), format!("{glimpses:.1}")]);
            table.push(["agent's multiply-adds an image".to_owned(), format!("{:.3} G", macs / 1e9)]);
        }
        if let Some(pixels) = self.pixels_per_step {
            table.push(["agent's pixels a step".to_owned(), pixels.to_string()]);
        }
        for (name, &value) in self.details.iter().filter(|(name, _)| **name != self.metric) {
            let value = match name {
                _ if name.contains("distance") => format!("{value:.2} px"),
                _ if name.contains("degrees") => format!("{value:.1}°"),
                _ => show(value),
            };
            let owner = if name.starts_with("straight_line") { "" } else { "agent's " };
            table.push([format!("{owner}{}", name.replace('_', " ")), value]);
        }
        table
    }
}
