//! Long episodes of whole frames, in which a tracker lives with its own mistakes.
//!
//! The target leaves and returns, hides, crosses its twins, bends and fades. The camera pans, and the scene is cut.
//! The numbers in this module are the recipe of the shipped policy.

mod actor;
mod cast;
mod episode;
mod ground;
pub(crate) mod paths;
mod shot;
#[cfg(test)]
mod tests;

pub use episode::{Episode, Episodes};
pub use shot::{Truth, Whereabouts};
