//! Calls the library for each command, and words the result.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::error::ErrorKind;
use foveate_env::games::Exploration;
use foveate_experiments::config::{Preset, annotated_preset, find_preset, presets};
use foveate_experiments::device::Work;
use foveate_experiments::inference::{
    DetectOptions, DetectionRow, Detector, Example, PredictOptions, Tracker, write_frame_with_grid,
    write_sample,
};
use foveate_experiments::studies::reproduce::{camera, catch, cost, detection, papers, scenes, tracking};
use foveate_experiments::studies::sweep::{self, Launcher};
use foveate_experiments::studies::{bench, check, compare, optimize, race, score, solve};
use foveate_experiments::{
    Config, Evaluation, Prediction, Run, RunResult, Table, device, export, unused_name,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::{Command, Detect, Explore, Predict, Published, Solve, Trials};
use super::options::Global;
use super::reply::{Reply, reply};
use super::setup::{setup, setup_for};
use super::signals::{stop_on_signal, stop_with_stdin};

const MAX_PRINTED_CLASSES: usize = 30;

fn with_report(json: impl Serialize, table: impl std::fmt::Display, report: &Path) -> Result<Reply> {
    reply(json, format!("{table}\nReport: {}\n", report.display()))
}

/// A table with a row for each field.
fn figures(fields: impl Serialize) -> Result<Reply> {
    let json = serde_json::to_value(fields)?;
    let mut table = Table::new(["score", "value"]);
    for (name, value) in json.as_object().into_iter().flatten() {
        let fraction = value.as_f64().filter(|_| value.is_f64());
        table.push([name.clone(), fraction.map_or(value.to_string(), |fraction| format!("{fraction:.6}"))]);
    }
    reply(json, table)
}

/// A command that has printed its reply itself gives none.
pub fn run(command: Command, global: &Global) -> Result<Option<Reply>> {
    let setup = || setup(global);
    let setup_for = |work: Work| setup_for(|| work, global);
    let reply = match command {
        Command::Train { config: source, seed, out, overrides } => {
            let config = Config::load(&source, &overrides.set)?;
            let stop = stop_on_signal()?;
            let out = out.unwrap_or_else(|| {
                new_folder(&Path::new(&source).file_stem().unwrap_or_default().to_string_lossy())
            });
            finished(&Run::train(&out, &config, seed, &setup_for(config.training_work())?.with_stop(stop))?)
        }
        Command::Resume { run, overrides, watch_stdin } => {
            let stop = stop_on_signal()?;
            if watch_stdin {
                stop_with_stdin(stop.clone());
            }
            let run = Run::open(&run)?;
            let setup = setup_for(run.config().with(&overrides.set)?.training_work())?.with_stop(stop);
            finished(&run.resume(&overrides.set, &setup)?)
        }
        Command::Eval { saved, seed, sample, trace, mut overrides } => {
            overrides.set.extend(sample.then(|| "eval.sample=true".to_owned()));
            let run = Run::open(&saved.run)?;
            let setup = setup_for(run.config().with(&overrides.set)?.evaluation_work())?;
            let evaluation = run.evaluate(saved.weights(), &overrides.set, seed, trace.as_deref(), &setup)?;
            reply(&evaluation, tables(&evaluation))
        }
        Command::Play { saved, out, seed, overrides } => {
            let run = Run::open(&saved.run)?;
            let played =
                run.play(saved.weights(), &overrides.set, seed, &out, &setup_for(Work::default())?)?;
            let text =
                format!("Earned {:.2} in {} steps: {}\n", played.total_reward, played.steps, out.display());
            reply(played, text)
        }
        Command::Predict(arguments) => predict(arguments, global),
        Command::Track(arguments) => arguments.run(global),
        Command::Label(arguments) => return arguments.run(global).map(|()| None),
        Command::Follow(arguments) => arguments.run(global),
        Command::Dataset(arguments) => arguments.run(global),
        Command::Frame { video, start, out } => {
            let [width, height] = write_frame_with_grid(&video, start, &out, global.force)?;
            let text = format!("Frame {start}, of {width}×{height} pixels: {}\n", out.display());
            reply(json!({ "file": out, "width": width, "height": height }), text)
        }
        Command::Sample { out } => {
            let boxes = write_sample(&out, global.force)?;
            let flags = String::from_iter(boxes.iter().map(|[x, y, w, h]| format!(" --box {x},{y},{w},{h}")));
            reply(
                json!({ "file": out, "boxes": boxes }),
                format!("{} shows three koi, at{flags}\n", out.display()),
            )
        }
        Command::Detect(arguments) => detect(arguments, global),
        Command::Show { run } => {
            let run = Run::open(&run)?;
            let files = run.show(&setup_for(run.config().evaluation_work())?)?;
            reply(
                json!({ "files": files }),
                files.iter().map(|file| format!("{}\n", file.display())).collect::<String>(),
            )
        }
        Command::Export { saved, out } => {
            export(&saved.run, saved.weights(), &out)?;
            reply(json!({ "file": out }), format!("{}\n", out.display()))
        }
        Command::Sweep { config, grid, out, overrides, trials } => {
            let settings = sweep::grid(&Config::load(&config, &overrides.set)?, &grid)?;
            let result = sweep::run(&settings, trials.seeds, &out, &launcher(&trials, global)?)?;
            Ok(Reply {
                failure: result.failure().map(anyhow::Error::msg),
                ..with_report(
                    &result,
                    format!("{}\n{}", result.table(), result.comparison_table()),
                    &result.report,
                )?
            })
        }
        Command::Reproduce { table, out, only, camera, overrides, trials } => {
            let out = out.unwrap_or_else(|| format!("runs/reproduce-{table:?}").to_lowercase().into());
            reproduce(table, only, camera.as_deref(), &overrides.set, &out, &trials, global)
        }
        Command::Compare { rule, on, seeds, study } => {
            let config = compare::config(&rule, on.as_deref(), &study.overrides.set)?;
            let out = study.out.unwrap_or_else(|| new_folder(&format!("compare-{rule}")));
            let result = compare::run(&config, study.seed, seeds, study.steps, &out, &setup()?)?;
            let failure =
                (!result.pass).then(|| anyhow!("our {rule} differs from Burn's by more than the tolerance"));
            Ok(Reply { failure, ..with_report(&result, &result, &result.report)? })
        }
        Command::Race { problem, rules, seeds, study } => {
            let out = study.out.unwrap_or_else(|| new_folder("race"));
            let result = race::run_with(
                &race::Field { rules, seeds },
                problem.as_deref(),
                &study.overrides.set,
                study.seed,
                study.steps,
                &out,
                &setup()?,
            )?;
            with_report(&result, result.table(), &result.report)
        }
        Command::Optimize { rule, gradients, overrides } => {
            let params = optimize::run(&rule, &overrides.set, &gradients, &setup_for(Work::default())?)?;
            reply(
                json!({ "params": params }),
                params.iter().map(|step| format!("{step:?}\n")).collect::<String>(),
            )
        }
        Command::Score { result, truth, mot: false, start: 1, out, .. } if truth.is_dir() => {
            let scores = score::benchmark(&result, &truth, &out.unwrap_or_else(|| new_folder("score")))?;
            Ok(Reply { failure: scores.error(), ..with_report(&scores, scores.table(), &scores.report)? })
        }
        Command::Score { truth, .. } if truth.is_dir() => {
            conflict("--mot and --start go with files, not folders")
        }
        Command::Score { truth, out: Some(_), .. } => {
            conflict(&format!("--out goes with a folder of sequences, and {} is none", truth.display()))
        }
        Command::Score { result, truth, mot: false, start, .. } => {
            figures(score::single(&result, &truth, start)?)
        }
        Command::Score { result, truth, mot: true, benchmark, .. } => {
            figures(score::many(&result, &truth, benchmark)?)
        }
        Command::Solve(arguments) => solve(arguments),
        Command::Bench { jobs, overrides } => {
            let setup = setup()?;
            let rows = jobs
                .into_iter()
                .map(|job| bench::measure(job, &overrides.set, &setup))
                .collect::<Result<Vec<_>>>()?;
            reply(json!({ "device": setup.device().to_string(), "rows": rows }), bench::table(&rows))
        }
        Command::Check => {
            let rows = check::run(&setup()?);
            let pass = rows.iter().all(|row| row.pass);
            let json = json!({ "rows": rows, "tolerance": check::TOLERANCE, "pass": pass });
            let failure = (!pass).then(|| anyhow!("this device's results differ from the reference"));
            Ok(Reply { failure, ..reply(json, check::table(&rows))? })
        }
        Command::Presets { name: None } => list_presets(),
        Command::Presets { name: Some(name) } => {
            let preset = find_preset(&name)?;
            reply(json!({ "presets": [describe(&preset)] }), annotated_preset(preset)?)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut super::help::command(), "foveate", &mut script);
            let script = String::from_utf8(script)?;
            reply(json!({ "script": script }), &script)
        }
        Command::Devices => {
            let devices = device::devices();
            device::missing_driver().inspect(|cure| tracing::warn!("{cure}"));
            let mut table = Table::new(["--device", "kind", "description"]);
            devices.iter().for_each(|device| table.push([&device.name, device.kind, &device.description]));
            reply(json!({ "devices": devices }), table)
        }
    };
    reply.map(Some)
}

