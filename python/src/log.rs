//! Hands the library's messages to Python's logger `foveate`.

use std::io;
use std::sync::Once;

use pyo3::prelude::*;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, MakeWriter};
use tracing_subscriber::prelude::*;

pub(crate) fn forward_to_python() {
    static START: Once = Once::new();
    START.call_once(|| {
        let targets = Targets::new()
            .with_target("foveate", Level::INFO)
            .with_targets([("wgpu", Level::WARN), ("cubecl", Level::WARN)]);
        let layer =
            fmt::layer().without_time().with_target(false).with_level(false).with_writer(Logger("info"));
        tracing_subscriber::registry().with(layer).with(targets).init();
    });
}

/// One of the logger's methods. Each write is a whole message.
struct Logger(&'static str);

impl MakeWriter<'_> for Logger {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self(self.0)
    }

    fn make_writer_for(&self, event: &Metadata) -> Self {
        Self(if *event.level() == Level::INFO { "info" } else { "warning" })
    }
}

impl io::Write for Logger {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        Python::try_attach(|python| {
            let logger = python.import("logging")?.call_method1("getLogger", ("foveate",))?;
            logger.call_method1(self.0, (String::from_utf8_lossy(message).trim_end(),)).map(drop)
        })
        .transpose()?;
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
