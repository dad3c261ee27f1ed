//! The request to stop, which long loops look for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Work was left undone because a stop was asked for.
#[derive(Debug, thiserror::Error)]
#[error("stopped by a signal")]
pub(crate) struct Stopped;

#[derive(Clone, Default)]
pub(crate) struct StopFlag(pub(crate) Arc<AtomicBool>);

impl StopFlag {
    pub(crate) fn check(&self) -> Result<(), Stopped> {
        if self.0.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
    }
}
