//! The `foveate` program.

use std::process::ExitCode;

// An update frees and takes tens of megabytes, which the system's allocator would map afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[allow(unsafe_code)]
fn main() -> ExitCode {
    let program = std::env::current_exe().unwrap_or("foveate".into());
    // SAFETY: this is still the only thread.
    unsafe { foveate::cli::main(&program, std::env::args_os().collect()) }.into()
}
