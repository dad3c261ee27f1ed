//! A network and a loss of a program's own.

use foveate::{Config, DeviceChoice, Run, Setup, Weights};

use crate::support::Workdir;

#[allow(dead_code)]
#[path = "../examples/own_task.rs"]
mod example;

pub fn assert_it_learns_and_resumes_exactly(device: DeviceChoice) {
    let dir = Workdir::new();
    let setup = Setup::new(device).unwrap().with_task(example::Pointer, example::Agent::new);
    let config = Config::load("own", &["train.episodes=6400", "optimizer.lr=0.02", "eval.every=20"]).unwrap();
    let whole = Run::train(&dir.path("whole"), &config, 0, &setup).unwrap();
    // A gaze that ignores the pointer finds the answer in about one episode of two.
    assert!(whole.eval.score < 0.2, "{}", whole.eval.score);
    assert!(dir.text("whole/report.html").contains("<svg"));

    Run::train(&dir.path("parts"), &config.with(&["train.episodes=2560"]).unwrap(), 0, &setup).unwrap();
    let parts = || Run::open(&dir.path("parts")).unwrap();
    parts().resume(&["train.episodes=6400".into()], &setup).unwrap();
    crate::resume::assert_same_run(&dir, "whole", "parts");
    assert_eq!(parts().evaluate(Weights::Last, &[], None, None, &setup).unwrap().score, whole.eval.score);
    dir.fails("eval whole", 2, &["`Setup::with_task`"]);
}

#[test]
fn it_learns_and_resumes_exactly() {
    assert_it_learns_and_resumes_exactly(DeviceChoice::Flex);
}
