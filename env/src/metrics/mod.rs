//! The metrics of trackers, detectors and classifiers, and statistics over seeds.

mod assignment;
mod auroc;
pub mod coco;
mod confusion;
pub mod files;
mod hits;
mod hota;
pub mod mot;
mod mot_frame;
pub mod sot;
mod statistics;
#[cfg(test)]
mod tests;

pub use assignment::match_by_weight;
pub use auroc::auroc;
pub use confusion::{ClassScores, ConfusionMatrix};
pub use hits::{HitStats, is_hit};
pub use statistics::Summary;
