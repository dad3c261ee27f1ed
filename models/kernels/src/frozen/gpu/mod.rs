//! Layers that each take one launch for a whole batch.

pub(crate) mod depthwise;
pub(crate) mod feature_map;
