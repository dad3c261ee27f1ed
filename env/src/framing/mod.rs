//! Where a camera operator would point a view, who knows all that is to come.

mod cuts;
mod path;
mod plan;

pub use cuts::CutFinder;
pub use plan::{Framing, Zoom};
