//! The `foveate` program, which the binary and the Python package both run.

mod arguments;
mod commands;
mod follow;
mod gpu;
mod help;
mod options;
mod progress;
mod reply;
mod setup;
mod signals;
mod threads;
mod video;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use clap::FromArgMatches;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use foveate_experiments::{is_bad_input, terminal_text};

/// Runs the command in `words`, of which the first is the program's name, and returns its exit status.
///
/// It takes over the process: its signals, its log and its thread pool. Sweeps start `program` for their trials.
///
/// # Safety
/// No other thread may read the environment meanwhile.
#[allow(unsafe_code)]
pub unsafe fn main(program: &Path, words: Vec<OsString>) -> u8 {
    // SAFETY: that is this function's own condition.
    unsafe { gpu::disable_device_selection() };
    // Paths go into JSON, which can hold only text.
    if let Some(word) = words.iter().skip(1).find(|word| word.to_str().is_none()) {
        return fail(format!("the argument {word:?} is not UTF-8"), 2);
    }
    let mut arguments = arguments::Arguments::from_arg_matches(&help::command().get_matches_from(words))
        .unwrap_or_else(|error| error.exit());
    arguments.global.program = program.to_owned();
    start_log();

    let streams_rows = arguments.command.streams_rows();
    let result =
        gpu::report_failure(|| commands::run(arguments.command, &arguments.global)).and_then(|reply| {
            let Some(reply) = reply else { return Ok(()) };
            let text = reply.in_form(arguments.global.json);
            let mut sink: Box<dyn Write> =
                if streams_rows { Box::new(std::io::stderr()) } else { Box::new(std::io::stdout()) };
            match sink.write_all(text.as_bytes()) {
                Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
                _ => reply.failure.map_or(Ok(()), Err),
            }
        });
    match result {
        Ok(()) => 0,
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

fn fail(message: String, status: u8) -> u8 {
    let message = Vec::from_iter(message.lines().map(terminal_text)).join("\n");
    // If stderr is full, only the status is left.
    let _ = writeln!(std::io::stderr(), "error: {message}");
    status
}
