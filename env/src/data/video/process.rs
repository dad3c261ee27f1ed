//! A running `ffmpeg` or `ffprobe`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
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
    /// Its stderr. An unread pipe would fill up and stall the program.
    log: File,
    pub(super) file: PathBuf,
    stop: Arc<AtomicBool>,
}

/// The messages of a thread that waits for a program. The mutex only makes its owners `Sync`.
pub(super) type Messages<T> = Mutex<Receiver<T>>;

/// `file` as an argument. Without the prefix, a colon in the name would start a protocol, and a dash an option.
pub(super) fn url(file: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(file);
    url
}

/// `program -v error ARGS_BEFORE url ARGS_AFTER`, with no input.
pub(super) fn command(program: &str, args_before: &str, url: OsString, args_after: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-v", "error"]);
    command.args(args_before.split_whitespace()).arg(url).args(args_after.split_whitespace());
    command.stdin(Stdio::null()).stdout(Stdio::piped());
    command
}

impl Process {
    pub(super) fn spawn(
        mut command: Command,
        file: &Path,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let log = tempfile::tempfile().map_err(|error| DataError::system(file, error))?;
        let child = log.try_clone().and_then(|log| command.stderr(log).spawn()).map_err(|error| {
            let program = command.get_program().display();
            let cause = format!(
                "a video file needs `{program}`, which cannot start ({error}): install ffmpeg on the PATH"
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

    /// All that it prints.
    pub(super) fn output(&mut self) -> Result<String, DataError> {
        let stdout = self.child.stdout.take().expect("the output is piped");
        let (sender, text) = channel();
        std::thread::spawn(move || sender.send(io::read_to_string(stdout).unwrap_or_default()));
        Ok(self.receive(&mut text.into())?.unwrap_or_default())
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
        Ok((status.success(), log.trim().replace('\n', "; ")))
    }

    /// An error that is no fault of the file.
    pub(super) fn failure(&self, cause: impl ToString) -> DataError {
        DataError::system(&self.file, cause)
    }

    fn require_patience(&self, waiting_since: Instant) -> Result<(), DataError> {
        if self.stop.load(Ordering::Relaxed) && waiting_since.elapsed() > GRACE_PERIOD {
            return Err(self.failure("stopped by a signal, while ffmpeg gave no answer"));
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
