//! Keeps the CPU's worker threads awake between the short parallel parts of an update.
//!
//! Waking a sleeping core takes as long as many of those parts do, on virtual machines above all.

use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::{ThreadPoolBuilder, Yield};

/// How long a thread without work stays awake. After that it naps, and looks for work as often.
const PATIENCE: Duration = Duration::from_millis(2);

/// Makes this thread one of rayon's workers, and lets the others poll for work.
pub fn keep_awake() -> Result<()> {
    ThreadPoolBuilder::new().use_current_thread().build_global()?;
    // A thread that began to poll in the middle of a job would never return to it.
    let ready = Arc::new(Barrier::new(rayon::current_num_threads()));
    let others_ready = ready.clone();
    rayon::spawn_broadcast(move |thread| {
        if thread.index() > 0 {
            others_ready.wait();
            poll();
        }
    });
    ready.wait();
    Ok(())
}

fn poll() -> ! {
    let mut last_job = Instant::now();
    loop {
        match rayon::yield_now() {
            Some(Yield::Executed) => last_job = Instant::now(),
            _ if last_job.elapsed() < PATIENCE => std::thread::yield_now(),
            _ => std::thread::sleep(PATIENCE),
        }
    }
}
