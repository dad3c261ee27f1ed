//! Tracking metrics, and statistics over seeds.

mod assignment;
pub mod files;
mod hits;
pub mod mot;
pub mod sot;
mod statistics;
#[cfg(test)]
mod tests;

pub use hits::{HitStats, is_hit};
pub use statistics::Summary;
