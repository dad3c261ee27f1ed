//! The `foveate` program.

mod arguments;
mod commands;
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
    // Paths go into JSON, which can hold only text.
    if let Some(word) = std::env::args_os().skip(1).find(|word| word.to_str().is_none()) {
        eprintln!("error: the argument {word:?} is not UTF-8");
        return ExitCode::from(2);
    }
    let arguments = arguments::Arguments::parse();
    let log = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(std::io::stderr);
    tracing_subscriber::registry().with(log).with(Targets::new().with_target("foveate", Level::INFO)).init();

    let result = commands::run(arguments.command, &arguments.global).and_then(|reply| {
        let text = if arguments.global.json { format!("{}\n", reply.json) } else { reply.text };
        match std::io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => reply.failure.map_or(Ok(()), |failure| Err(anyhow::anyhow!(failure))),
        }
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if is_bad_input(&error) { 2 } else { 1 })
        }
    }
}
