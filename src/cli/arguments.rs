//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use foveate_env::metrics::files::MotBenchmark;
use foveate_experiments::inference::Example;
use foveate_experiments::is_stdout;
use foveate_experiments::studies::bench::Job;
use foveate_experiments::studies::compare::DEFAULT_SEEDS;

use super::follow::Follow;
use super::options::{Global, Overrides, Saved};
use super::video::{Dataset, Label, Track};

/// Trains agents that choose where to look.
#[derive(Parser)]
#[command(name = "foveate", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
pub struct Trials {
    /// Train each setting with the seeds 0 to N-1
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=1000))]
    pub seeds: u64,
    /// Trials at a time [default: one for each GPU, or each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1024))]
    pub jobs: Option<u64>,
    /// Submit the trials as a Slurm job array, and wait for it
    #[arg(long)]
    pub slurm: bool,
    /// An option for sbatch, such as --sbatch=--gres=gpu:1; may be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<String>,
}

#[derive(Args)]
pub struct Study {
    /// The seed of weights and episodes
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Updates that each contender makes
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    pub steps: u64,
    /// The folder for the report [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Published {
    /// The slides' table of two methods on three motions
    Tracking,
    /// Both methods, a reflex and a Kalman filter, in each of eight scenes
    Scenes,
    /// A frozen tracker, a fine-tuned one and a new one as detectors
    Detection,
    /// RAM and its baselines on plain, translated and cluttered MNIST
    Digits,
    /// DRAM on pairs of digits, their sums, and house numbers
    Dram,
    /// The time to label an image as it grows, for RAM and a convolutional network
    Cost,
    /// DQN beside RAM on Catch
    Catch,
    /// A PID controller, a Kalman predictor and any policy of a camera, with the tracker on real videos
    Camera,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Explore {
    #[value(alias = "epsilon-greedy")]
    Epsilon,
    Softmax,
}

#[derive(Args)]
pub struct Solve {
    /// gridworld, cliff, gambler, frozenlake, frozenlake-8x8, bandit, or a JSON file
    #[arg(value_name = "MDP")]
    pub problem: String,
    /// value-iteration, policy-iteration, random-policy, monte-carlo, q-learning or sarsa; for bandit, reinforce
    #[arg(long)]
    pub method: Option<String>,
    /// Episodes to learn from [default: 20000, or 1000 pulls of the bandit]
    #[arg(long, value_name = "N")]
    pub episodes: Option<usize>,
    /// Steps after which an episode is cut [default: 500]
    #[arg(long, value_name = "N")]
    pub max_steps: Option<usize>,
    /// How learning explores [default: epsilon]
    #[arg(long, alias = "exploration", ignore_case = true)]
    pub explore: Option<Explore>,
    /// The chance of a random action [default: 0.1]
    #[arg(long, conflicts_with = "temperature")]
    pub epsilon: Option<f64>,
    /// The temperature of softmax exploration, which it implies [default: 1]
    #[arg(long)]
    pub temperature: Option<f64>,
    /// A constant step size [default: n^-0.6 at an action's n-th update, or 0.1 for the bandit]
    #[arg(long)]
    pub alpha: Option<f64>,
    /// The seed of the episodes
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The folder for the report [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    pub saved: Saved,
    /// Image files, or folders of them
    #[arg(value_name = "IMAGE", required = true)]
    pub images: Vec<PathBuf>,
    /// The folder for the drawings [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Draw nothing, which is faster
    #[arg(long)]
    pub no_drawings: bool,
    /// Also write a row of file, label and probabilities for each image
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Label at the threshold that missed this share of the rarer classes in validation, such as 0.05
    #[arg(long, value_name = "R")]
    pub miss_rate: Option<f64>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args)]
pub struct Detect {
    #[command(flatten)]
    pub saved: Saved,
    /// Image files, folders of them, or video files
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// With a video tracker such as `pretrained`: find things like this box, whose pixels count from 1; may be repeated
    #[arg(long = "example", value_name = "FILE:X,Y,W,H", allow_hyphen_values = true)]
    pub examples: Vec<Example>,
    /// The least score of a detection [default: the one that validation chose]
    #[arg(long, value_name = "SCORE")]
    pub min_score: Option<f32>,
    /// Also write a row for each detection
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Also write the detections as a COCO data set, with scores
    #[arg(long, value_name = "FILE")]
    pub coco: Option<PathBuf>,
    /// Also draw the detections and the glimpses, into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train, evaluate, and write a run folder
    Train {
        /// A preset's name or a TOML file
        config: String,
        /// The seed of weights and episodes
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// The run folder [default: a new one under runs/]
        #[arg(long, value_name = "RUN")]
        out: Option<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Continue a run, or extend it with --set train.episodes=N or train.steps=N
    Resume {
        /// A run folder
        run: PathBuf,
        #[command(flatten)]
        overrides: Overrides,
        /// Save and stop when stdin closes, which is how a sweep's trials end with it
        #[arg(long, hide = true)]
        watch_stdin: bool,
    },
    /// Score a saved model, in another environment too
    Eval {
        #[command(flatten)]
        saved: Saved,
        /// The seed of the test episodes [default: the run's]
        #[arg(long)]
        seed: Option<u64>,
        /// Draw a PPO agent's actions as in training, and do not take the likeliest
        #[arg(long)]
        sample: bool,
        /// Write a line of JSON for each episode, with each step's gaze, and its action and reward or the ball
        #[arg(long, value_name = "FILE")]
        trace: Option<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Write an episode of a game, with the agent's gaze drawn on it
    Play {
        #[command(flatten)]
        saved: Saved,
        /// A .gif, or a video such as out.mp4, which needs ffmpeg
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// The seed of the episode [default: the run's]
        #[arg(long)]
        seed: Option<u64>,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Label images with a classifier, and draw where it looked
    Predict(Predict),
    /// Follow objects through a video; RUN may be `pretrained` or `builtin`
    Track(Track),
    /// Draw, track and correct boxes on a page in your browser
    Label(Label),
    /// Write a video's frames and tracks as a data set for a detector
    Dataset(Dataset),
    /// Cut a steady clip out of a video, which keeps objects framed
    Follow(Follow),
    /// Draw a frame of a video under a grid of coordinates, to read a first box from
    Frame {
        /// A video file, a folder of frames, or an OTB or VOT sequence
        video: PathBuf,
        /// The number of the frame
        #[arg(long, value_name = "N", default_value_t = 1)]
        start: usize,
        /// The PNG file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Write a short generated clip, to try track, label and follow on
    Sample {
        /// The video file to write
        #[arg(long, value_name = "FILE", default_value = "sample.mp4")]
        out: PathBuf,
    },
    /// Find objects in images, folders and videos
    Detect(Detect),
    /// Redraw a run's report.html and episodes.gif
    Show {
        /// A run folder
        run: PathBuf,
    },
    /// Write a run's weights as safetensors
    Export {
        #[command(flatten)]
        saved: Saved,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Train seeds × a grid of settings, and summarise them; run it again to resume
    Sweep {
        /// A preset's name or a TOML file
        config: String,
        /// The values to try for one key; may be repeated
        #[arg(long, value_name = "KEY=A,B")]
        grid: Vec<String>,
        /// The folder for the trials and the report
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        overrides: Overrides,
        #[command(flatten)]
        trials: Trials,
    },
    /// Train and print a published table beside ours; run it again to resume
    Reproduce {
        /// Which table
        table: Published,
        /// The folder for the trials and the report [default: runs/reproduce-TABLE]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// Of digits and dram, only the rows whose names contain this
        #[arg(long, value_name = "TEXT")]
        only: Option<String>,
        /// Of camera, a run whose policy steers beside the scripts
        #[arg(long, value_name = "RUN")]
        camera: Option<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
        #[command(flatten)]
        trials: Trials,
    },
    /// Hold one of our optimizers against Burn's
    Compare {
        /// gd, sgd, momentum, nesterov, adagrad, rmsprop, adam, adamw, muon, amsgrad or lion
        rule: String,
        /// The preset or TOML file whose model gives the gradients [default: track-lstm]
        #[arg(long, value_name = "CONFIG")]
        on: Option<String>,
        /// How many seeds each side trains with on its own
        #[arg(long, value_name = "N", default_value_t = DEFAULT_SEEDS)]
        seeds: u64,
        #[command(flatten)]
        study: Study,
    },
    /// Plot all optimizers on one problem
    Race {
        /// quadratic, rosenbrock, saddle, a preset or a TOML file [default: all three surfaces]
        problem: Option<String>,
        /// Race only these, such as adam,lion [default: all]
        #[arg(long, value_name = "RULE,…", value_delimiter = ',')]
        rules: Vec<String>,
        /// How many seeds each rule trains a model with, for bands around its curve
        #[arg(long, value_name = "N", default_value_t = 1)]
        seeds: u64,
        #[command(flatten)]
        study: Study,
    },
    /// Apply an optimizer to given gradients
    Optimize {
        /// gd, sgd, momentum, nesterov, adagrad, rmsprop, adam, adamw, muon, amsgrad or lion
        rule: String,
        /// JSON: {"params": [n numbers], "gradients": [[n numbers], …]}
        #[arg(long, value_name = "FILE")]
        gradients: PathBuf,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Solve a finite problem with a tabular method
    Solve(Solve),
    /// Score the boxes of any tracker against the true ones
    Score {
        /// The tracker's boxes: a row of x, y, w, h for each frame; or a folder with NAME.txt for each sequence
        result: PathBuf,
        /// The true boxes, in the same form; or the folder of the sequences
        truth: PathBuf,
        /// With folders, the one for the plots [default: a new one under runs/]
        #[arg(long, value_name = "DIR", conflicts_with_all = ["mot", "start"])]
        out: Option<PathBuf>,
        /// Score several objects, from rows of frame, id, x, y, w, h
        #[arg(long)]
        mot: bool,
        /// With --mot, whose distractor classes apply: mot15, mot16, mot17 or mot20 [default: as the truth shows]
        #[arg(long, value_name = "NAME", requires = "mot")]
        benchmark: Option<MotBenchmark>,
        /// The truth's row for the result's first
        #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "mot")]
        start: usize,
    },
    /// Time training updates
    Bench {
        /// track, digits, dqn, encoder or video with a batch size, or any preset
        #[arg(value_name = "WORKLOAD:BATCH", default_values = ["track:8", "track:128", "digits:128", "dqn:32"])]
        jobs: Vec<Job>,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Check that the device gives the losses and gradients of plain Burn on the CPU
    Check,
    /// List the presets, or print one as TOML with every key that it has
    Presets {
        /// The preset to print
        name: Option<String>,
    },
    /// List the devices of this machine
    Devices,
    /// Print the script that completes commands and flags in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether its rows go to stdout, where nothing else may then be.
    pub fn streams_rows(&self) -> bool {
        match self {
            Self::Track(Track { out, csv, .. }) => out.iter().chain(csv).any(|file| is_stdout(file)),
            Self::Follow(Follow { live: true, .. }) => true,
            Self::Predict(Predict { csv, .. })
            | Self::Detect(Detect { csv, .. })
            | Self::Follow(Follow { csv, .. }) => csv.as_deref().is_some_and(is_stdout),
            _ => false,
        }
    }
}