fn reproduce(
    table: Published,
    only: Option<String>,
    policy: Option<&Path>,
    overrides: &[String],
    out: &Path,
    trials: &Trials,
    global: &Global,
) -> Result<Reply> {
    let paper = |paper| {
        let only = only.as_deref().unwrap_or_default();
        let result = papers::run(paper, only, trials.seeds, overrides, out, &launcher(trials, global)?)?;
        with_report(&result, &result, &result.report)
    };
    match table {
        _ if policy.is_some() && !matches!(table, Published::Camera) => {
            conflict("--camera applies to camera")
        }
        Published::Digits => paper(papers::Paper::Digits),
        Published::Dram => paper(papers::Paper::Dram),
        _ if only.is_some() => conflict("--only applies to digits and dram"),
        Published::Camera => {
            let setup = setup_for(Work::default, global)?.with_stop(stop_on_signal()?);
            let result = camera::run(policy, overrides, &setup)?;
            reply(&result, &result)
        }
        Published::Catch => {
            let rows = catch::run(trials.seeds, overrides, out, &launcher(trials, global)?)?;
            reply(json!({ "rows": rows }), catch::table(&rows))
        }
        Published::Tracking => {
            let result = tracking::run(trials.seeds, overrides, out, &launcher(trials, global)?)?;
            with_report(&result, &result, &result.report)
        }
        Published::Scenes => {
            let result = scenes::run(trials.seeds, overrides, out, &launcher(trials, global)?)?;
            with_report(&result, &result, &result.report)
        }
        Published::Detection => {
            let rows = detection::run(trials.seeds, overrides, out, &launcher(trials, global)?)?;
            reply(json!({ "rows": rows }), detection::table(&rows))
        }
        Published::Cost => {
            let rows = cost::run(overrides, &setup(global)?)?;
            reply(json!({ "rows": rows }), cost::table(&rows))
        }
    }
}

