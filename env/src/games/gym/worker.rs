//! The Python process that runs `worker.py`, and the framing of its messages.
//!
//! A request is a line of JSON. A reply is a status byte, a little-endian `u32` length, and that many bytes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use serde_json::Value;

use super::options::GymOptions;
use crate::games::error::GymError;

pub(super) const SCRIPT: &str = concat!(include_str!("spaces.py"), include_str!("worker.py"));
/// Python may print before the script runs, so replies begin after this line.
const HANDSHAKE: &[u8] = b"foveate worker";
/// How long the worker may take to close its environments.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

const STATUS_OK: u8 = 0;
const STATUS_REFUSED: u8 = 2;

struct Reply {
    status: u8,
    /// The result, or the text of an error.
    body: Vec<u8>,
}

/// A running worker. Dropping it ends the process.
pub(super) struct Worker {
    child: Child,
    replies: Receiver<Reply>,
    env_id: String,
    timeout: Duration,
}

impl Worker {
    pub(super) fn spawn(options: &GymOptions) -> Result<Self, GymError> {
        let python = std::env::var_os("FOVEATE_PYTHON").unwrap_or_else(|| "python3".into());
        let mut command = Command::new(&python);
        command.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::piped());
        // NumPy's idle threads would spin on the learner's cores.
        command.env("OMP_NUM_THREADS", "1");
        let mut child = command.spawn().map_err(|error| {
            let cause =
                format!("cannot start {} ({error}); FOVEATE_PYTHON can name a Python", python.display());
            GymError { id: options.id.clone(), cause, refused: true }
        })?;

        // A channel can be read with a timeout, and a pipe cannot.
        let stdout = child.stdout.take().expect("it was piped");
        let (sender, replies) = channel();
        std::thread::spawn(move || forward_replies(stdout, &sender));
        Ok(Self { child, replies, env_id: options.id.clone(), timeout: options.timeout })
    }

    pub(super) fn send(&mut self, request: &Value) -> Result<(), GymError> {
        let line = format!("{request}\n");
        match self.child.stdin.as_mut().map(|stdin| stdin.write_all(line.as_bytes())) {
            Some(Ok(())) => Ok(()),
            _ => Err(self.exit_error()),
        }
    }

    /// The body of the next reply, which may take `extra_time` longer than the usual timeout.
    pub(super) fn receive(&mut self, extra_time: Duration) -> Result<Vec<u8>, GymError> {
        let timeout = self.timeout + extra_time;
        match self.replies.recv_timeout(timeout) {
            Ok(Reply { status: STATUS_OK, body }) => Ok(body),
            Ok(Reply { status, body }) => {
                let error = self.error(String::from_utf8_lossy(&body));
                Err(GymError { refused: status == STATUS_REFUSED, ..error })
            }
            Err(RecvTimeoutError::Timeout) => Err(self.error(format!(
                "the Python worker gave no reply for {} s; `env.timeout` sets that limit",
                timeout.as_secs()
            ))),
            Err(RecvTimeoutError::Disconnected) => Err(self.exit_error()),
        }
    }

    pub(super) fn error(&self, cause: impl ToString) -> GymError {
        GymError { id: self.env_id.clone(), cause: cause.to_string(), refused: false }
    }

    /// The error for a closed pipe, with the worker's exit status.
    fn exit_error(&mut self) -> GymError {
        // The process may have closed its pipes and still be running.
        let status = match self.child.kill().and_then(|()| self.child.wait()) {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        self.error(format!("the Python worker died ({status})"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // At the end of its input the worker closes its environments and exits, unless it hangs.
        drop(self.child.stdin.take());
        while self.replies.recv_timeout(SHUTDOWN_TIMEOUT).is_ok() {}
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Passes replies from the pipe to the channel, until either closes.
fn forward_replies(stdout: ChildStdout, replies: &Sender<Reply>) -> io::Result<()> {
    let mut reader = BufReader::new(stdout);
    for line in reader.by_ref().split(b'\n') {
        if line? == HANDSHAKE {
            break;
        }
    }
    loop {
        let mut header = [0; 5];
        reader.read_exact(&mut header)?;
        let [status, length @ ..] = header;
        let mut body = vec![0; u32::from_le_bytes(length) as usize];
        reader.read_exact(&mut body)?;
        replies.send(Reply { status, body }).map_err(io::Error::other)?;
    }
}
