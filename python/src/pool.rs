//! The threads that compute.

use std::sync::Mutex;

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::call::lock;

/// From outside the pool, each parallel part of `work` would wait for a thread to wake, and wake this one again.
pub(crate) fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    pool()?.install(work)
}

/// A forked child has none of its parent's threads, so each process makes its own.
fn pool() -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut latest = lock(&POOL)?;
    let process = std::process::id();
    Ok(match *latest {
        Some((owner, pool)) if owner == process => pool,
        _ => latest.insert((process, Box::leak(Box::new(ThreadPoolBuilder::new().build()?)))).1,
    })
}