fn predict(
    Predict { saved, images, out, no_drawings, csv, miss_rate, overrides }: Predict,
    global: &Global,
) -> Result<Reply> {
    let options = PredictOptions {
        drawings: (!no_drawings).then(|| out.unwrap_or_else(|| new_folder("predict"))),
        csv,
        overrides: overrides.set,
        miss_rate,
    };
    let setup = setup_for(Work::default, global)?.with_stop(stop_on_signal()?);
    let labelled = Run::open(&saved.run)?.predict(saved.weights(), &images, &options, &setup)?;
    let predictions: Vec<&Prediction> = labelled.results.iter().map(|(_, prediction)| prediction).collect();
    let has_novelty = predictions.iter().any(|prediction| prediction.novelty.is_some());
    let mut table =
        Table::new(["file", "label", "probability"].into_iter().chain(has_novelty.then_some("novelty")));
    for Prediction { file, label, probability, novelty, unknown, .. } in &predictions {
        let verdict = if *unknown == Some(true) { ", unknown" } else { "" };
        let cells = [file.display().to_string(), label.clone(), format!("{probability:.3}")];
        table.push(cells.into_iter().chain(novelty.map(|novelty| format!("{novelty:.2}{verdict}"))));
    }
    let json = json!({ "predictions": predictions, "failed": labelled.failed });
    let drawings =
        options.drawings.map(|folder| format!("\nGlimpses: {}\n", folder.display())).unwrap_or_default();
    Ok(Reply { failure: labelled.error(), ..reply(json, format!("{table}{drawings}"))? })
}

