//! Keeps the noise of GPU drivers and runtimes out of the program's output.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use foveate_experiments::Setup;
use foveate_experiments::device::{self, DeviceChoice};

static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// Without a desktop, Mesa's layer that sorts adapters by display prints an error on every probe.
///
/// # Safety
/// No other thread may read the environment.
#[allow(unsafe_code)]
pub unsafe fn disable_device_selection() {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if !["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().any(is_set) {
        // SAFETY: no other thread can read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

/// Opens a device. While a GPU is in use, panics print nothing: one failure causes many, on several threads.
pub fn open(choice: DeviceChoice) -> Result<Setup> {
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_IN_USE.load(Ordering::Relaxed) {
            usual_hook(panic);
        }
    }));
    IS_IN_USE.store(matches!(choice, DeviceChoice::Auto | DeviceChoice::Wgpu(_)), Ordering::Relaxed);
    let setup = Setup::new(choice)?;
    IS_IN_USE.store(matches!(setup.device(), DeviceChoice::Wgpu(_)), Ordering::Relaxed);
    Ok(setup)
}

/// Runs a command, and turns a panic on a GPU into one error.
pub fn report_failure<T>(command: impl FnOnce() -> Result<T>) -> Result<T> {
    match panic::catch_unwind(AssertUnwindSafe(command)) {
        Ok(result) => result,
        Err(panic) if IS_IN_USE.load(Ordering::Relaxed) => {
            device::catch_failure(|| panic::resume_unwind(panic))
        }
        Err(panic) => panic::resume_unwind(panic),
    }
}
