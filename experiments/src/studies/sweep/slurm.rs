//! Runs trials as a Slurm job array.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::launcher::{LOG, Launcher};
use crate::error::{bad_input, require};
use crate::files;

/// Submits the array, and waits until it has left the queue.
pub(super) fn run(trials: &[PathBuf], out: &Path, options: &[String], launcher: &Launcher) -> Result<()> {
    let file = std::path::absolute(out.join("slurm.sh"))?;
    files::write(&file, script(trials, launcher)?)?;
    let limit = launcher.jobs.map(|jobs| format!("%{jobs}")).unwrap_or_default();
    let mut sbatch = Command::new("sbatch")
        .args(["--parsable", "--wait", &format!("--array=0-{}{limit}", trials.len() - 1)])
        .args(options)
        .arg(&file)
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| bad_input!("cannot start sbatch, which `--slurm` needs: {error}"))?;

    // sbatch ends with the status of its worst task, so only a job number shows that it took the array.
    let job = sbatch.stdout.as_mut().and_then(|stdout| BufReader::new(stdout).lines().next()).transpose()?;
    require!(job.is_some(), "sbatch refused {}", file.display());
    let job = job.unwrap_or_default();
    tracing::info!("waiting for Slurm job {job}");
    while sbatch.try_wait()?.is_none() && !launcher.stopped() {
        std::thread::sleep(Duration::from_millis(100));
    }
    sbatch.kill()?;
    ensure!(
        !launcher.stopped(),
        "Slurm job {job} goes on: once it ends, the same command gathers its trials"
    );
    Ok(())
}

/// `exec` lets Slurm's SIGTERM reach the trial, which then saves. A requeued task resumes.
fn script(trials: &[PathBuf], launcher: &Launcher) -> Result<String> {
    let command = [vec![launcher.program.clone().into()], launcher.arguments(launcher.device)?].concat();
    Ok(format!(
        "#!/bin/bash\n#SBATCH --job-name=foveate\n#SBATCH --requeue\n#SBATCH --output=/dev/null\n\
         trials=(\n{}\n)\ntrial=${{trials[$SLURM_ARRAY_TASK_ID]}}\n\
         export RAYON_NUM_THREADS=${{SLURM_CPUS_PER_TASK:-1}}\n\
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
