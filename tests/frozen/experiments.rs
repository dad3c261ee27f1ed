use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use foveate::env::ball::{Ball, Motion};
use foveate::env::boxes::{many, single};
use foveate::experiments::config::{PRESETS, Preset};
use foveate::experiments::device::{DeviceChoice, DeviceInfo, devices};
use foveate::experiments::reproduce::{catch, cost, detection, papers, scenes, tracking};
use foveate::experiments::sweep::{self, Failure, Launcher, Setting, Sweep};
use foveate::experiments::tracker::{BUILTIN, Detection, TrackOptions, Tracked, Tracker};
use foveate::experiments::{
    Config, Evaluation, Outcome, Prediction, Run, Setup, Table, Weights, bench, check, compare, is_bad_input,
    optimize, race, score, solve,
};

const TINY: [&str; 5] =
    ["model.hidden_units=4", "train.episodes=4", "train.batch=2", "eval.episodes=2", "eval.validation=2"];

fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/data")
}

fn setup() -> Result<Setup> {
    Ok(Setup::new(DeviceChoice::Flex)?.with_data(Some(data())).with_stop(Arc::default()))
}

#[test]
fn a_run_trains_resumes_and_is_used() -> Result<()> {
    let (folder, setup) = (tempfile::tempdir()?, setup()?.with_world(Ball::new(Motion::Constant)));
    let (path, image) = (|name: &str| folder.path().join(name), data().join("images/dark/0.png"));
    let config = Config::from_toml("task = 'custom'")?.with(&TINY)?;
    let Outcome { updates, eval, .. } = Run::train(&path("own"), &config, 3, &setup)?;
    let run = Run::open(&path("own"))?;
    let again: Evaluation = run.evaluate(Weights::Last, &[], None, Some(&path("trace")), &setup)?;
    assert_eq!((updates, run.seed(), run.config(), &again), (2, 3, &config, &eval));
    assert!(again.metric == "tracking_rate" && run.outcome()?.is_some() && run.show(&setup)?.len() == 2);
    run.export(Weights::Best, &path("weights"))?;
    assert_eq!(run.resume(&["train.episodes=6".to_owned()], &setup)?.updates, 3);

    Run::train(&path("digits"), &Config::load("mnist", &TINY)?, 0, &setup)?;
    let images = std::slice::from_ref(&image);
    let predictions: Vec<Prediction> =
        Run::open(&path("digits"))?.predict(Weights::Last, images, &path("out"), &setup)?;
    assert_eq!(predictions[0].gazes.len(), 7);

    let tracker = Tracker::open(BUILTIN.as_ref(), Weights::Last, &[], &setup)?;
    let mut options = TrackOptions::default();
    (options.first, options.skip, options.annotated) = (Some(TrackOptions::parse_box("2,2,6,6")?), 1, None);
    let Tracked { frames, file, .. } =
        tracker.track(&data().join("images/dark"), &path("boxes"), &options)?;
    let scores: single::Scores = score::single(&file, &file)?;
    assert_eq!((frames, scores.frames), (3, 3));
    let detections: Result<Vec<Detection>> = tracker.detect(&image);
    assert!(is_bad_input(&detections.unwrap_err()));
    Ok(())
}

#[test]
fn studies_run() -> Result<()> {
    let (folder, setup, tiny) = (tempfile::tempdir()?, setup()?, TINY.map(str::to_owned));
    let comparison: compare::Comparison =
        compare::run(&compare::config("adam", None, &tiny)?, 0, 2, folder.path(), &setup)?;
    let contender: &compare::Contender = &comparison.rows[0];
    assert!(comparison.pass && contender.metric == "tracking_rate");
    let race: race::Race = race::run(Some("saddle"), &[], 0, 2, folder.path(), &setup)?;
    let entry: &race::Entry = &race.rows[0];
    assert!(entry.metric.is_none() && race.table().to_string().contains("adamw"));
    let solved: solve::Solved = solve::run("cliff", &solve::Options::default(), folder.path())?;
    assert_eq!(solved.values[36], -13.0);

    let program = env!("CARGO_BIN_EXE_foveate").into();
    let mut launcher = Launcher::new(program, setup.device(), Arc::default());
    launcher.jobs = Some(1);
    let settings: Vec<Setting> =
        sweep::grid(&Config::load("track", &TINY)?, &["optimizer.lr=0.1".to_owned()])?;
    let sweep: Sweep = sweep::run(&settings, 1, &folder.path().join("sweep"), &launcher)?;
    let row: &sweep::Row = &sweep.rows[0];
    let failed: &[Failure] = &row.failed;
    assert_eq!((row.scores.len(), failed.len(), sweep.failure()), (1, 0, None));

    let info: Vec<DeviceInfo> = devices();
    assert!(
        info.iter().any(|device| device.name == "flex") && Preset::named("track")?.name == PRESETS[0].name
    );
    assert!("track:1".parse::<bench::Job>().is_ok() && check::table(&[]).to_string().contains("case"));
    Ok(())
}

/// These take too long to run here.
#[allow(dead_code)]
fn signatures() {
    type Reproduce<T> = fn(u64, &[String], &Path, &Launcher) -> Result<T>;
    type Optimize = fn(&str, &[String], &Path, &Setup) -> Result<Vec<Vec<f32>>>;
    type Papers = fn(papers::Paper, &str, u64, &[String], &Path, &Launcher) -> Result<papers::Errors>;
    let _: (Reproduce<Vec<catch::Row>>, fn(&[catch::Row]) -> Table) = (catch::run, catch::table);
    let _: (Reproduce<Vec<detection::Row>>, fn(&[detection::Row]) -> Table) =
        (detection::run, detection::table);
    let _: (Reproduce<scenes::Reproduction>, Reproduce<tracking::Reproduction>) =
        (scenes::run, tracking::run);
    let _: fn(scenes::Reproduction) -> Vec<scenes::Row> = |table| table.rows;
    let _: fn(tracking::Row) -> tracking::ByMotion = |row| row.ours;
    let _: (Papers, fn(papers::Row) -> Option<f64>) = (papers::run, |row| row.paper);
    let _: fn(&[String], &Setup) -> Result<Vec<cost::Cost>> = cost::run;
    let _: fn(bench::Job, &[String], &Setup) -> Result<bench::Timing> = bench::measure;
    let _: (fn(&Setup) -> Vec<check::Agreement>, f64) = (check::run, check::TOLERANCE);
    let _: fn(&Path, &Path) -> Result<many::Scores> = score::many;
    let _: Optimize = optimize::run;
}
