//! Runs trials as Slurm job arrays.
//!
//! A sweep knows its jobs by the path of their script, so a new command finds those of a stopped one.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::launcher::{LOG, Launcher};
use crate::error::{bad_input, require};
use crate::{files, outputs};

/// The pause between two questions to the controller grows to this.
const MAX_PAUSE: Duration = Duration::from_secs(15);
/// How long the controller may be out of reach while a job runs.
const MAX_OUTAGE: Duration = Duration::from_secs(600);

pub(super) struct Slurm<'a> {
    script: PathBuf,
    /// For `sbatch`.
    options: &'a [String],
    launcher: &'a Launcher,
}

impl<'a> Slurm<'a> {
    pub(super) fn new(out: &Path, options: &'a [String], launcher: &'a Launcher) -> Self {
        Self { script: outputs::resolve(&out.join("slurm.sh")), options, launcher }
    }

    /// Waits for a job that an earlier command submitted, if there is one.
    pub(super) fn rejoin(&self) -> Result<()> {
        match self.script.exists().then(|| self.queued_job()).transpose()?.flatten() {
            Some(job) => self.wait(&job),
            None => Ok(()),
        }
    }

    /// Submits as many trials as an array may hold, waits until they have left the queue, and goes on.
    pub(super) fn run(&self, trials: &[PathBuf]) -> Result<()> {
        for part in trials.chunks(self.max_array_size()?) {
            files::write(&self.script, script(part, self.launcher)?)?;
            let limit = self.launcher.jobs.map(|jobs| format!("%{jobs}")).unwrap_or_default();
            let mut sbatch = Command::new("sbatch");
            sbatch.args(["--parsable", &format!("--array=0-{}{limit}", part.len() - 1)]);
            self.wait(output(sbatch.args(self.options).arg(&self.script))?.trim())?;
        }
        Ok(())
    }

    fn wait(&self, job: &str) -> Result<()> {
        tracing::info!("waiting for Slurm job {job}");
        let start = Instant::now();
        let mut last_answer = start;
        loop {
            match self.queued_job() {
                Ok(None) => return Ok(()),
                Ok(Some(_)) => last_answer = Instant::now(),
                Err(error) => {
                    ensure!(last_answer.elapsed() < MAX_OUTAGE, "Slurm job {job} may go on: {error}")
                }
            }
            let next_question =
                Instant::now() + (start.elapsed() / 4).clamp(Duration::from_secs(1), MAX_PAUSE);
            while Instant::now() < next_question {
                ensure!(
                    !self.launcher.stopped(),
                    "Slurm job {job} goes on: the same command waits for it again"
                );
                std::thread::sleep(Duration::from_millis(50));
            }
        }
    }

    /// The number of a pending or running job of this sweep.
    fn queued_job(&self) -> Result<Option<String>> {
        let queue = output(self.query("squeue").args(["--me", "--all", "--noheader", "--format=%F %o"]))?;
        let mut jobs = queue.lines().filter_map(|line| line.split_once(' '));
        Ok(jobs
            .find(|(_, script)| outputs::resolve(script.as_ref()) == self.script)
            .map(|(job, _)| job.to_owned()))
    }

    /// `MaxArraySize`, or the scheduler's `max_array_tasks` if that is less.
    fn max_array_size(&self) -> Result<usize> {
        let config = output(self.query("scontrol").args(["show", "config"]))?;
        let words = Vec::from_iter(config.split([' ', '=', ',', '\n']).filter(|word| !word.is_empty()));
        let limits =
            words.array_windows().filter(|[key, _]| ["MaxArraySize", "max_array_tasks"].contains(key));
        let limit = limits.filter_map(|[_, value]| value.parse().ok()).min().unwrap_or(usize::MAX);
        require!(limit > 0, "this cluster takes no job arrays: its `MaxArraySize` is 0");
        Ok(limit)
    }

    /// `program`, on the cluster that `sbatch` is told to use.
    fn query(&self, program: &str) -> Command {
        let names_cluster = |option: &&String| option.starts_with("-M") || option.starts_with("--clusters=");
        let mut command = Command::new(program);
        command.args(self.options.iter().filter(names_cluster));
        command
    }
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = (command.stderr(Stdio::inherit()).output()).map_err(|error| {
        bad_input!("cannot start {program}, which `--slurm` needs as it does sbatch: {error}")
    })?;
    require!(output.status.success(), "{program} refused the request ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// `exec` lets Slurm's SIGTERM reach the trial, which then saves. A requeued task resumes.
fn script(trials: &[PathBuf], launcher: &Launcher) -> Result<String> {
    let command = [vec![launcher.program.clone().into()], launcher.arguments(launcher.device)?].concat();
    Ok(format!(
        "#!/bin/bash\n#SBATCH --job-name=foveate\n#SBATCH --requeue\n#SBATCH --output=/dev/null\n\
         trials=(\n{}\n)\ntrial=${{trials[$SLURM_ARRAY_TASK_ID]}}\n\
         export RAYON_NUM_THREADS=${{SLURM_CPUS_PER_TASK:-${{SLURM_CPUS_ON_NODE:-1}}}}\n\
         exec {} \"$trial\" >>\"$trial/{LOG}\" 2>&1\n",
        quote(trials)?.join("\n"),
        quote(&command)?.join(" "),
    ))
}

fn quote(words: &[impl AsRef<OsStr>]) -> Result<Vec<String>> {
    let quoted = |word: &OsStr| {
        let text = word
            .to_str()
            .ok_or_else(|| bad_input!("{} is not UTF-8, which a Slurm script needs", word.display()))?;
        Ok(shlex::try_quote(text)?.into_owned())
    };
    words.iter().map(|word| quoted(word.as_ref())).collect()
}
