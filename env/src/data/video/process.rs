//! A running `ffmpeg`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::error::DataError;

/// The most of the log that a message quotes.
const MAX_LOG_BYTES: u64 = 600;
/// After a request to stop, a program that keeps us waiting for this long is taken to hang.
const GRACE_PERIOD: Duration = Duration::from_secs(3);
/// ffmpeg's exit status after SIGINT or SIGTERM.
const INTERRUPTED: i32 = 255;

/// A program that works on `file`. Dropping it kills it.
pub(super) struct Process {
    pub(super) child: Child,
    /// Its errors. An unread pipe would fill up and stall the program.
    pub(super) log: File,
    pub(super) file: PathBuf,
    pub(super) stop: Arc<AtomicBool>,
}

/// The messages of a thread that waits for a program. The mutex only makes its owners `Sync`.
pub(super) type Messages<T> = Mutex<Receiver<T>>;

/// `file` as an argument. Without the prefix, a colon in the name would start a protocol, and a dash an option.
pub(super) fn url(file: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(file);
    url
}

/// `ffmpeg ARGS_BEFORE url ARGS_AFTER`, with no input.
pub(super) fn command(args_before: &str, url: OsString, args_after: &str) -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(args_before.split_whitespace()).arg(url).args(args_after.split_whitespace());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).env("AV_LOG_FORCE_NOCOLOR", "1");
    command
}

impl Process {
    /// Its stderr goes to the log, unless the caller `reads_stderr`.
    pub(super) fn spawn(
        mut command: Command,
        reads_stderr: bool,
        file: &Path,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let log = tempfile::tempfile().map_err(|error| DataError::system(file, error))?;
        let stderr = if reads_stderr { Ok(Stdio::piped()) } else { log.try_clone().map(Stdio::from) };
        let child = stderr.and_then(|stderr| command.stderr(stderr).spawn()).map_err(|error| {
            let cause = format!(
                "a video file needs `ffmpeg`, which cannot start ({error}): install ffmpeg on the PATH"
            );
            DataError::new(file, cause)
        })?;
        Ok(Self { child, log, file: file.to_owned(), stop: stop.clone() })
    }

    /// The next message of a thread that waits for the program, or `None` once that thread has ended.
    pub(super) fn receive<T>(&self, messages: &mut Messages<T>) -> Result<Option<T>, DataError> {
        let messages = messages.get_mut().expect("it is never locked");
        let start = Instant::now();
        loop {
            match messages.recv_timeout(GRACE_PERIOD / 10) {
                Ok(message) => return Ok(Some(message)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => self.require_patience(start)?,
            }
        }
    }

    /// Waits for the exit. Returns whether it succeeded, and its log. An end by a signal is an error.
    pub(super) fn wait(&mut self) -> Result<(bool, String), DataError> {
        let start = Instant::now();
        let status = loop {
            match self.child.try_wait().map_err(|error| self.failure(error))? {
                Some(status) => break status,
                None => self.require_patience(start)?,
            }
            std::thread::sleep(Duration::from_millis(1));
        };
        if status.code().is_none_or(|code| code == INTERRUPTED) {
            return Err(self.failure(format!("ffmpeg was stopped or killed by a signal ({status})")));
        }
        let log = self.read_log().map_err(|error| self.failure(error))?;
        if log.contains("'fps_mode'") {
            return Err(DataError::new(&self.file, "a video file needs ffmpeg 5.1 or later"));
        }
        Ok((status.success(), log.trim().replace('\n', "; ")))
    }

    /// An error that is no fault of the file.
    pub(super) fn failure(&self, cause: impl ToString) -> DataError {
        DataError::system(&self.file, cause)
    }

    fn require_patience(&self, waiting_since: Instant) -> Result<(), DataError> {
        if self.stop.load(Ordering::Relaxed) && waiting_since.elapsed() > GRACE_PERIOD {
            return Err(self.failure("stopped by a signal or a timeout, while ffmpeg gave no answer"));
        }
        Ok(())
    }

    fn read_log(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.log.rewind()?;
        (&self.log).take(MAX_LOG_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
