//! A network and a loss of a program's own.

use anyhow::Result;
use burn::nn::DropoutConfig;
use burn::prelude::*;
use foveate::{BatchContext, Config, DeviceChoice, HeldOut, Metric, Run, Setup, Task, Weights};

use crate::support::Workdir;

#[allow(dead_code)]
#[path = "../examples/own_task.rs"]
mod example;

/// The example's task, with a loss that also depends on Burn's own generator.
#[derive(Clone)]
struct WithDropout;

impl Task for WithDropout {
    type Model = example::Agent;
    type Batch = example::Episodes;

    fn collect(&mut self, agent: &Self::Model, context: BatchContext) -> Result<Self::Batch> {
        example::Pointer.collect(agent, context)
    }

    fn loss(&self, agent: &Self::Model, episodes: Self::Batch) -> Tensor<1> {
        DropoutConfig::new(0.1)
            .init()
            .forward(example::Pointer.loss(agent, episodes).repeat_dim(0, 16))
            .mean()
    }

    fn metric(&self) -> Metric {
        Metric::ERROR_RATE
    }

    fn score(&self, agent: &Self::Model, held_out: HeldOut) -> Result<f64> {
        example::Pointer.score(agent, held_out)
    }
}

pub fn assert_it_learns_and_resumes_exactly(device: DeviceChoice) {
    let _turn = crate::support::burns_generator();
    let dir = Workdir::new();
    let setup = Setup::new(device).unwrap().with_task(WithDropout, example::Agent::new);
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
