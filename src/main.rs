//! The `foveate` program.

mod arguments;
mod commands;
mod gpu;
mod signals;
mod threads;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use foveate::experiments::is_bad_input;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

// An update frees and takes tens of megabytes, which the system's allocator would map afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[allow(unsafe_code)]
    // SAFETY: this is still the only thread.
    unsafe {
        gpu::disable_device_selection()
    };
    // Paths go into JSON, which can hold only text.
    if let Some(word) = std::env::args_os().skip(1).find(|word| word.to_str().is_none()) {
        return fail(format!("the argument {word:?} is not UTF-8"), 2);
    }
    let arguments = arguments::Arguments::parse();
    start_log();

    let result =
        gpu::report_failure(|| commands::run(arguments.command, &arguments.global)).and_then(|reply| {
            let text = if arguments.global.json { format!("{}\n", reply.json) } else { reply.text };
            match std::io::stdout().write_all(text.as_bytes()) {
                Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
                _ => reply.failure.map_or(Ok(()), Err),
            }
        });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => fail(format!("{error:#}"), if is_bad_input(&error) { 2 } else { 1 }),
    }
}

/// Our own messages, and the warnings of wgpu and CubeCL, which say why a GPU failed.
fn start_log() {
    let targets = Targets::new()
        .with_target("foveate", Level::INFO)
        .with_targets([("wgpu", Level::WARN), ("cubecl", Level::WARN)]);
    // Reporting that stderr is full, on stderr, would panic.
    let log = tracing_subscriber::fmt::layer()
        .without_time()
        .with_target(false)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(log).with(targets).init();
}

fn fail(message: String, status: u8) -> ExitCode {
    // If stderr is full, only the status is left.
    let _ = writeln!(std::io::stderr(), "error: {message}");
    ExitCode::from(status)
}
