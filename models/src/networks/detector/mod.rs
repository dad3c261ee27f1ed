//! A detector that reads any view of a picture: the glance at the whole, or a glimpse of a part.
//!
//! Each cell of the tracker's feature pyramid says whether an object is centred there, which, and what its box is.

mod assignment;
mod head;
mod network;

pub use assignment::{Target, assign};
pub use head::{Cell, DenseMaps};
pub use network::{DetectorNet, DetectorNetConfig, EncodedViews};
