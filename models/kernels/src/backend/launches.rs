//! Counts kernel launches.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use burn::prelude::Device;
use cubecl::logging::{LaunchObservation, LaunchObserver};

#[derive(Default)]
struct Counter(AtomicUsize);

impl LaunchObserver for Counter {
    fn launched(&self, kernel: &'static str) {
        tracing::debug!("launched {kernel}");
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Runs `work`, and counts what any thread launches meanwhile. It does not see the launches of a replay.
pub(crate) fn observe_launches<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let counter = Arc::new(Counter::default());
    let _observation = LaunchObservation::new(counter.clone());
    (work(), counter.0.load(Ordering::Relaxed))
}

/// The count covers the whole process, so nothing else may use a GPU meanwhile.
pub(crate) fn count<T>(device: &Device, work: impl FnOnce() -> T) -> (T, Option<usize>) {
    let idle = device.sync();
    let (result, count) = observe_launches(work);
    (result, idle.and(device.sync()).ok().map(|()| count))
}
