//! Runs the program, and makes small things to test with.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use burn::prelude::*;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::ops::backend;
use rand::RngExt;
use serde_json::Value;

/// A tracker that trains for 20 updates in a blink.
pub const TINY: &str = "
model = { patch_units = 8, gaze_units = 4, glimpse_units = 8, hidden_units = 8 }
train = { episodes = 80, batch = 4 }
eval = { episodes = 10, validation = 5, every = 10 }
log.every = 4
checkpoint.every = 6
";

/// A folder that the program runs in. It holds `tiny.toml`, and its name is awkward.
pub struct Workdir(tempfile::TempDir);

impl Workdir {
    pub fn new() -> Self {
        let dir = Self(tempfile::Builder::new().prefix("实验 it's $here ").tempdir().unwrap());
        dir.write("tiny.toml", TINY);
        dir
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn copy(&self, from: &Path, to: &str) {
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            let to = format!("{to}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                self.copy(&entry.path(), &to);
            } else {
                self.write(&to, std::fs::read(entry.path()).unwrap());
            }
        }
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<Value> {
        self.text(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The name of a run's file for TensorBoard.
    pub fn events(&self, run: &str) -> String {
        let names =
            self.path(run).read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
        let [name] = &Vec::from_iter(names.filter(|name| name.contains("tfevents")))[..] else {
            panic!("not one")
        };
        format!("{run}/{name}")
    }

    /// The program on the CPU, unless `line` names a device.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_foveate"));
        command
            .current_dir(self.0.path())
            .args(line.split_whitespace())
            .arg("--json")
            .env_remove("FOVEATE_DATA");
        if !line.contains("--device") {
            command.arg("--device=cpu");
        }
        command
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> Value {
        reply(self.command(line).output().unwrap(), 0)
    }

    /// Runs a command that must end with `status` and say all of `words`.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, words: &[&str]) {
        assert_exit(&self.command(line).output().unwrap(), status, words);
    }

    /// What a command that must succeed writes to stderr.
    #[track_caller]
    pub fn log(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert_exit(&output, 0, &[]);
        String::from_utf8(output.stderr).unwrap()
    }

    /// The exported weights of a run, without their metadata.
    pub fn weights(&self, run: &str) -> Vec<u8> {
        self.run(&format!("export {run} --out weights"));
        let bytes = self.read("weights");
        bytes[8 + safetensors::SafeTensors::read_metadata(&bytes).unwrap().0..].to_vec()
    }
}

#[track_caller]
pub fn reply(output: Output, status: i32) -> Value {
    assert_exit(&output, status, &[]);
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
pub fn assert_exit(output: &Output, status: i32, words: &[&str]) {
    let log = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{log}{}", String::from_utf8_lossy(&output.stdout));
    assert!(words.iter().all(|word| log.contains(word)), "expected {words:?} in: {log}");
}

/// Waits for something that another process does. The limit only ends a hang.
#[track_caller]
pub fn until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(300), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill -s {name} {}", child.id()))
            .status()
            .unwrap()
            .success()
    );
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// Burn's generator belongs to the process, so the tests that draw from it take turns.
pub fn burns_generator() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn cpus() -> [Device; 2] {
    [backend::flex(), backend::ndarray()]
}

pub fn rng(seed: u64) -> KeyedRng {
    keyed_rng(seed, Purpose::Test, 0)
}

pub fn uniform<const D: usize>(shape: [usize; D], rng: &mut KeyedRng, device: &Device) -> Tensor<D> {
    let values: Vec<f32> = (0..shape.iter().product()).map(|_| rng.random_range(-1.0..1.0)).collect();
    Tensor::from_data(TensorData::new(values, shape), device)
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    let close = actual.len() == expected.len()
        && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{actual:?} is not {expected:?}");
}