fn detect(arguments: Detect, global: &Global) -> Result<Reply> {
    let Detect { saved, paths, examples, min_score, csv, coco, out, overrides } = arguments;
    let setup = setup_for(Work::default, global)?.with_stop(stop_on_signal()?);
    let mut detector = if examples.is_empty() {
        Detector::open(&saved.run, saved.weights(), &overrides.set, &setup)?
    } else {
        let boxes = examples.iter().map(Example::open).collect::<Result<Vec<_>>>()?;
        Detector::like(Tracker::open(&saved.run, saved.weights(), &overrides.set, &setup)?, &boxes)?
    };
    if let Some(min_score) = min_score {
        detector = detector.with_min_score(min_score)?;
    }
    let kept = examples.into_iter().map(|example| example.file).collect();
    let searched = detector.detect_files(&paths, &DetectOptions { drawings: out, csv, coco, kept })?;

    let mut table = Table::new(["file", "x,y,w,h", "score", "label"]);
    for (path, found) in &searched.results {
        let file = path.display().to_string();
        if found.is_empty() {
            table.push([&file, "nothing", "", ""]);
        }
        for DetectionRow { frame, rect: [x, y, w, h], score, label, .. } in found {
            let place = frame.map_or(file.clone(), |frame| format!("{file}, frame {frame}"));
            table.push([
                place,
                format!("{x},{y},{w},{h}"),
                format!("{score:.2}"),
                label.clone().unwrap_or_default(),
            ]);
        }
    }
    let detections = Vec::from_iter(searched.results.iter().flat_map(|(_, found)| found));
    let json =
        json!({ "detections": detections, "min_score": detector.min_score(), "failed": searched.failed });
    Ok(Reply { failure: searched.error(), ..reply(json, table)? })
}

fn solve(arguments: Solve) -> Result<Reply> {
    let Solve { problem, method, episodes, max_steps, explore, epsilon, temperature, alpha, seed, out } =
        arguments;
    let exploration = match (explore, epsilon, temperature) {
        (None, None, None) => None,
        (None | Some(Explore::Epsilon), _, None) => Some(Exploration::Epsilon(epsilon.unwrap_or(0.1))),
        (None | Some(Explore::Softmax), None, _) => Some(Exploration::Softmax(temperature.unwrap_or(1.0))),
        _ => conflict("--epsilon goes with --explore epsilon, and --temperature with --explore softmax"),
    };
    let options = solve::Options { method, episodes, max_steps, exploration, alpha, seed };
    let solved = solve::run(&problem, &options, &out.unwrap_or_else(|| new_folder("solve")))?;
    with_report(&solved, &solved.summary, &solved.report)
}

fn conflict(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

/// The scores, and those of each class if they fit a screen.
fn tables(evaluation: &Evaluation) -> String {
    let classifier = evaluation.by_class.iter().map(|report| (report.classes.len(), report.table()));
    let detector = evaluation.detection.iter().map(|report| (report.classes.len(), report.table()));
    match classifier.chain(detector).find(|(classes, _)| *classes <= MAX_PRINTED_CLASSES) {
        Some((_, table)) => format!("{}\n{table}", evaluation.table()),
        None => evaluation.table().to_string(),
    }
}

fn finished(result: &RunResult) -> Result<Reply> {
    let summary = format!("{} updates took {:.0} s on {}.", result.updates, result.seconds, result.device);
    with_report(result, format!("{}\n{summary}", tables(&result.eval)), &result.run.join("report.html"))
}

fn describe(preset: &Preset) -> Value {
    json!({ "name": preset.name, "description": preset.summary(), "toml": preset.text })
}

fn list_presets() -> Result<Reply> {
    let mut table = Table::new(["task", "preset", "description"]);
    let mut last_task = "";
    for (task, preset) in presets() {
        table.push([if task == last_task { "" } else { task }, preset.name, preset.summary()]);
        last_task = task;
    }
    reply(json!({ "presets": Vec::from_iter(presets().map(|(_, preset)| describe(&preset))) }), table)
}

fn launcher(trials: &Trials, global: &Global) -> Result<Launcher> {
    Ok(Launcher {
        program: global.program.clone(),
        device: global.device,
        data: global.data.clone(),
        jobs: trials.jobs.map(|jobs| jobs as usize),
        slurm: trials.slurm.then(|| trials.sbatch.clone()),
        stop: stop_on_signal()?,
    })
}

/// The first of `runs/NAME`, `runs/NAME-2`, … that does not exist.
fn new_folder(name: &str) -> PathBuf {
    unused_name(&Path::new("runs").join(name), "")
}
