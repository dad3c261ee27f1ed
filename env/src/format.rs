//! The version of what a run stores.

/// The format of a new run. A stored one keeps the preprocessing and the splits of its own.
pub const FORMAT: u32 = 3;
