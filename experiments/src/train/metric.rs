//! What a score measures.

use foveate_env::metrics::Summary;

use crate::report::percent;

/// What a score measures, and whether more is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric {
    /// As in `result.json`.
    pub(crate) name: &'static str,
    goal: Goal,
    /// Whether it lies between 0 and 1, and is shown in percent.
    is_fraction: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Goal {
    Maximize,
    Minimize,
}

impl Metric {
    pub(crate) const TRACKING_RATE: Self = Self::fraction("tracking_rate", Goal::Maximize);
    pub(crate) const DETECTION_RATE: Self = Self::fraction("detection_rate", Goal::Maximize);
    pub(crate) const MEAN_OVERLAP: Self = Self::fraction("mean_overlap", Goal::Maximize);
    pub(crate) const AUC: Self = Self::fraction("auc", Goal::Maximize);
    pub(crate) const IDF1: Self = Self::fraction("idf1", Goal::Maximize);
    pub(crate) const AP50: Self = Self::fraction("ap50", Goal::Maximize);
    /// The fraction of wrong answers.
    pub const ERROR_RATE: Self = Self::fraction("error_rate", Goal::Minimize);
    pub(crate) const CATCH_RATE: Self = Self::fraction("catch_rate", Goal::Maximize);
    /// Any number of which more is better, such as the mean sum of rewards.
    pub const RETURN: Self = Self { name: "return", goal: Goal::Maximize, is_fraction: false };

    const ALL: [Self; 9] = [
        Self::TRACKING_RATE,
        Self::DETECTION_RATE,
        Self::MEAN_OVERLAP,
        Self::AUC,
        Self::IDF1,
        Self::AP50,
        Self::ERROR_RATE,
        Self::CATCH_RATE,
        Self::RETURN,
    ];

    const fn fraction(name: &'static str, goal: Goal) -> Self {
        Self { name, goal, is_fraction: true }
    }

    /// The metric of a saved result. One that is unknown is just a score.
    pub(crate) fn named(name: &str) -> Self {
        let known = Self::ALL.into_iter().find(|metric| metric.name == name);
        known.unwrap_or(Self::fraction("score", Goal::Maximize))
    }

    /// `score` with the sign that makes more better.
    pub(crate) fn objective(self, score: f64) -> f64 {
        if self.goal == Goal::Minimize { -score } else { score }
    }

    /// Whether two scores are five points apart, or for a return a tenth of `best`.
    pub(crate) fn is_far(self, best: f64, other: f64) -> bool {
        (best - other).abs() > if self.is_fraction { 0.05 } else { 0.1 * best.abs() }
    }

    /// `summary`, with its interval cut to the scores that can be.
    pub(crate) fn bounded(self, mut summary: Summary) -> Summary {
        if self.is_fraction {
            summary.low = summary.low.clamp(0.0, 1.0);
            summary.high = summary.high.clamp(0.0, 1.0);
        }
        summary
    }

    /// Its name, for people.
    pub(crate) fn label(self) -> String {
        self.name.replace('_', " ")
    }

    pub(crate) fn format(self, score: f64) -> String {
        if self.is_fraction { percent(score) } else { format!("{score:.2}") }
    }

    pub(crate) fn axis_label(self) -> String {
        if self.is_fraction { format!("{}, %", self.label()) } else { self.label() }
    }

    /// The interquartile mean and the ends of its interval, on the axis of a chart.
    pub(crate) fn interval_on_axis(self, summary: Summary) -> [f64; 3] {
        [summary.iqm, summary.low, summary.high].map(|score| self.on_axis(score))
    }

    /// The interquartile mean and its interval, in words.
    pub(crate) fn format_interval(self, summary: Option<Summary>) -> String {
        match summary {
            None => "-".to_owned(),
            Some(Summary { iqm, low, .. }) if low.is_nan() => format!("{} (no interval)", self.format(iqm)),
            Some(Summary { iqm, low, high, .. }) => {
                format!("{} ({} to {})", self.format(iqm), self.format(low), self.format(high))
            }
        }
    }

    /// Where `score` lies on the axis of a chart.
    pub(crate) fn on_axis(self, score: f64) -> f64 {
        if self.is_fraction { 100.0 * score } else { score }
    }
}
