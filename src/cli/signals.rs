//! The ways in which training is asked to save and stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

/// `timeout` and batch systems may send one request as two signals, this close together.
const ECHO: Duration = Duration::from_secs(1);

/// A flag that Ctrl-C and SIGTERM set. A later signal ends the program at once.
pub fn stop_on_signal() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    let flag = stop.clone();
    let mut first = None;
    ctrlc::set_handler(move || {
        flag.store(true, Ordering::Relaxed);
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
            tracing::error!("stopped at once, by a second signal");
            std::process::exit(1);
        }
    })?;
    Ok(stop)
}

/// Sets `stop` when stdin closes.
pub fn stop_with_stdin(stop: Arc<AtomicBool>) {
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).for_each(drop);
        stop.store(true, Ordering::Relaxed);
    });
}
