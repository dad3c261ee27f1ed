//! What the attention agents learn. Each task has its data, its loss and its score.

pub(crate) mod classify;
pub(crate) mod datasets;
pub(crate) mod images;
pub(crate) mod photos;
pub(crate) mod tracking;
pub(crate) mod video;
