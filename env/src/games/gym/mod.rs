//! Gymnasium environments, played by a Python worker at the other end of two pipes.
//!
//! A request is a line of JSON. A reply is a status byte, a little-endian `u32` length, and that many bytes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::env::{EnvSpec, ObsDtype, RenderFrame, StepType, TimeStep};
use super::error::GymError;
use super::vec_env::{EnvCommand, VecEnv};
use crate::geometry::FrameShape;

const WORKER: &str = include_str!("worker.py");
/// Python may print before the worker's first line runs, so replies begin after this one.
const GREETING: &[u8] = b"foveate worker";
/// Imports can be slow on a cold disk.
const START_UP: Duration = Duration::from_secs(60);

/// How to make an environment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GymOptions {
    /// As for `gymnasium.make`.
    pub id: String,
    /// The chance that an Atari game repeats its last action.
    pub sticky: f64,
    /// How long a reply may take.
    pub timeout: Duration,
    /// Whether [`VecEnv::still`] renders.
    pub render: bool,
}

impl GymOptions {
    /// No sticky actions, no rendering, and a minute for each reply.
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), sticky: 0.0, timeout: Duration::from_secs(60), render: false }
    }
}

/// Copies of a Gymnasium environment. `FOVEATE_PYTHON` names their Python, which is `python3` otherwise.
pub struct Gym {
    worker: Worker,
    spec: EnvSpec,
}

struct Worker {
    child: Child,
    replies: Receiver<(u8, Vec<u8>)>,
    options: GymOptions,
}

impl Gym {
    /// Starts the worker, and has it make the first copy.
    pub fn start(options: GymOptions) -> Result<Self, GymError> {
        let python = std::env::var_os("FOVEATE_PYTHON").unwrap_or_else(|| "python3".into());
        let mut command = Command::new(&python);
        command.args(["-c", WORKER]).stdin(Stdio::piped()).stdout(Stdio::piped());
        // NumPy's idle threads would spin on the learner's cores.
        let mut child = command.env("OMP_NUM_THREADS", "1").spawn().map_err(|error| {
            let cause =
                format!("cannot start {} ({error}); FOVEATE_PYTHON can name a Python", python.display());
            GymError { id: options.id.clone(), cause, refused: true }
        })?;
        let (pipe, (sender, replies)) = (child.stdout.take().expect("it was piped"), channel());
        // A pipe has no timeout, and a channel has.
        std::thread::spawn(move || forward(pipe, &sender));

        let request = json!({ "id": options.id, "sticky": options.sticky, "render": options.render });
        let mut worker = Worker { child, replies, options };
        worker.ask(&request)?;
        let reply = serde_json::from_slice(&worker.reply(START_UP)?);
        let ([channels, height, width], floats, actions) = reply.map_err(|error| worker.failure(error))?;
        let coding = if floats { ObsDtype::Float } else { ObsDtype::Byte };
        Ok(Self { worker, spec: EnvSpec { shape: FrameShape { channels, height, width }, coding, actions } })
    }
}

fn forward(pipe: ChildStdout, replies: &Sender<(u8, Vec<u8>)>) -> io::Result<()> {
    let mut pipe = BufReader::new(pipe);
    pipe.by_ref().split(b'\n').map_while(Result::ok).find(|line| line == GREETING);
    loop {
        let mut head = [0; 5];
        pipe.read_exact(&mut head)?;
        let [status, length @ ..] = head;
        let mut body = vec![0; u32::from_le_bytes(length) as usize];
        pipe.read_exact(&mut body)?;
        replies.send((status, body)).map_err(io::Error::other)?;
    }
}

impl Worker {
    fn failure(&self, cause: impl ToString) -> GymError {
        GymError { id: self.options.id.clone(), cause: cause.to_string(), refused: false }
    }

    fn death(&mut self) -> GymError {
        // It may have closed its pipes and gone on living.
        let status = self.child.kill().and_then(|()| self.child.wait());
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        self.failure(format!("the Python worker died ({status})"))
    }

    fn ask(&mut self, request: &Value) -> Result<(), GymError> {
        let sent = self.child.stdin.as_mut().map(|pipe| pipe.write_all(format!("{request}\n").as_bytes()));
        sent.and_then(Result::ok).ok_or_else(|| self.death())
    }

    fn reply(&mut self, grace: Duration) -> Result<Vec<u8>, GymError> {
        let patience = self.options.timeout + grace;
        match self.replies.recv_timeout(patience) {
            Ok((0, body)) => Ok(body),
            Ok((status, text)) => {
                Err(GymError { refused: status == 2, ..self.failure(String::from_utf8_lossy(&text)) })
            }
            Err(RecvTimeoutError::Timeout) => Err(self.failure(format!(
                "the Python worker gave no reply for {} s; `env.timeout` sets that limit",
                patience.as_secs()
            ))),
            Err(RecvTimeoutError::Disconnected) => Err(self.death()),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // At the end of its input the worker closes its environments, unless it hangs.
        drop(self.child.stdin.take());
        while self.replies.recv_timeout(Duration::from_secs(2)).is_ok() {}
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

impl VecEnv for Gym {
    fn spec(&self) -> EnvSpec {
        self.spec
    }

    fn send(&mut self, orders: &[(usize, EnvCommand)]) -> Result<(), GymError> {
        let word = |&(copy, order): &(usize, EnvCommand)| match order {
            EnvCommand::Reset(seed) => json!(["reset", copy, seed]),
            EnvCommand::Act(action) => json!(["act", copy, action]),
        };
        self.worker.ask(&orders.iter().map(word).collect())
    }

    fn receive(&mut self) -> Result<Vec<TimeStep>, GymError> {
        let step = |bytes: &[u8]| {
            let (&[stage, reward @ ..], frame) = bytes.split_first_chunk::<5>()?;
            Some(TimeStep::new(frame.to_vec(), f32::from_le_bytes(reward), StepType::from_byte(stage)?))
        };
        let body = self.worker.reply(Duration::ZERO)?;
        let steps: Option<_> = body.chunks(5 + self.spec.frame_bytes()).map(step).collect();
        steps.ok_or_else(|| self.worker.failure("the Python worker's reply is garbled"))
    }

    fn still(&mut self, copy: usize) -> Result<Option<RenderFrame>, GymError> {
        self.worker.ask(&json!([["draw", copy, 0]]))?;
        let body = self.worker.reply(Duration::ZERO)?;
        let Some((&[height, width], bytes)) = body.split_first_chunk() else { return Ok(None) };
        Ok(Some((FrameShape { channels: 3, height: height.into(), width: width.into() }, bytes.to_vec())))
    }
}
