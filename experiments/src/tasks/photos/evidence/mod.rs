//! The agent that looks everywhere while it learns, and only where it matters afterwards.
//!
//! In training, a [scan] of each image at several [scales] finds its rarest cells. Those that explain the label
//! become evidence, and teach the glance where to [gaze]. A [sight] is one glance with its glimpses, and
//! [planning] chooses on validation images which sights are worth their price.

mod agent;
mod batch;
mod eye;
mod gaze;
mod planning;
mod scales;
mod scan;
mod sight;

pub(super) use agent::EvidenceAgent;
