//! The network that classifies photographs by the evidence in their cells, and knows where to look for it.

mod cells;
mod network;
mod reader;

pub use cells::{CELL_STRIDE, cell_channels, cells};
pub use network::{EncodedGlances, EvidenceNet, EvidenceNetConfig};
